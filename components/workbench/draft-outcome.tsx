"use client";
import type { ReactNode } from "react";
import { Evidence, Fault } from "@/components/execution/evidence";
import { listLibraries } from "@/components/scripts/labels";
import { useScript } from "@/components/scripts/script-context";
import { Badge } from "@/components/ui/badge";
import { Section } from "@/components/ui/card";
import { CodeBlock, JsonBlock } from "@/components/ui/code";
import { formatDuration, humanize } from "@/components/ui/format";
import { Notice } from "@/components/ui/notice";
import type { DraftRun, LoadedLibrary } from "@/lib/scripts/schemas";
import { libraryMoves } from "@/lib/scripts/version-changes";
import { useJump } from "./jump";

export function OutcomeHeading(props: {
  title: string;
  durationMs: number;
  children: ReactNode;
}): ReactNode {
  return (
    <div role="status" className="flex items-center gap-2 border-t pt-4">
      <h2 className="font-semibold">{props.title}</h2>
      {props.children}
      <span className="ml-auto text-xs text-muted tabular-nums">
        {formatDuration(props.durationMs)}
      </span>
    </div>
  );
}

/** The line with which a test answers its calls from this draft. */
export function Recording({ runId }: { runId: string }): ReactNode {
  return (
    <Section title="Replay it in a test">
      <CodeBlock wrap label="replay call" text={`testing.replay("${runId}")`} />
    </Section>
  );
}

/** The library versions that a draft or replay ran with, and where the live script has others. */
export function LibrariesUsed({ libraries = [] }: { libraries?: LoadedLibrary[] }): ReactNode {
  const moves = libraryMoves(useScript().libraries, libraries);
  if (libraries.length === 0) return null;
  const used = `Ran with ${listLibraries(libraries)}.`;
  if (moves.length === 0) return <p className="text-xs text-muted">{used}</p>;
  return (
    <Notice tone="warning">
      {used} The live script loads {moves.map(({ name, from }) => `${name} v${from}`).join(", ")},
      so its answer may differ.
    </Notice>
  );
}

export function DraftOutcome({ title, run }: { title: string; run: DraftRun }): ReactNode {
  return (
    <>
      <OutcomeHeading title={title} durationMs={run.duration_ms}>
        <Badge tone={run.status === "succeeded" ? "success" : "danger"}>
          {humanize(run.status)}
        </Badge>
      </OutcomeHeading>
      <LibrariesUsed libraries={run.libraries} />
      <Fault of={run} onJump={useJump()} />
      {run.result !== null && <JsonBlock label="result" value={run.result} />}
      {run.exports.length > 0 && (
        <Section title="Outputs that a run would write">
          <JsonBlock label="outputs" value={run.exports} />
        </Section>
      )}
      <Evidence of={run} />
    </>
  );
}
