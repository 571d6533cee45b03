"use client";
import { type ReactNode, useMemo } from "react";
import { useApiQuery } from "@/components/api/hooks";
import { useScript } from "@/components/scripts/script-context";
import { Button } from "@/components/ui/button";
import { Confirm } from "@/components/ui/confirm";
import { Dialog } from "@/components/ui/dialog";
import { DiffView } from "@/components/versions/diff-view";
import { mergeText } from "@/components/versions/merge-text";
import { useDraft } from "./draft";
import type { Saving } from "./use-save";

export function ConflictDialog({
  save,
  onClose,
}: Pick<Saving, "save"> & { onClose(): void }): ReactNode {
  const script = useScript();
  const draft = useDraft();
  const base = useApiQuery("GET /portal/scripts/{id}/versions/{n}", {
    id: script.id,
    n: draft.baseVersion,
  });
  const baseSource = base.data?.source;
  const merged = useMemo(
    () => baseSource !== undefined && mergeText(baseSource, draft.source, script.source),
    [baseSource, draft.source, script.source],
  );
  const language = draft.language === base.data?.language ? script.language : draft.language;
  const closing = (action: () => unknown) => () => {
    onClose();
    action();
  };
  return (
    <Dialog
      size="xl"
      title={`${script.runs_as.email} saved version ${script.version} while you were editing`}
      description={
        merged === undefined
          ? "You both changed the same lines, so they cannot be merged. Close this to keep editing."
          : "Your edits are still in the editor, unsaved."
      }
      onClose={onClose}
    >
      <DiffView
        before={{ title: `Version ${script.version}`, source: script.source }}
        after={{ title: "Your edits", source: draft.source }}
      />
      <div className="sticky -bottom-5 -m-5 mt-0 flex flex-wrap justify-end gap-2 border-t bg-surface px-5 py-3">
        <Confirm
          title="Discard your edits?"
          description="They were never saved, so they cannot be brought back."
          confirmLabel="Discard"
          onConfirm={closing(draft.discard)}
        >
          <Button variant="danger" className="mr-auto">
            Discard mine
          </Button>
        </Confirm>
        <Button onClick={closing(() => save({ base_version: script.version }))}>
          Save mine over it
        </Button>
        {typeof merged === "string" && (
          <Button
            variant="primary"
            onClick={closing(() =>
              draft.edit({ source: merged, language, baseVersion: script.version }),
            )}
          >
            Merge both in the editor
          </Button>
        )}
      </div>
    </Dialog>
  );
}
