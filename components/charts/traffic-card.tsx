"use client";
import type { ReactNode } from "react";
import { useApiQuery } from "@/components/api/hooks";
import { Card } from "@/components/ui/card";
import { cn } from "@/components/ui/cn";
import { formatCount, formatDuration } from "@/components/ui/format";
import { QueryView } from "@/components/ui/states";
import { type Column, Table } from "@/components/ui/table";
import { useUrlState } from "@/components/ui/use-url-state";
import type { Statistics, TrafficFigures } from "@/lib/scripts/activity/schemas";
import { RangePicker, toRange } from "./range-picker";
import { RoutePicker } from "./route-picker";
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

function latency(ms: number | null): string {
  return ms === null ? "–" : formatDuration(ms);
}

const BY_ROUTE: Column<Statistics["routes"][number]>[] = [
  { header: "Route", className: "w-full font-mono", cell: ({ route }) => route },
  { header: "Requests", align: "right", cell: ({ requests }) => formatCount(requests) },
  { header: "Errors", align: "right", cell: ({ errors }) => formatCount(errors) },
  {
    header: "Refused",
    align: "right",
    hideBelow: "sm",
    cell: ({ refused }) => formatCount(refused),
  },
  {
    header: "p95",
    align: "right",
    hideBelow: "sm",
    className: "whitespace-nowrap",
    cell: ({ p95_ms }) => latency(p95_ms),
  },
];

/** Requests, errors and latency over all replicas: of one script's endpoint or tools, or of everything. */
export function TrafficCard({
  scriptId,
  source = "endpoint",
}: {
  scriptId?: string;
  source?: string;
}): ReactNode {
  const [url, setUrl] = useUrlState({ range: "24h", route: "" });
  const range = toRange(url.range);
  const options = { keepPrevious: true, refetchInterval: 10_000 };
  const statistics = useApiQuery(
    scriptId ? "GET /portal/scripts/{id}/statistics" : "GET /portal/statistics",
    scriptId ? { id: scriptId, range, source, route: url.route || undefined } : { range },
    options,
  );
  return (
    <Card
      flush
      title="Traffic"
      actions={
        <>
          <RoutePicker
            routes={statistics.data?.routes.map(({ route }) => route) ?? []}
            value={url.route}
            onChange={(route) => setUrl({ route })}
          />
          <RangePicker value={range} onChange={(range) => setUrl({ range })} />
        </>
      }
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
            {loaded.routes.length > 0 && (
              <div className="border-t">
                <Table
                  label="Traffic by route"
                  columns={BY_ROUTE}
                  rows={loaded.routes}
                  rowKey={({ route }) => route}
                  onRowClick={({ route }) => setUrl({ route })}
                />
              </div>
            )}
          </div>
        )}
      </QueryView>
    </Card>
  );
}

function Totals({ totals }: { totals: TrafficFigures }): ReactNode {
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
