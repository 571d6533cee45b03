"use client";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { api, describeError, hasStatus, type Input } from "@/components/api/client";
import { useBinding } from "@/components/endpoint/use-binding";
import { useScript } from "@/components/scripts/script-context";
import { ConfirmDialog } from "@/components/ui/confirm";
import type { Comparison } from "@/lib/triggers/endpoints/history/schemas";
import { ComparisonDialog, newlyAffected } from "./comparison-dialog";

const COMPARE = "POST /portal/scripts/{id}/compare";

type Proposed = Pick<
  Input<typeof COMPARE>,
  "source" | "language" | "update_libraries" | "keep_libraries"
>;

export interface TrafficCheck {
  /** Shows what the source would change. */
  show(proposed: Proposed): Promise<void>;
  /** Whether a save may go on. It asks the person only when there is something to decide. */
  allows(proposed: Proposed): Promise<boolean>;
  hasHistory: boolean;
  isChecking: boolean;
  dialog: ReactNode;
}

export function useTrafficCheck(): TrafficCheck {
  const { id } = useScript();
  const binding = useBinding().data;
  const hasHistory = Boolean(binding?.history_days);
  const [isChecking, setChecking] = useState(false);
  const [dialog, setDialog] = useState<ReactNode>();

  function compare(proposed: Proposed): Promise<Comparison> {
    const { source, language, update_libraries, keep_libraries } = proposed;
    setChecking(true);
    return api(COMPARE, { id, source, language, update_libraries, keep_libraries }).finally(() =>
      setChecking(false),
    );
  }

  function ask(render: (answer: (yes: boolean) => void) => ReactNode): Promise<boolean> {
    return new Promise<boolean>((resolve) => setDialog(render(resolve))).finally(() =>
      setDialog(undefined),
    );
  }

  async function show(proposed: Proposed): Promise<void> {
    try {
      const comparison = await compare(proposed);
      await ask((answer) => (
        <ComparisonDialog comparison={comparison} onClose={() => answer(false)} />
      ));
    } catch (error) {
      toast.error(describeError(error));
    }
  }

  async function allows(proposed: Proposed): Promise<boolean> {
    // Until the binding has loaded, only the server can say whether there is history.
    if (binding !== undefined && !hasHistory) return true;
    try {
      const comparison = await compare(proposed);
      if (newlyAffected(comparison).length === 0) return true;
      return await ask((answer) => (
        <ComparisonDialog
          comparison={comparison}
          onSave={() => answer(true)}
          onClose={() => answer(false)}
        />
      ));
    } catch (error) {
      // The save meets the same refusal, and says what to do about it.
      if ([400, 401, 403, 404].some((status) => hasStatus(error, status)) || !hasHistory)
        return true;
      return ask((answer) => (
        <ConfirmDialog
          title="The edit could not be checked against recent requests"
          description={describeError(error)}
          confirmLabel="Save anyway"
          onConfirm={() => answer(true)}
          onClose={() => answer(false)}
        />
      ));
    }
  }

  return { show, allows, hasHistory, isChecking, dialog };
}
