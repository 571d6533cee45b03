import { LoaderCircle } from "lucide-react";
import type { ReactNode } from "react";
import { Badge, type Tone } from "@/components/ui/badge";
import type { RunStatus, RunSummary } from "@/lib/triggers/runs/schemas";

export const RUN_STATUSES: Record<RunStatus, { label: string; tone: Tone }> = {
  queued: { label: "Queued", tone: "info" },
  running: { label: "Running", tone: "info" },
  waiting: { label: "Waiting", tone: "neutral" },
  succeeded: { label: "Succeeded", tone: "success" },
  failed: { label: "Failed", tone: "danger" },
  cancelled: { label: "Cancelled", tone: "neutral" },
  interrupted: { label: "Interrupted", tone: "warning" },
  skipped_overlap: { label: "Skipped", tone: "neutral" },
};

export function isUnfinished({ status }: RunSummary): boolean {
  return status === "queued" || status === "running" || status === "waiting";
}

export function runPath({ script_id, run_id }: Pick<RunSummary, "script_id" | "run_id">): string {
  return `/automations/${script_id}/runs/${run_id}`;
}

export function startedBy({ trigger, requested_by }: RunSummary): string {
  if (trigger === "schedule") return "The schedule";
  return `${requested_by ?? "Unknown"}${trigger === "mcp" ? ", over MCP" : ""}`;
}

export function RunStatusBadge({ status }: { status: RunStatus }): ReactNode {
  const { label, tone } = RUN_STATUSES[status];
  return (
    <Badge tone={tone}>
      {status === "running" && <LoaderCircle className="motion-safe:animate-spin" />}
      {label}
    </Badge>
  );
}
