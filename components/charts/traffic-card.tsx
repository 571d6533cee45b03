"use client";
import type { ReactNode } from "react";
import { useApiQuery } from "@/components/api/hooks";
import { Card } from "@/components/ui/card";
import { cn } from "@/components/ui/cn";
import { formatCount, formatDuration } from "@/components/ui/format";
import { QueryView } from "@/components/ui/states";
import { useUrlState } from "@/components/ui/use-url-state";
import type { TrafficFigures } from "@/lib/scripts/activity/schemas";
import { RangePicker, toRange } from "./range-picker";
import { type Series, SeriesChart } from "./series-chart";

const REQUESTS: Series[] = [
  { name: "Answered", color: "accent", value: (point) => point.requests - point.errors },
  { name: "Errors", color: "danger", value: (point) => point.errors },
  { name: "Refused", color: "line-strong", value: (point) => point.refused },
];

const LATENCY: Series[] = [
  { name: "p50", color: "accent", value: (point) => point.p50_ms },
  { name: "p95", color: "warning", value: (point) => point.p95_ms },
];

/** Requests, errors and latency over all replicas: of one script's endpoint or tools, or of everything. */
export function TrafficCard({
  scriptId,
  source = "endpoint",
}: {
  scriptId?: string;
  source?: string;
}): ReactNode {
  const [url, setUrl] = useUrlState({ range: "24h" });
  const range = toRange(url.range);
  const options = { keepPrevious: true, refetchInterval: 10_000 };
  const statistics = useApiQuery(
    scriptId ? "GET /portal/scripts/{id}/statistics" : "GET /portal/statistics",
    scriptId ? { id: scriptId, range, source } : { range },
    options,
  );
  return (
    <Card
      flush
      title="Traffic"
      actions={<RangePicker value={range} onChange={(range) => setUrl({ range })} />}
    >
      <QueryView query={statistics}>
        {(loaded) => (
          <div className="@container">
            <Totals totals={loaded.totals} />
            <div className="grid gap-x-8 gap-y-5 p-4 @2xl:grid-cols-2">
              <SeriesChart
                label="Requests"
                kind="bars"
                statistics={loaded}
                series={REQUESTS}
                format={formatCount}
              />
              <SeriesChart
                label="Latency"
                kind="lines"
                statistics={loaded}
                series={LATENCY}
                format={formatDuration}
              />
            </div>
          </div>
        )}
      </QueryView>
    </Card>
  );
}

function Totals({ totals }: { totals: TrafficFigures }): ReactNode {
  const latency = (ms: number | null): string => (ms === null ? "–" : formatDuration(ms));
  const figures = [
    { label: "Requests", text: formatCount(totals.requests) },
    { label: "Errors", text: formatCount(totals.errors), alarming: totals.errors > 0 },
    { label: "Refused", text: formatCount(totals.refused) },
    { label: "p50", text: latency(totals.p50_ms) },
    { label: "p95", text: latency(totals.p95_ms) },
  ];
  return (
    <dl className="grid grid-cols-3 gap-y-3 border-b py-3 @2xl:grid-cols-5 @2xl:divide-x">
      {figures.map(({ label, text, alarming }) => (
        <div key={label} className="px-4">
          <dt className="text-xs text-muted">{label}</dt>
          <dd
            className={cn(
              "text-lg/7 font-semibold tracking-tight tabular-nums @2xl:text-xl/8",
              alarming && "text-danger",
            )}
          >
            {text}
          </dd>
        </div>
      ))}
    </dl>
  );
}
