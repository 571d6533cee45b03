"use client";
import { useMutation } from "@tanstack/react-query";
import { CalendarClock } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { toast } from "sonner";
import { api, describeError } from "@/components/api/client";
import { useApiList, useApiQuery } from "@/components/api/hooks";
import { qualifiedName } from "@/components/scripts/labels";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { type Option, SearchInput, Select } from "@/components/ui/input";
import { OutOfDate } from "@/components/ui/out-of-date";
import { Page } from "@/components/ui/page";
import { EmptyState } from "@/components/ui/states";
import type { Column } from "@/components/ui/table";
import { Checkbox } from "@/components/ui/toggles";
import { useUrlState } from "@/components/ui/use-url-state";
import { readAllPages } from "@/lib/kernel/operations/schemas";
import type { RunStatus, RunSummary, RunTrigger } from "@/lib/triggers/runs/schemas";
import { BulkActions } from "./bulk-actions";
import { RUN_STATUS_OPTIONS, RUN_TRIGGERS } from "./run-labels";
import { RUN_COLUMNS, RunTable } from "./run-table";

const NO_FILTER = { status: "", trigger: "", script: "", function: "", hours: "", parent: "" };

type Filter = typeof NO_FILTER;

const ACTIONABLE = ["queued", "waiting", "failed", "interrupted"];

const TRIGGERS = [
  { value: "", label: "Any trigger" },
  ...Object.entries(RUN_TRIGGERS).map(([value, label]) => ({ value, label })),
];
const PERIODS = [
  { value: "", label: "Any time" },
  { value: "1", label: "Last hour" },
  { value: "24", label: "Last 24 hours" },
  { value: "168", label: "Last 7 days" },
];

const COLUMNS: Column<RunSummary>[] = [
  RUN_COLUMNS.status,
  {
    header: "Script",
    className: "max-w-56 truncate font-medium",
    cell: ({ project, script_name }) => qualifiedName({ project, name: script_name }),
  },
  RUN_COLUMNS.function,
  RUN_COLUMNS.queued,
  { ...RUN_COLUMNS.startedBy, hideBelow: "xl", className: "max-w-48 truncate text-muted" },
  {
    header: "Error",
    hideBelow: "md",
    className: "w-full max-w-0 truncate font-mono text-xs",
    cell: ({ error }) => error,
  },
  RUN_COLUMNS.took,
];

export function AllRunsPage(): ReactNode {
  const [filter, setFilter] = useUrlState(NO_FILTER);
  return (
    <Page title="Runs" description="The runs of all your scripts, newest first.">
      <Filters filter={filter} onChange={setFilter} />
      {/* What was ticked under one filter must not be acted on under another. */}
      <RunList key={JSON.stringify(filter)} filter={filter} onClear={() => setFilter(NO_FILTER)} />
    </Page>
  );
}

function Filters(props: { filter: Filter; onChange(changes: Partial<Filter>): void }): ReactNode {
  const { filter, onChange } = props;
  const scripts = useApiQuery("GET /portal/scripts", { limit: 1000 }).data?.items ?? [];
  const scriptOptions = [
    { value: "", label: "All scripts" },
    ...scripts.map((script) => ({ value: script.id, label: qualifiedName(script) })),
  ];
  if (!scriptOptions.some(({ value }) => value === filter.script)) {
    scriptOptions.push({ value: filter.script, label: "One script" });
  }
  const select = (name: keyof Filter, label: string, options: readonly Option[]): ReactNode => (
    <Select
      aria-label={label}
      options={options}
      className="max-w-56"
      value={filter[name]}
      onChange={(event) => onChange({ [name]: event.target.value })}
    />
  );
  return (
    <div className="flex flex-wrap items-center gap-2">
      {select("status", "Status", RUN_STATUS_OPTIONS)}
      {select("script", "Script", scriptOptions)}
      {select("trigger", "Trigger", TRIGGERS)}
      {select("hours", "Queued", PERIODS)}
      <SearchInput
        label="A function's name"
        value={filter.function}
        onChange={(name) => onChange({ function: name })}
        className="w-48"
      />
      {filter.parent && <Badge tone="accent">Enqueued by one run</Badge>}
      {Object.values(filter).some(Boolean) && (
        <Button variant="ghost" onClick={() => onChange(NO_FILTER)}>
          Clear
        </Button>
      )}
    </div>
  );
}

function RunList({ filter, onClear }: { filter: Filter; onClear(): void }): ReactNode {
  const hours = PERIODS.some(({ value }) => value === filter.hours) ? Number(filter.hours) : 0;
  const since = useMemo(
    () => (hours ? new Date(Date.now() - hours * 3_600_000).toISOString() : undefined),
    [hours],
  );
  const query = {
    status: (filter.status as RunStatus) || undefined,
    trigger: (filter.trigger as RunTrigger) || undefined,
    script_id: filter.script || undefined,
    function: filter.function.trim() || undefined,
    parent_run_id: filter.parent || undefined,
    since,
  };
  const runs = useApiList("GET /portal/runs", { ...query, limit: 100 }, { refetchInterval: 3000 });
  // A run that newer ones push off the page stays ticked.
  const [ticked, setTicked] = useState<ReadonlyMap<string, RunSummary>>(new Map());
  const shown = runs.data ?? [];
  const latest = new Map(shown.map((run) => [run.run_id, run]));
  const selected = [...ticked].map(([id, run]) => latest.get(id) ?? run);
  const tickAll = useMutation({
    mutationFn: () => readAllPages((page) => api("GET /portal/runs", { ...query, ...page })),
    onSuccess: (all) => setTicked(new Map(all.map((run) => [run.run_id, run]))),
    onError: (error) => toast.error(describeError(error)),
  });
  // Without such a status, the list can be a year of runs that need nothing.
  const offersAll = runs.hasMore && ACTIONABLE.includes(filter.status);

  function tick(run: RunSummary, on: boolean): void {
    const next = new Map(ticked);
    if (on) next.set(run.run_id, run);
    else next.delete(run.run_id);
    setTicked(next);
  }
  const tickColumn: Column<RunSummary> = {
    header: "Select",
    hideHeader: true,
    className: "w-px",
    cell: (run) => (
      <label className="-m-3 flex p-3">
        <Checkbox
          aria-label={`Select run ${run.run_id}`}
          checked={ticked.has(run.run_id)}
          onChange={(event) => tick(run, event.target.checked)}
        />
      </label>
    ),
  };
  const empty = Object.values(filter).some(Boolean) ? (
    <EmptyState
      title="No run matches"
      action={<Button onClick={onClear}>Clear the filters</Button>}
    />
  ) : (
    <EmptyState icon={CalendarClock} title="Nothing has run yet">
      A run is started by a schedule, by hand, or by a script&apos;s call of platform.enqueue.
    </EmptyState>
  );
  return (
    <>
      <OutOfDate query={runs} />
      <Card flush>
        <BulkActions selected={selected} onDone={() => setTicked(new Map())}>
          <label className="flex items-center gap-3 text-muted">
            <Checkbox
              checked={shown.length > 0 && shown.every(({ run_id }) => ticked.has(run_id))}
              onChange={(event) => setTicked(event.target.checked ? latest : new Map())}
            />
            Select all shown
          </label>
          {offersAll && (
            <Button
              size="sm"
              variant="ghost"
              loading={tickAll.isPending}
              onClick={() => tickAll.mutate()}
            >
              Select all that match
            </Button>
          )}
        </BulkActions>
        <RunTable runs={runs} columns={[tickColumn, ...COLUMNS]} empty={empty} />
      </Card>
    </>
  );
}
