import type { ReactNode } from "react";
import type { Output } from "@/components/api/client";
import { formatDuration } from "@/components/ui/format";
import { Notice } from "@/components/ui/notice";

export type Outcome = Output<"POST /admin/connections/{name}/test">;

export function TestResult({ outcome, title }: { outcome: Outcome; title?: string }): ReactNode {
  const { ok, partly, message, duration_ms } = outcome;
  return (
    <Notice title={title} tone={!ok ? "danger" : partly ? "warning" : "success"}>
      {message} ({formatDuration(duration_ms)})
    </Notice>
  );
}
