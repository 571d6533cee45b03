"use client";
import { Fragment, type ReactNode, useMemo } from "react";
import { cn } from "@/components/ui/cn";
import { plural } from "@/components/ui/format";
import { EmptyState } from "@/components/ui/states";
import { diffHunks, type DiffLine } from "./diff-rows";

interface Side {
  title: string;
  source: string;
}

/** Two sources side by side. On a narrow screen a changed line sits under the one it replaces. */
export function DiffView({ before, after }: { before: Side; after: Side }): ReactNode {
  const hunks = useMemo(
    () => diffHunks(before.source, after.source),
    [before.source, after.source],
  );
  if (hunks.length === 0) return <EmptyState title="The two sources are the same" />;
  return (
    <div role="group" aria-label="Differences" className="divide-y overflow-clip rounded-md border">
      <div className="grid grid-cols-2 bg-subtle text-xs font-medium *:px-3 *:py-1.5">
        <p>− {before.title}</p>
        <p>+ {after.title}</p>
      </div>
      {hunks.map(({ rows, omittedBefore, omittedAfter }, hunk) => (
        <Fragment key={hunk}>
          <Omitted count={omittedBefore} />
          <div className="grid py-1 font-mono text-xs/5 md:grid-cols-2">
            {rows.map((row, index) => (
              <div key={index} className="contents">
                <Line line={row.before} side="before" />
                <Line line={row.after} side="after" />
              </div>
            ))}
          </div>
          <Omitted count={omittedAfter} />
        </Fragment>
      ))}
    </div>
  );
}

function Omitted({ count }: { count: number }): ReactNode {
  if (count === 0) return null;
  return (
    <p className="bg-subtle/50 px-3 py-1 text-center text-xs text-muted">
      {plural(count, "unchanged line")}
    </p>
  );
}

const SIDES = {
  before: { Change: "del", sign: "−", color: "bg-danger-soft" },
  after: { Change: "ins", sign: "+", color: "bg-success-soft" },
} as const;

function Line({ line, side }: { line: DiffLine | undefined; side: keyof typeof SIDES }): ReactNode {
  if (!line) return <div className="bg-subtle/50 max-md:hidden" />;
  const { Change, sign, color } = SIDES[side];
  const Text = line.changed ? Change : "span";
  return (
    <div
      className={cn(
        "flex min-w-0 pr-2",
        line.changed ? color : side === "before" && "max-md:hidden",
      )}
    >
      <span className="w-9 shrink-0 text-right text-muted select-none">{line.number}</span>
      <span className="w-5 shrink-0 text-center text-muted select-none">
        {line.changed && sign}
      </span>
      <Text className="min-w-0 wrap-anywhere whitespace-pre-wrap no-underline">{line.text}</Text>
    </div>
  );
}
