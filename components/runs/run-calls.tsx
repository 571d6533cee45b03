"use client";
import { keepPreviousData, useQuery, type UseQueryResult } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { api, type Output } from "@/components/api/client";
import { CallValues, gist } from "@/components/execution/call-timeline";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { cn } from "@/components/ui/cn";
import { formatCount, formatDuration } from "@/components/ui/format";
import { QueryView } from "@/components/ui/states";
import { Time } from "@/components/ui/time";
import { useUrlState } from "@/components/ui/use-url-state";
import type { RunCall } from "@/lib/triggers/runs/journal/schemas";
import type { RunDetail } from "@/lib/triggers/runs/schemas";

const ROUTE = "GET /portal/runs/{run_id}/calls";
/** A run may make 100,000 calls, so the page only ever reads and draws this many. */
const PAGE_SIZE = 25;

export type RunCalls = UseQueryResult<Output<typeof ROUTE>>;

/** The number of the newest call to show, or 0 to follow the run. */
function useLastShown(): [number, (number: number) => void] {
  const [{ call }, setUrl] = useUrlState({ call: "" });
  const number = /^\d{1,9}$/.test(call) ? Number(call) : 0;
  return [number, (next) => setUrl({ call: next ? String(next) : "" })];
}

export function useRunCalls({ run_id, status, finished_at }: RunDetail): RunCalls {
  const [last] = useLastShown();
  const cursor = last ? String(last + 1) : undefined;
  const input = { run_id, order: "desc", limit: PAGE_SIZE, cursor } as const;
  return useQuery({
    // The calls are read once more whenever the run comes to rest.
    queryKey: [ROUTE, input, status, finished_at],
    queryFn: ({ signal }) => api(ROUTE, input, signal),
    placeholderData: keepPreviousData,
    refetchInterval: { running: 1000, waiting: 5000 }[status as string] ?? false,
  });
}

export function CallsCard({ calls }: { calls: RunCalls }): ReactNode {
  const [, show] = useLastShown();
  const { total = 0, items = [] } = calls.data ?? {};
  if (total === 0 && !calls.error) return null;
  const newest = items[0]?.number ?? 0;
  const oldest = items.at(-1)?.number ?? 0;
  const pageButton = (label: string, enabled: boolean, last: number): ReactNode => (
    <Button variant="ghost" size="sm" disabled={!enabled} onClick={() => show(last)}>
      {label}
    </Button>
  );
  const pager = items.length < total && (
    <>
      {pageButton("Newest", newest < total, 0)}
      {pageButton("Newer", newest < total, newest + PAGE_SIZE < total ? newest + PAGE_SIZE : 0)}
      {pageButton("Older", oldest > 1, oldest - 1)}
      {pageButton("Oldest", oldest > 1, PAGE_SIZE)}
    </>
  );
  return (
    <Card
      flush
      title="Platform calls"
      description={calls.data && `${formatCount(total)} in all, newest first`}
      actions={pager}
    >
      <QueryView query={calls}>
        {() => (
          <ul className="divide-y">
            {items.map((call) => (
              <li key={call.number}>
                {/* In a busy run, the call that someone opens would be gone in a second. */}
                <CallRow
                  call={call}
                  isUnknown={call.number === calls.data?.unknown_call?.number}
                  onOpen={() => items.length < total && show(newest)}
                />
              </li>
            ))}
          </ul>
        )}
      </QueryView>
    </Card>
  );
}

interface CallRowProps {
  call: RunCall;
  /** Nobody knows whether it was made. */
  isUnknown: boolean;
  onOpen(): void;
}

function CallRow({ call, isUnknown, onOpen }: CallRowProps): ReactNode {
  const [isOpen, setIsOpen] = useState(false);
  const { number, tool, duration_ms } = call;
  const status = isUnknown ? "unknown" : call.status;
  return (
    <details
      onToggle={({ currentTarget: { open } }) => {
        setIsOpen(open);
        if (open) onOpen();
      }}
    >
      <summary className="flex h-9 items-center gap-2 px-4 text-xs -outline-offset-2 hover:bg-subtle/60">
        <span className="min-w-6 text-muted tabular-nums">{formatCount(number)}</span>
        <code className={cn("font-medium", status === "failed" && "text-danger")}>{tool}</code>
        <code className="min-w-0 flex-1 truncate text-muted">{gist(call.args)}</code>
        {call.writes && <Badge>write</Badge>}
        <span className="min-w-12 text-right whitespace-nowrap text-muted tabular-nums">
          {status === "succeeded" ? formatDuration(duration_ms ?? 0) : status}
        </span>
      </summary>
      {isOpen && (
        <div className="flex flex-col gap-2 px-4 pb-3">
          <CallDetail call={call} />
        </div>
      )}
    </details>
  );
}

export function CallDetail({ call }: { call: RunCall }): ReactNode {
  return (
    <>
      <CallValues call={call} />
      <p className="text-xs text-muted">
        Made at <Time exact value={call.started_at} />.
        {call.abridged && " Its large values are cut short here."}
      </p>
    </>
  );
}
