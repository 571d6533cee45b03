"use client";
import type { ReactNode } from "react";
import { Bar, CartesianGrid, ComposedChart, Line, Tooltip, XAxis, YAxis } from "recharts";
import type { Statistics } from "@/lib/scripts/activity/schemas";

type Point = Statistics["points"][number];

export interface Series {
  name: string;
  /** The name of a colour of the design system. */
  color: "accent" | "danger" | "warning" | "info" | "line-strong";
  value(point: Point): number | null;
}

interface SeriesChartProps {
  label: string;
  statistics: Statistics;
  kind: "bars" | "lines";
  series: Series[];
  format(value: number): string;
  height?: number;
}

const TICK = { fill: "var(--color-muted)", fontSize: 11 };
const AXIS = { tick: TICK, tickLine: false, axisLine: false };
const TOOLTIP = {
  background: "var(--color-surface)",
  border: "1px solid var(--color-line-strong)",
  borderRadius: 8,
  fontSize: 12,
  padding: "6px 10px",
};

const cssColor = ({ color }: Series): string => `var(--color-${color})`;

export function SeriesChart(props: SeriesChartProps): ReactNode {
  const { label, statistics, kind, series, format, height = 180 } = props;
  const spansDays = statistics.range.endsWith("d");
  const tickFormat: Intl.DateTimeFormatOptions = spansDays
    ? { month: "short", day: "numeric" }
    : { timeStyle: "short" };
  const tickLabel = (time: string): string => new Date(time).toLocaleString(undefined, tickFormat);
  // Several points may fall on one day, whose name belongs to the first.
  const ticks = statistics.points
    .map(({ time }) => time)
    .filter(
      (time, index, times) => index > 0 && tickLabel(time) !== tickLabel(times[index - 1] ?? time),
    );
  const isEmpty = !statistics.points.some((point) => series.some(({ value }) => value(point)));
  return (
    <figure className="min-w-0">
      <figcaption className="mb-2 flex flex-wrap items-center gap-x-3 text-xs text-muted">
        <span className="mr-auto text-sm font-medium text-ink">{label}</span>
        {series.map((one) => (
          <span key={one.name} className="flex items-center gap-1.5">
            <span className="size-2 rounded-xs" style={{ background: cssColor(one) }} />
            {one.name}
          </span>
        ))}
      </figcaption>
      {isEmpty ? (
        <p
          className="grid place-items-center rounded-md border border-dashed text-muted"
          style={{ height }}
        >
          Nothing in this period
        </p>
      ) : (
        <ComposedChart
          responsive
          aria-label={label}
          width="100%"
          height={height}
          data={statistics.points}
          barCategoryGap="15%"
          margin={{ top: 8, right: 4, bottom: 0, left: 0 }}
        >
          <CartesianGrid vertical={false} stroke="var(--color-line)" />
          <XAxis
            {...AXIS}
            dataKey="time"
            height={22}
            minTickGap={28}
            ticks={ticks}
            interval="equidistantPreserveStart"
            tickFormatter={tickLabel}
          />
          <YAxis
            {...AXIS}
            width="auto"
            tickCount={4}
            allowDecimals={kind === "lines"}
            tickFormatter={(value: number) => format(value).replace(" ", "\u00a0")}
          />
          <Tooltip
            isAnimationActive={false}
            contentStyle={TOOLTIP}
            itemStyle={{ color: "var(--color-ink)", padding: 0 }}
            cursor={{ stroke: "var(--color-line-strong)" }}
            formatter={(value) => format(Number(value))}
            labelFormatter={(time) =>
              new Date(time as string).toLocaleString(undefined, {
                dateStyle: "medium",
                timeStyle: "short",
              })
            }
          />
          {series.map((one) => {
            const shared = { name: one.name, dataKey: one.value, isAnimationActive: false };
            // A dot, so that a lone measurement between two gaps still shows.
            const dot = { r: 1.5, strokeWidth: 0, fill: cssColor(one) };
            return kind === "bars" ? (
              <Bar key={one.name} {...shared} stackId="all" fill={cssColor(one)} />
            ) : (
              <Line key={one.name} {...shared} stroke={cssColor(one)} strokeWidth={1.5} dot={dot} />
            );
          })}
        </ComposedChart>
      )}
    </figure>
  );
}
