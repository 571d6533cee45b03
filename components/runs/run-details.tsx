"use client";
import { RotateCw, Square } from "lucide-react";
import Link from "next/link";
import { type ReactNode, useState } from "react";
import { formatJson } from "@/components/api/exact-json";
import { useApiMutation, useApiQuery } from "@/components/api/hooks";
import { Button } from "@/components/ui/button";
import { Card, Facts } from "@/components/ui/card";
import { Code } from "@/components/ui/code";
import { Confirm } from "@/components/ui/confirm";
import { formatDuration } from "@/components/ui/format";
import { Time } from "@/components/ui/time";
import { versionPath } from "@/components/versions/source-view";
import type { RunDetail } from "@/lib/triggers/runs/schemas";
import { RunDialog } from "./run-dialog";
import { canStop, runPath, RunStatusBadge, startedBy } from "./run-labels";

function link(href: string, text: string): ReactNode {
  return (
    <Link href={href} prefetch={false} className="link">
      {text}
    </Link>
  );
}

function at(value: string | null): ReactNode {
  return value && <Time exact value={value} />;
}

export function RunDetails({ run }: { run: RunDetail }): ReactNode {
  const { run_id, script_id, retry_of, parent_run_id, timeout_seconds } = run;
  const [repeating, setRepeating] = useState(false);
  const enqueued = useApiQuery(
    "GET /portal/runs",
    { parent_run_id: run_id, limit: 1 },
    { refetchInterval: canStop(run) && 5000 },
  );
  const again = run.function === "main" && (
    <Button size="sm" icon={RotateCw} onClick={() => setRepeating(true)}>
      Run again
    </Button>
  );
  const linkToRun = (run_id: string | null, text: string): ReactNode =>
    run_id && link(runPath({ script_id, run_id }), text);
  // An interrupted run is stopped from beside the call that it asks about.
  const stop = run.status !== "interrupted" && <StopButton run={run} />;
  return (
    <Card title="Run" actions={canStop(run) ? stop : again}>
      <Facts
        facts={{
          Status: <RunStatusBadge status={run.status} />,
          Function: <Code>{run.function}</Code>,
          "Started by": linkToRun(parent_run_id, "Another run") ?? startedBy(run),
          "Stopped by": run.cancelled_by,
          Version: link(versionPath(script_id, run.version), `Version ${run.version}`),
          Attempt: run.retries > 0 && `${run.attempt} of ${run.retries + 1}`,
          Repeats: linkToRun(retry_of, "An earlier run"),
          Enqueued: !!enqueued.data?.items.length && link(`/runs?parent=${run_id}`, "Other runs"),
          Due: at(run.fire_time),
          Queued: at(run.queued_at),
          Starts: run.status === "queued" && at(run.due_at),
          Finished: at(run.finished_at),
          Took: run.duration_ms !== null && formatDuration(run.duration_ms),
          Id: <code className="text-xs">{run_id}</code>,
        }}
      />
      {repeating && (
        <RunDialog
          initial={{ args: formatJson(run.args ?? {}), timeout_seconds }}
          onClose={() => setRepeating(false)}
        />
      )}
    </Card>
  );
}

export function StopButton({ run }: { run: RunDetail }): ReactNode {
  const cancel = useApiMutation("POST /portal/runs/{run_id}/cancel");
  return (
    <Confirm
      title="Stop this run?"
      description="What it has already written stays written."
      confirmLabel="Stop run"
      onConfirm={() => cancel.mutateAsync({ run_id: run.run_id })}
    >
      <Button size="sm" variant="danger" icon={Square} disabled={run.cancelled_by !== null}>
        Stop
      </Button>
    </Confirm>
  );
}
