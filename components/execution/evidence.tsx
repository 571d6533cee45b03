import type { ReactNode } from "react";
import { Section } from "@/components/ui/card";
import { CodeBlock } from "@/components/ui/code";
import { LabelledText } from "@/components/ui/labelled-text";
import { Notice } from "@/components/ui/notice";
import type { PlatformCall, TraceFrame } from "@/lib/scripts/schemas";
import { CallTimeline } from "./call-timeline";
import { Traceback } from "./traceback";

interface Failed {
  error: string | null;
  traceback: string | null;
  frames: readonly TraceFrame[];
}

/** Why an execution failed, if it did. */
export function Fault({ of, onJump }: { of: Failed; onJump(frame: TraceFrame): void }): ReactNode {
  if (!of.error) return null;
  return (
    <>
      <Notice tone="danger">
        <span className="whitespace-pre-wrap">
          <LabelledText>{of.error}</LabelledText>
        </span>
      </Notice>
      {of.traceback && of.frames.length > 0 && (
        <Traceback text={of.traceback} frames={of.frames} onJump={onJump} />
      )}
    </>
  );
}

/** What an execution printed and called. */
export function Evidence({
  of,
}: {
  of: { log: string; calls?: PlatformCall[]; duration_ms: number | null };
}): ReactNode {
  const { log, calls = [], duration_ms } = of;
  return (
    <>
      {log && (
        <Section title="Log">
          <CodeBlock wrap label="log" text={log} />
        </Section>
      )}
      {calls.length > 0 && (
        <Section title="Platform calls">
          <CallTimeline calls={calls} totalMs={duration_ms ?? 0} />
        </Section>
      )}
    </>
  );
}
