"use client";
import { Play, Send } from "lucide-react";
import Link from "next/link";
import { type ReactNode, useState } from "react";
import { useApiMutation, useApiQuery } from "@/components/api/hooks";
import { gist } from "@/components/execution/call-timeline";
import { useScript } from "@/components/scripts/script-context";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Code } from "@/components/ui/code";
import { ConfirmDialog } from "@/components/ui/confirm";
import { formatCount } from "@/components/ui/format";
import type { RunCall } from "@/lib/triggers/runs/journal/schemas";
import type { RunDetail } from "@/lib/triggers/runs/schemas";
import { CallDetail, type RunCalls } from "./run-calls";
import { StopButton } from "./run-details";
import { canResume, isHeldByRestore } from "./run-labels";

/** What a person can do with a run that has failed or was interrupted. */
export function ResumeCard({ run, calls }: { run: RunDetail; calls: RunCalls }): ReactNode {
  // The question names its call, so an old tab cannot send a later one again.
  const [asked, setAsked] = useState<{ call: RunCall | null }>();
  const isKnown = canResume(run) && calls.data && !calls.isPlaceholderData;
  const unknown = calls.data?.unknown_call ?? null;
  const title = isHeldByRestore(run) ? "Held after a restore" : "Fix and resume";
  const actions = (
    <>
      {run.status === "interrupted" && <StopButton run={run} />}
      <Button
        size="sm"
        variant="primary"
        icon={unknown ? Send : Play}
        onClick={() => setAsked({ call: unknown })}
      >
        {unknown ? "Send again" : "Resume"}
      </Button>
    </>
  );
  return (
    <>
      {isKnown && (
        <Card title={unknown ? "Was this call made?" : title} actions={actions}>
          {unknown && <UnknownCall call={unknown} />}
          {(!unknown || run.status === "failed") && <Advice run={run} />}
        </Card>
      )}
      {asked && <ResumeDialog run={run} call={asked.call} onClose={() => setAsked(undefined)} />}
    </>
  );
}

function UnknownCall({ call }: { call: RunCall }): ReactNode {
  return (
    <>
      <p>
        Call {formatCount(call.number)}, <Code>{call.tool}</Code>, got no answer, so Portico cannot
        tell whether it arrived. Check with its receiver before you send it again.
      </p>
      <CallDetail call={call} />
    </>
  );
}

function Advice({ run }: { run: RunDetail }): ReactNode {
  const { script_id: id, run_id } = run;
  const failures = useApiQuery("GET /portal/scripts/{id}/failures", { id, q: run_id, limit: 1 });
  const failure = failures.data?.items.find(({ request_id }) => request_id === run_id);
  if (isHeldByRestore(run)) {
    return (
      <p className="text-muted">
        Check whether this run did its work after the backup was made. If it did, stop it. If not,
        resume it.
      </p>
    );
  }
  return (
    <p className="text-muted">
      Resuming goes on from where the run stopped, and repeats no finished write.{" "}
      {failure && (
        <>
          To find a fix first,{" "}
          <Link
            href={`/automations/${id}/failures?failure=${failure.id}`}
            className="link underline"
          >
            replay it or make it a test
          </Link>
          .
        </>
      )}
    </p>
  );
}

function ResumeDialog(props: { run: RunDetail; call: RunCall | null; onClose(): void }): ReactNode {
  const { run, call, onClose } = props;
  // Read afresh: the fix may well have been saved in another tab.
  const script = useScript();
  const current = useApiQuery("GET /portal/scripts/{id}", { id: script.id }).data ?? script;
  const resume = useApiMutation("POST /portal/runs/{run_id}/resume");
  const isHeld = isHeldByRestore(run);
  const goesOn = isHeld
    ? "Any write that the run made after the backup is made again."
    : `The run goes on with the current version, ${current.version}.`;
  const refuses = isHeld
    ? ""
    : " Portico refuses if that version would not have made the run's earlier writes.";
  return (
    <ConfirmDialog
      title={call ? "Send this call again?" : "Resume this run?"}
      description={
        call
          ? `If ${call.tool} (${gist(call.args)}) did arrive the first time, it now happens twice. ${goesOn}`
          : goesOn + refuses
      }
      confirmLabel={call ? "Send it again" : "Resume run"}
      variant={call ? "danger" : "primary"}
      onConfirm={() => resume.mutateAsync({ run_id: run.run_id, send_again: call?.number })}
      onClose={onClose}
    />
  );
}
