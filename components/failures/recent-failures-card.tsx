"use client";
import Link from "next/link";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { useApiQuery } from "@/components/api/hooks";
import { Card } from "@/components/ui/card";
import { EmptyState, QueryView } from "@/components/ui/states";
import { type Column, Table } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import { withLabelsOnly } from "@/lib/kernel/base/field-labels";
import type { FailureSummary } from "@/lib/scripts/activity/schemas";
import { describeSource, FailureBadge } from "./failure-badge";

const SHOWN = 5;

function pathOf({ script_id, id }: FailureSummary): string {
  return `/automations/${script_id}/failures?failure=${id}`;
}

const COLUMNS: Column<FailureSummary>[] = [
  { header: "Status", className: "w-px", cell: (failure) => <FailureBadge of={failure} /> },
  {
    header: "Error",
    className: "w-full max-w-0 truncate",
    cell: (failure) => (
      <Link href={pathOf(failure)} prefetch={false} className="font-mono text-xs">
        {withLabelsOnly(failure.error)}
      </Link>
    ),
  },
  {
    header: "In",
    hideBelow: "sm",
    className: "whitespace-nowrap text-muted",
    cell: describeSource,
  },
  {
    header: "When",
    align: "right",
    className: "text-muted",
    cell: ({ occurred_at }) => <Time value={occurred_at} />,
  },
];

/** The latest failures of one script's endpoint or tools, or of everything. */
export function RecentFailuresCard({
  scriptId,
  source = "endpoint",
}: {
  scriptId?: string;
  source?: string;
}): ReactNode {
  const router = useRouter();
  const failures = useApiQuery(
    scriptId ? "GET /portal/scripts/{id}/failure-groups" : "GET /portal/failure-groups",
    scriptId ? { id: scriptId, source } : {},
    { refetchInterval: 5000 },
  );
  const all = scriptId && (
    <Link href={`/automations/${scriptId}/failures`} className="link text-xs">
      All failures
    </Link>
  );
  return (
    <Card flush title="Recent failures" description="The latest of each cause." actions={all}>
      <QueryView query={failures}>
        {({ items }) =>
          items.length === 0 ? (
            <EmptyState title="Nothing has failed in seven days" className="py-6" />
          ) : (
            <Table
              label="Recent failures"
              columns={COLUMNS}
              rows={items.slice(0, SHOWN).map(({ latest }) => latest)}
              rowKey={({ id }) => id}
              onRowClick={(failure) => router.push(pathOf(failure))}
            />
          )
        }
      </QueryView>
    </Card>
  );
}
