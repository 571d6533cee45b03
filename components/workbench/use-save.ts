import { useQueryClient } from "@tanstack/react-query";
import { useMemo } from "react";
import { toast } from "sonner";
import { api, describeError, hasStatus } from "@/components/api/client";
import { useApiMutation } from "@/components/api/hooks";
import { useScript } from "@/components/scripts/script-context";
import { plural } from "@/components/ui/format";
import { ApiError } from "@/lib/kernel/api/client";
import type { Finding, SavedScript } from "@/lib/scripts/schemas";
import { useDraft } from "./draft";

const DETAIL = "GET /portal/scripts/{id}";

export interface SaveOptions {
  base_version?: number;
  update_libraries?: boolean;
}

export interface Saving {
  save(options?: SaveOptions): Promise<void>;
  isSaving: boolean;
  /** Why the source in the editor was refused, until it is edited. */
  refusals: Finding[];
}

interface SaveEvents {
  onSaved(script: SavedScript): void;
  onRefused(first: Finding): void;
  onConflict(): void;
}

function findingsOf(error: unknown): Finding[] {
  const details = error instanceof ApiError ? error.details : [];
  return details.flatMap(({ line, column = 1, message }) =>
    line === undefined ? [] : [{ severity: "error" as const, line, column, message }],
  );
}

export function useSave({ onSaved, onRefused, onConflict }: SaveEvents): Saving {
  const { id } = useScript();
  const draft = useDraft();
  const queries = useQueryClient();
  const mutation = useApiMutation("PUT /portal/scripts/{id}/source", {
    refresh: false,
    onSuccess(saved) {
      // Whatever was typed during the save is now an edit of the new version.
      draft.edit({ baseVersion: saved.version });
      queries.setQueryData([DETAIL, { id }], saved);
      void queries.invalidateQueries();
      const tests = saved.tests.length > 0 ? `, ${plural(saved.tests.length, "test")} passed` : "";
      toast.success(`Saved version ${saved.version}${tests}`, { id: "save" });
      onSaved(saved);
    },
  });

  async function explain(error: unknown, baseVersion: number): Promise<void> {
    const [first] = findingsOf(error);
    if (first) onRefused(first);
    if (hasStatus(error, 409)) {
      const current = await api(DETAIL, { id });
      queries.setQueryData([DETAIL, { id }], current);
      if (current.version !== baseVersion) return onConflict();
    }
    toast.error(
      first ? `Not saved: see line ${first.line}` : `Not saved. ${describeError(error)}`,
      { id: "save" },
    );
  }

  async function save(options: SaveOptions = {}): Promise<void> {
    if (mutation.isPending) return;
    const { source, language, baseVersion } = draft;
    const input = { id, source, language, base_version: baseVersion, ...options };
    await mutation.mutateAsync(input).catch((error: unknown) => explain(error, input.base_version));
  }

  const { source, language } = mutation.variables ?? {};
  const error = source === draft.source && language === draft.language ? mutation.error : null;
  const refusals = useMemo(() => findingsOf(error), [error]);
  return { save, isSaving: mutation.isPending, refusals };
}
