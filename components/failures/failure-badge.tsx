import type { ReactNode } from "react";
import { Badge, HttpStatus } from "@/components/ui/badge";
import type { FailureSummary } from "@/lib/scripts/activity/schemas";

/** How a call failed, by the status that its failure is kept with. */
export const FAILURE_KINDS: Record<number, string> = {
  500: "Failed",
  503: "Unavailable",
  504: "Timed out",
};

/** Only an endpoint's caller ever saw the status as a number. */
export function FailureBadge({ of: { source, status } }: { of: FailureSummary }): ReactNode {
  if (source === "endpoint") return <HttpStatus status={status} />;
  return <Badge tone="danger">{FAILURE_KINDS[status] ?? "Failed"}</Badge>;
}

/** What failed: `/orders`, `GET /orders/{id}`, `run of main()` or `tool lookup`. */
export function describeSource({ source, name, route }: FailureSummary): string {
  if (source === "endpoint")
    return route ? route.replace(" ", ` /${name}`).replace(/\/$/, "") : `/${name}`;
  return source === "run" ? `run of ${name}()` : `${source} ${name}`;
}
