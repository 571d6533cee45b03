"use client";
import { type ReactNode, useMemo, useState } from "react";
import { CodeEditor, type Position } from "@/components/editor/code-editor";
import { useTrafficCheck } from "@/components/history/use-traffic-check";
import { useUrlState } from "@/components/ui/use-url-state";
import { ConflictDialog } from "./conflict-dialog";
import { useDraft } from "./draft";
import { JumpContext } from "./jump";
import { EditorNotices } from "./notices";
import { Panels } from "./panels";
import { Problems } from "./problems";
import { refusalReport, type TestReport } from "./tests-panel";
import { Toolbar } from "./toolbar";
import { useDiagnostics } from "./use-diagnostics";
import { useLibraryCheck } from "./use-library-check";
import { useSave } from "./use-save";
import { useVocabulary } from "./use-vocabulary";

interface WorkbenchProps {
  /** One more panel, shown first. */
  failure?: ReactNode;
  /** Where that failure was, in the current version. */
  faultLine?: number;
}

/** The editor, and beside it the ways to try its source. */
export function Workbench({ failure, faultLine }: WorkbenchProps): ReactNode {
  const draft = useDraft();
  const [url] = useUrlState({ line: "" });
  const [cursor, setCursor] = useState(() =>
    Number(url.line) ? { line: Number(url.line), column: 1 } : undefined,
  );
  const jump = ({ line, column }: Position): void => setCursor({ line, column });
  const [report, setReport] = useState<TestReport>();
  const [comparing, setComparing] = useState(false);
  const compare = (): void => setComparing(true);

  const { validation, error } = useDiagnostics();
  const vocabulary = useVocabulary(validation);
  const traffic = useTrafficCheck();
  const libraries = useLibraryCheck();
  const saving = useSave({
    onSaved: setReport,
    onRefused(findings, source) {
      setReport(refusalReport(findings, source));
      if (findings[0]) jump(findings[0]);
    },
    onConflict: compare,
    review: libraries.review,
    allows: traffic.allows,
  });
  const findings = useMemo(
    () => (saving.refusals.length > 0 ? saving.refusals : (validation?.findings ?? [])),
    [saving.refusals, validation],
  );

  return (
    <JumpContext value={jump}>
      <div className="grid flex-1 bg-surface max-lg:content-start lg:min-h-96 lg:flex-[1_1_0px] lg:grid-cols-[minmax(0,1fr)_clamp(23rem,36%,34rem)] lg:grid-rows-1">
        <div className="flex min-w-0 flex-col">
          <Toolbar
            {...saving}
            isSaving={saving.isSaving || libraries.isChecking}
            traffic={traffic}
          />
          <EditorNotices save={saving.save} validation={validation} onCompare={compare} />
          <div className="relative max-lg:h-[52dvh] lg:flex-1">
            <CodeEditor
              value={draft.source}
              onChange={(source) => draft.edit({ source })}
              faultLine={draft.isDirty ? undefined : faultLine}
              vocabulary={vocabulary}
              findings={findings}
              cursor={cursor}
            />
          </div>
          <Problems findings={findings} validation={validation} error={error} />
        </div>
        <Panels failure={failure} report={report} onReport={setReport} />
      </div>
      {comparing && <ConflictDialog save={saving.save} onClose={() => setComparing(false)} />}
      {libraries.dialog}
      {traffic.dialog}
    </JumpContext>
  );
}
