import { LoaderCircle } from "lucide-react";
import type { ReactNode } from "react";
import { Badge, type Tone } from "@/components/ui/badge";
import { HELD_BY_RESTORE } from "@/lib/triggers/runs/restore-notice";
import type { RunStatus, RunSummary, RunTrigger } from "@/lib/triggers/runs/schemas";

const RUN_STATUSES: Record<RunStatus, { label: string; tone: Tone }> = {
  queued: { label: "Queued", tone: "info" },
  running: { label: "Running", tone: "info" },
  waiting: { label: "Waiting", tone: "accent" },
  succeeded: { label: "Succeeded", tone: "success" },
  failed: { label: "Failed", tone: "danger" },
  cancelled: { label: "Cancelled", tone: "neutral" },
  interrupted: { label: "Interrupted", tone: "warning" },
  skipped_overlap: { label: "Skipped", tone: "neutral" },
};

export const RUN_STATUS_OPTIONS = [
  { value: "", label: "Any status" },
  ...Object.entries(RUN_STATUSES).map(([value, { label }]) => ({ value, label })),
];

export const RUN_TRIGGERS: Record<RunTrigger, string> = {
  schedule: "Schedule",
  enqueue: "Enqueued",
  api: "Portal or API",
  mcp: "MCP",
  approval: "Approved call",
};

export function canStop({ status }: RunSummary): boolean {
  return ["queued", "running", "waiting", "interrupted"].includes(status);
}

export function canResume({ status }: RunSummary): boolean {
  return status === "failed" || status === "interrupted";
}

export function isHeldByRestore({ error }: RunSummary): boolean {
  return error === HELD_BY_RESTORE;
}

export function runPath({ script_id, run_id }: Pick<RunSummary, "script_id" | "run_id">): string {
  return `/automations/${script_id}/runs/${run_id}`;
}

export function startedBy({ trigger, requested_by }: RunSummary): string {
  if (trigger === "schedule") return "The schedule";
  if (trigger === "enqueue") return "The script";
  if (trigger === "approval") return `${requested_by}, with approval`;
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
