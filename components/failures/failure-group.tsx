"use client";
import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { useApiList } from "@/components/api/hooks";
import { useScript } from "@/components/scripts/script-context";
import { Button } from "@/components/ui/button";
import { formatDuration, plural } from "@/components/ui/format";
import { QueryView } from "@/components/ui/states";
import { type Column, LoadMore, Table } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import { withLabelsOnly } from "@/lib/kernel/base/field-labels";
import type { FailureFilter, FailureGroup, FailureSummary } from "@/lib/scripts/activity/schemas";
import { describeSource, FailureBadge } from "./failure-badge";

interface GroupRowProps {
  group: FailureGroup;
  expanded: boolean;
  onToggle(): void;
  onOpen(id: string): void;
}

export function GroupRow({ group, expanded, onToggle, onOpen }: GroupRowProps): ReactNode {
  const { latest, count, first_at } = group;
  return (
    <div className="flex items-center gap-2 pr-3 hover:bg-subtle/60">
      <button
        className="flex min-w-0 flex-1 items-start gap-3 py-2.5 pl-4 text-left -outline-offset-2"
        onClick={() => onOpen(latest.id)}
      >
        <FailureBadge of={latest} />
        <span className="min-w-0">
          <span className="line-clamp-2 font-mono text-xs/5 wrap-anywhere">
            {withLabelsOnly(latest.error)}
          </span>
          <span className="block text-xs text-muted">
            In {describeSource(latest)} · version {latest.version}
            {latest.line !== null && `, line ${latest.line}`} · latest{" "}
            <Time value={latest.occurred_at} />
            {count > 1 && (
              <>
                {" "}
                · first <Time value={first_at} />
              </>
            )}
          </span>
        </span>
      </button>
      <Button
        variant="ghost"
        size="sm"
        aria-expanded={expanded}
        className="tabular-nums"
        onClick={onToggle}
      >
        {plural(count, "time")}
        <ChevronRight className={expanded ? "rotate-90" : undefined} />
      </Button>
    </div>
  );
}

export function Occurrences({
  filter,
  onOpen,
}: {
  filter: FailureFilter;
  onOpen(id: string): void;
}): ReactNode {
  const failures = useApiList("GET /portal/scripts/{id}/failures", {
    id: useScript().id,
    ...filter,
    limit: 10,
  });
  const columns: Column<FailureSummary>[] = [
    {
      header: "When",
      cell: ({ id, occurred_at }) => (
        <button className="link" onClick={() => onOpen(id)}>
          <Time exact value={occurred_at} />
        </button>
      ),
    },
    {
      header: "Error",
      hideBelow: "md",
      className: "w-full max-w-0 truncate font-mono text-xs",
      cell: ({ error }) => withLabelsOnly(error),
    },
    { header: "Version", align: "right", cell: ({ version }) => version },
    {
      header: "Took",
      align: "right",
      className: "whitespace-nowrap",
      cell: ({ duration_ms }) => formatDuration(duration_ms),
    },
  ];
  return (
    <div className="border-t bg-canvas">
      <QueryView query={failures}>
        {(rows) => (
          <Table
            label="Occurrences"
            columns={columns}
            rows={rows}
            rowKey={({ id }) => id}
            onRowClick={({ id }) => onOpen(id)}
          />
        )}
      </QueryView>
      <LoadMore list={failures} />
    </div>
  );
}
