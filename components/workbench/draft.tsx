"use client";
import { useQueryClient } from "@tanstack/react-query";
import { createContext, type ReactNode, use } from "react";
import { useScript } from "@/components/scripts/script-context";
import { useMe } from "@/components/shell/session";
import { type Copy, type Text, useKeptEdits } from "./use-kept-edits";

/** What is in the editor: the current version, or unsaved edits to some version. */
interface Draft extends Text {
  isDirty: boolean;
  edit(changes: Partial<Text>): void;
  discard(): void;
  /** The unsaved edits of other tabs, open or closed. */
  others: Copy[];
  switchTo(copy: Copy): void;
}

const DraftContext = createContext<Draft | null>(null);

/** Keeps unsaved edits in this browser, so that they outlive a reload and a lapsed session. */
export function DraftProvider({ children }: { children: ReactNode }): ReactNode {
  const { id, source, language, version } = useScript();
  const queries = useQueryClient();
  const saved = { source, language, baseVersion: version };
  const { edits, setEdits, others, switchTo } = useKeptEdits(
    `portico:draft:${useMe().user_id}:${id}`,
    saved,
    () => void queries.invalidateQueries({ queryKey: ["GET /portal/scripts/{id}", { id }] }),
  );
  const text = edits ?? saved;
  const draft: Draft = {
    ...text,
    isDirty: edits !== undefined,
    edit: (changes) => setEdits({ ...text, ...changes }),
    discard: () => setEdits(undefined),
    others,
    switchTo,
  };
  return <DraftContext value={draft}>{children}</DraftContext>;
}

export function useDraft(): Draft {
  const draft = use(DraftContext);
  if (!draft) throw new Error("useDraft is for pages under /automations/[id].");
  return draft;
}
