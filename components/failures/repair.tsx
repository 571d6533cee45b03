"use client";
import { FlaskConical } from "lucide-react";
import type { ReactNode } from "react";
import { useApiMutation } from "@/components/api/hooks";
import { CallTimeline } from "@/components/execution/call-timeline";
import { Button } from "@/components/ui/button";
import { Section } from "@/components/ui/card";
import { Notice } from "@/components/ui/notice";
import { useDraft } from "@/components/workbench/draft";
import { DraftOutcome } from "@/components/workbench/draft-outcome";
import { useJump } from "@/components/workbench/jump";
import { RunButton } from "@/components/workbench/panel-actions";
import type { FailureDetail } from "@/lib/scripts/activity/schemas";
import type { ReplayedRun } from "@/lib/scripts/schemas";

function SkippedWrites({ run }: { run: ReplayedRun }): ReactNode {
  if (run.skipped_writes.length === 0) return null;
  return (
    <Section title="Writes that were not made">
      <p className="text-xs text-muted">
        The script got a likely result for each. No database or API has checked them.
      </p>
      <CallTimeline calls={run.skipped_writes} totalMs={run.duration_ms} />
    </Section>
  );
}

/** Replays a failure against what is in the editor, and keeps it as a test. */
export function Repair({ failure }: { failure: FailureDetail }): ReactNode {
  const draft = useDraft();
  const jump = useJump();
  const { source, language } = draft;
  const input = { id: failure.script_id, failure_id: failure.id, source, language };
  const replay = useApiMutation("POST /portal/scripts/{id}/failures/{failure_id}/replay", {
    refresh: false,
    toastErrors: true,
  });
  const makeTest = useApiMutation("POST /portal/scripts/{id}/failures/{failure_id}/test", {
    refresh: false,
    toastErrors: true,
    success: "The test is at the end of the source. Save to keep it.",
    onSuccess(test) {
      draft.edit({ source: test.source });
      jump({ line: test.source.trimEnd().split("\n").length, column: 1 });
    },
  });
  const run = replay.data;
  return (
    <>
      <div className="flex flex-wrap gap-2">
        <RunButton loading={replay.isPending} onClick={() => replay.mutate(input)}>
          Replay
        </RunButton>
        <Button
          icon={FlaskConical}
          loading={makeTest.isPending}
          onClick={() => makeTest.mutate({ ...input, run_id: run?.run_id })}
        >
          Make it a test
        </Button>
      </div>
      {run?.unanswered && (
        <Notice tone="warning">
          <p>
            This source makes a call that the recording cannot answer. Portico can make such reads
            live, as you, and show the writes without making them.
          </p>
          <Button
            size="sm"
            className="mt-2"
            onClick={() => replay.mutate({ ...input, live_reads: true })}
          >
            Use live reads
          </Button>
        </Notice>
      )}
      {run ? (
        <>
          <DraftOutcome
            title={replay.variables?.live_reads ? "Replay with live reads" : "Replay"}
            run={run}
          />
          <SkippedWrites run={run} />
        </>
      ) : (
        <p className="text-xs text-muted">
          A replay runs what is in the editor against the recorded calls. It never writes.
        </p>
      )}
    </>
  );
}
