"use client";
import Link from "next/link";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import type { ListResult } from "@/components/api/hooks";
import { formatDuration } from "@/components/ui/format";
import { QueryView } from "@/components/ui/states";
import { type Column, LoadMore, Table } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import type { RunSummary } from "@/lib/triggers/runs/schemas";
import { runPath, RunStatusBadge, startedBy } from "./run-labels";

export const RUN_COLUMNS = {
  status: {
    header: "Status",
    className: "w-px",
    cell: ({ status }) => <RunStatusBadge status={status} />,
  },
  queued: {
    header: "Queued",
    cell: (run) => (
      <Link href={runPath(run)} prefetch={false}>
        <Time exact value={run.queued_at} />
      </Link>
    ),
  },
  function: {
    header: "Function",
    hideBelow: "md",
    className: "max-w-48 truncate font-mono text-xs",
    cell: (run) => run.function,
  },
  startedBy: {
    header: "Started by",
    hideBelow: "md",
    className: "w-full max-w-0 truncate text-muted",
    cell: startedBy,
  },
  version: { header: "Version", hideBelow: "sm", align: "right", cell: ({ version }) => version },
  took: {
    header: "Took",
    hideBelow: "sm",
    align: "right",
    className: "whitespace-nowrap",
    cell: ({ duration_ms }) => duration_ms !== null && formatDuration(duration_ms),
  },
} satisfies Record<string, Column<RunSummary>>;

interface RunTableProps {
  runs: ListResult<RunSummary>;
  columns: Column<RunSummary>[];
  empty: ReactNode;
}

export function RunTable({ runs, columns, empty }: RunTableProps): ReactNode {
  const router = useRouter();
  return (
    <>
      <QueryView query={runs} empty={empty}>
        {(rows) => (
          <Table
            label="Runs"
            columns={columns}
            rows={rows}
            rowKey={({ run_id }) => run_id}
            onRowClick={(run) => router.push(runPath(run))}
          />
        )}
      </QueryView>
      <LoadMore list={runs} />
    </>
  );
}
