"use client";
import { CalendarClock, Play } from "lucide-react";
import Link from "next/link";
import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { type ListResult, useApiList } from "@/components/api/hooks";
import { OpenEditorButton } from "@/components/scripts/open-editor-button";
import { useScript } from "@/components/scripts/script-context";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Code } from "@/components/ui/code";
import { formatDuration } from "@/components/ui/format";
import { Select } from "@/components/ui/input";
import { PageBody } from "@/components/ui/page";
import { EmptyState, QueryView } from "@/components/ui/states";
import { type Column, LoadMore, Table } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import { useUrlState } from "@/components/ui/use-url-state";
import type { RunStatus, RunSummary } from "@/lib/triggers/runs/schemas";
import { LatestOutputsCard } from "./outputs";
import { RunDialog } from "./run-dialog";
import { RUN_STATUSES, runPath, RunStatusBadge, startedBy } from "./run-labels";
import { ScheduleCard } from "./schedule-card";

const STATUSES = [
  { value: "", label: "Any status" },
  ...Object.entries(RUN_STATUSES).map(([value, { label }]) => ({ value, label })),
];

const COLUMNS: Column<RunSummary>[] = [
  { header: "Status", className: "w-px", cell: ({ status }) => <RunStatusBadge status={status} /> },
  {
    header: "Queued",
    cell: (run) => (
      <Link href={runPath(run)} prefetch={false}>
        <Time exact value={run.queued_at} />
      </Link>
    ),
  },
  {
    header: "Started by",
    hideBelow: "md",
    className: "w-full max-w-0 truncate text-muted",
    cell: startedBy,
  },
  { header: "Version", hideBelow: "sm", align: "right", cell: ({ version }) => version },
  {
    header: "Took",
    hideBelow: "sm",
    align: "right",
    className: "whitespace-nowrap",
    cell: ({ duration_ms }) => duration_ms !== null && formatDuration(duration_ms),
  },
];

export function RunsPage(): ReactNode {
  const script = useScript();
  const [{ status }, setUrl] = useUrlState({ status: "" });
  const [starting, setStarting] = useState(false);
  const runs = useApiList(
    "GET /portal/scripts/{id}/runs",
    { id: script.id, limit: 25, status: (status as RunStatus) || undefined },
    { refetchInterval: 2000 },
  );
  const hasMain = script.functions.some(({ name }) => name === "main");
  if (!hasMain && !status && runs.data?.length === 0) {
    return (
      <EmptyState
        icon={CalendarClock}
        title="This script has nothing to run"
        className="mt-10"
        action={<OpenEditorButton />}
      >
        Define <Code>main()</Code> and save. Then it can be run from here, or on a schedule.
      </EmptyState>
    );
  }
  const actions = (
    <>
      <Select
        aria-label="Status"
        options={STATUSES}
        value={status}
        onChange={(event) => setUrl({ status: event.target.value })}
      />
      <Button variant="primary" icon={Play} disabled={!hasMain} onClick={() => setStarting(true)}>
        Run now
      </Button>
    </>
  );
  return (
    <PageBody>
      <div className="grid items-start gap-4 xl:grid-cols-[minmax(0,1fr)_24rem]">
        <div className="flex min-w-0 flex-col gap-4 xl:order-last">
          <ScheduleCard />
          <LatestOutputsCard />
        </div>
        <Card flush title="Runs" actions={actions}>
          <RunTable runs={runs} emptyTitle={status ? "No run matches" : "It has not run yet"} />
        </Card>
      </div>
      {starting && <RunDialog onClose={() => setStarting(false)} />}
    </PageBody>
  );
}

function RunTable({
  runs,
  emptyTitle,
}: {
  runs: ListResult<RunSummary>;
  emptyTitle: string;
}): ReactNode {
  const router = useRouter();
  return (
    <>
      <QueryView query={runs} empty={<EmptyState title={emptyTitle} />}>
        {(rows) => (
          <Table
            label="Runs"
            columns={COLUMNS}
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
