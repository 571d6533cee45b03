"use client";
import type { ReactNode } from "react";
import { useConfirmation } from "@/components/ui/confirm";
import { Consequences } from "@/components/ui/consequences";
import type { ScriptStatus, ScriptSummary } from "@/lib/scripts/schemas";

function consequenceFor({ kind, name }: ScriptSummary["uses"][number]): string {
  if (kind === "endpoint") return `The endpoint /${name} answers 503.`;
  if (kind === "schedule") return `The schedule ${name} starts no runs.`;
  return `The ${kind} ${name} is refused.`;
}

/** Every status but `active` stops what publishes a script, though "deprecated" does not sound so. */
export function useStatusConfirmation(script: ScriptSummary): {
  allows(status: ScriptStatus): Promise<boolean>;
  dialog: ReactNode;
} {
  const { confirm, dialog } = useConfirmation();
  async function allows(status: ScriptStatus): Promise<boolean> {
    const live = script.uses.filter(({ enabled }) => enabled);
    if (script.status !== "active" || status === "active" || live.length === 0) return true;
    return confirm({
      title: `Stop ${script.name}?`,
      description: `A ${status} script does not run. Until it is active again:`,
      choices: <Consequences lines={[...new Set(live.map(consequenceFor))]} />,
      confirmLabel: "Stop the script",
    });
  }
  return { allows, dialog };
}
