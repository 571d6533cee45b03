"use client";
import { createContext, type ReactNode, use, useEffect } from "react";
import { useScript } from "@/components/scripts/script-context";
import { useMe } from "@/components/shell/session";
import { useStoredState } from "@/components/ui/use-stored-state";
import type { ScriptLanguage } from "@/lib/scripts/schemas";

interface Text {
  source: string;
  language: ScriptLanguage;
  /** The version that the edits started from. */
  baseVersion: number;
}

/** What is in the editor: the current version, or unsaved edits to some version. */
interface Draft extends Text {
  isDirty: boolean;
  edit(changes: Partial<Text>): void;
  discard(): void;
}

const DraftContext = createContext<Draft | null>(null);

/** Keeps unsaved edits in this browser, so that they outlive a reload and a lapsed session. */
export function DraftProvider({ children }: { children: ReactNode }): ReactNode {
  const script = useScript();
  const key = `portico:draft:${useMe().user_id}:${script.id}`;
  const [edits, setEdits] = useStoredState<Text>(localStorage, key);
  const saved = { source: script.source, language: script.language, baseVersion: script.version };
  const differs = (text: Text): boolean =>
    text.source !== saved.source || text.language !== saved.language;
  const text = edits && differs(edits) ? edits : saved;
  // Edits that the current version has caught up with must not come back when another follows.
  useEffect(() => {
    if (edits && text === saved) setEdits(undefined);
  });
  const draft: Draft = {
    ...text,
    isDirty: text !== saved,
    edit(changes) {
      const next = { ...text, ...changes };
      setEdits(differs(next) ? next : undefined);
    },
    discard: () => setEdits(undefined),
  };
  return <DraftContext value={draft}>{children}</DraftContext>;
}

export function useDraft(): Draft {
  const draft = use(DraftContext);
  if (!draft) throw new Error("useDraft is for pages under /automations/[id].");
  return draft;
}
