import { useQueryClient } from "@tanstack/react-query";
import { useEffect, useMemo, useRef, useState } from "react";
import { toast } from "sonner";
import {
  api,
  describeError,
  hasStatus,
  type Input,
  UnconfirmedWrite,
} from "@/components/api/client";
import { useEdit } from "@/components/api/edits";
import { useScript } from "@/components/scripts/script-context";
import { plural } from "@/components/ui/format";
import { useOneAtATime } from "@/components/ui/once";
import { ApiError } from "@/lib/kernel/api/client";
import type { Finding, SavedScript, ScriptDetail } from "@/lib/scripts/schemas";
import { describeLibraryChange, libraryMoves } from "@/lib/scripts/version-changes";
import { useDraft } from "./draft";

const DETAIL = "GET /portal/scripts/{id}";
const SAVE = "PUT /portal/scripts/{id}/source";

type Sent = Input<typeof SAVE>;

/** What to send in place of the editor's own text and version. */
export type SaveOptions = Partial<Sent>;

export interface Saving {
  save(options?: SaveOptions): Promise<void>;
  isSaving: boolean;
  /** What the next save says of its version. */
  message: string;
  setMessage(message: string): void;
  /** Why the source in the editor was refused, until it is edited. */
  refusals: Finding[];
}

interface SaveEvents {
  onSaved(script: SavedScript): void;
  onRefused(findings: Finding[], source: string): void;
  onConflict(): void;
  /** What to add to the save, or undefined to call it off. */
  review(proposed: Sent): Promise<SaveOptions | undefined>;
  /** Awaited before anything is sent. */
  allows(sent: Sent): Promise<boolean>;
}

function findingsOf(error: unknown): Finding[] {
  const details = error instanceof ApiError ? error.details : [];
  return details.flatMap(({ line, column = 1, message }) =>
    line === undefined ? [] : [{ severity: "error" as const, line, column, message }],
  );
}

/** A lost connection, or a proxy's or the server's own failure, may have come after the commit. */
function mayHaveBeenSaved(error: unknown): boolean {
  return !(error instanceof ApiError) || error.status >= 500;
}

export function useSave({ onSaved, onRefused, onConflict, review, allows }: SaveEvents): Saving {
  const script = useScript();
  const { id } = script;
  const draft = useDraft();
  const queries = useQueryClient();
  const [message, setMessage] = useState("");
  const once = useOneAtATime<void>();
  const mutation = useEdit(SAVE, {
    read: DETAIL,
    toValues: ({ version }) => ({ version }),
    refresh: false,
  });
  // A save ends some renders after it began, and the typing has gone on meanwhile.
  const latestDraft = useRef(draft);
  useEffect(() => {
    latestDraft.current = draft;
  });

  function accept(saved: ScriptDetail, sent: Sent, note = ""): void {
    const { edit, isDirty, baseVersion } = latestDraft.current;
    // Unsaved text is now an edit of the new version, unless it was behind the one that was saved.
    const wasBehind = sent.source !== draft.source && baseVersion !== sent.base_version;
    if (isDirty && !wasBehind) edit({ baseVersion: saved.version });
    setMessage((typed) => (typed === sent.message ? "" : typed));
    queries.setQueryData([DETAIL, { id }], saved);
    void queries.invalidateQueries();
    const moves = libraryMoves(script.libraries, saved.libraries).map(describeLibraryChange);
    const description = moves.join(". ") || undefined;
    toast.success(`Saved version ${saved.version}${note}`, { id: "save", description });
  }

  async function explain(error: unknown, sent: Sent): Promise<void> {
    const fail = (message: string): void =>
      void toast.error(message, { id: "save", description: undefined });
    const findings = findingsOf(error);
    const [first] = findings;
    if (first) {
      onRefused(findings, sent.source);
      return fail(`Not saved: see line ${first.line}`);
    }
    const isUnsure = mayHaveBeenSaved(error);
    if (isUnsure || hasStatus(error, 409) || hasStatus(error, 412)) {
      const current = await api(DETAIL, { id }).catch(() => undefined);
      if (current && current.version !== sent.base_version) {
        const isSame = current.source === sent.source && current.language === sent.language;
        if (isSame && !current.written_by_another) return accept(current, sent);
        queries.setQueryData([DETAIL, { id }], current);
        if (draft.isDirty) return onConflict();
      }
    }
    fail(
      isUnsure
        ? `The save was not confirmed, and may have gone through. Saving again is safe. ${describeError(error instanceof UnconfirmedWrite ? error.cause : error)}`
        : `Not saved. ${describeError(error)}`,
    );
  }

  async function send(options: SaveOptions): Promise<void> {
    const { source, language, baseVersion } = draft;
    const proposed = { id, source, language, message, base_version: baseVersion, ...options };
    const chosen = await review(proposed);
    if (!chosen) return;
    const sent = { ...proposed, ...chosen };
    if (!(await allows(sent))) return;
    try {
      const saved = await mutation.mutateAsync({ shown: script, input: sent });
      const { length } = saved.tests;
      accept(saved, sent, length > 0 ? `, ${plural(length, "test")} passed` : "");
      onSaved(saved);
    } catch (error) {
      await explain(error, sent);
    }
  }
  const save = (options: SaveOptions = {}): Promise<void> => once(() => send(options));

  const { source, language } = (mutation.variables?.input ?? {}) as SaveOptions;
  const error = source === draft.source && language === draft.language ? mutation.error : null;
  const refusals = useMemo(() => findingsOf(error), [error]);
  return { save, isSaving: mutation.isPending, message, setMessage, refusals };
}
