"use client";
import type { ReactNode } from "react";
import { useApiQuery } from "@/components/api/hooks";
import { useScript } from "@/components/scripts/script-context";
import { Badge, HttpStatus } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { formatCount, humanize } from "@/components/ui/format";
import { EmptyState, QueryView } from "@/components/ui/states";
import { type Column, Table } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import { withLabelsOnly } from "@/lib/kernel/base/field-labels";
import type { Refusals } from "@/lib/scripts/activity/schemas";

const COLUMNS: Column<Refusals["samples"][number]>[] = [
  { header: "Status", className: "w-px", cell: ({ status }) => <HttpStatus status={status} /> },
  { header: "Reason", className: "wrap-anywhere", cell: ({ detail }) => withLabelsOnly(detail) },
  {
    header: "Request",
    hideBelow: "md",
    className: "max-w-64 truncate font-mono text-xs",
    cell: ({ method, path }) => `${method} ${path}`,
  },
  {
    header: "When",
    align: "right",
    className: "text-muted",
    cell: ({ occurred_at }) => <Time value={occurred_at} />,
  },
];

export function RefusalsCard(): ReactNode {
  const refusals = useApiQuery(
    "GET /portal/scripts/{id}/endpoint/refusals",
    { id: useScript().id },
    { refetchInterval: 5000 },
  );
  return (
    <Card
      flush
      title="Refused requests"
      description="They never reached the handler. Callers are told why only if they broke a schema or named an unknown charset."
    >
      <QueryView query={refusals}>
        {({ since, counts, samples }) =>
          samples.length + counts.length === 0 ? (
            <EmptyState title="Nothing has been refused" className="py-6" />
          ) : (
            <>
              <div className="flex flex-wrap items-center gap-1.5 border-b px-4 py-2.5 text-xs text-muted">
                {counts.map(({ reason, count }) => (
                  <Badge key={reason}>
                    {humanize(reason)}{" "}
                    <span className="text-ink tabular-nums">{formatCount(count)}</span>
                  </Badge>
                ))}
                <span>
                  since <Time value={since} />
                </span>
              </div>
              <div className="max-h-96 overflow-y-auto">
                <Table
                  label="Refused requests"
                  columns={COLUMNS}
                  rows={samples}
                  rowKey={(_, index) => index}
                />
              </div>
            </>
          )
        }
      </QueryView>
    </Card>
  );
}
