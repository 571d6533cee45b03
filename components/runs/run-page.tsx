"use client";
import { useQuery } from "@tanstack/react-query";
import { ArrowLeft, RotateCw, Square } from "lucide-react";
import Link from "next/link";
import { useParams, useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { api } from "@/components/api/client";
import { formatJson } from "@/components/api/exact-json";
import { useApiMutation } from "@/components/api/hooks";
import { Evidence, Fault } from "@/components/execution/evidence";
import { useScript } from "@/components/scripts/script-context";
import { Button } from "@/components/ui/button";
import { Card, Facts, Section } from "@/components/ui/card";
import { JsonBlock } from "@/components/ui/code";
import { Confirm } from "@/components/ui/confirm";
import { formatDuration } from "@/components/ui/format";
import { PageBody } from "@/components/ui/page";
import { QueryView } from "@/components/ui/states";
import { Time } from "@/components/ui/time";
import type { RunDetail } from "@/lib/triggers/runs/schemas";
import { OutputList } from "./outputs";
import { RunDialog } from "./run-dialog";
import { isUnfinished, runPath, RunStatusBadge, startedBy } from "./run-labels";

const ROUTE = "GET /portal/runs/{run_id}";

export function RunPage(): ReactNode {
  const { id } = useScript();
  const input = { run_id: useParams<{ runId: string }>().runId };
  const query = useQuery({
    queryKey: [ROUTE, input],
    queryFn: ({ signal }) => api(ROUTE, input, signal),
    refetchInterval: ({ state }) => (state.data && isUnfinished(state.data) ? 1000 : false),
  });
  return (
    <PageBody>
      <Button asChild variant="ghost" size="sm" icon={ArrowLeft} className="-my-2 -ml-2 self-start">
        <Link href={`/automations/${id}/runs`}>All runs</Link>
      </Button>
      <QueryView query={query}>
        {(run) => (
          <div className="grid items-start gap-4 xl:grid-cols-[minmax(0,1fr)_24rem]">
            <div className="flex min-w-0 flex-col gap-4 xl:order-last">
              <Details run={run} />
              {run.outputs.length > 0 && (
                <Card flush title="Outputs">
                  <OutputList outputs={run.outputs} />
                </Card>
              )}
            </div>
            <Outcome run={run} />
          </div>
        )}
      </QueryView>
    </PageBody>
  );
}

function Details({ run }: { run: RunDetail }): ReactNode {
  const { run_id, script_id, retry_of, timeout_seconds } = run;
  const [repeating, setRepeating] = useState(false);
  const cancel = useApiMutation("POST /portal/runs/{run_id}/cancel");
  const at = (value: string | null): ReactNode => value && <Time exact value={value} />;
  const action = isUnfinished(run) ? (
    <Confirm
      title="Stop this run?"
      description="What it has already written stays written."
      confirmLabel="Stop run"
      onConfirm={() => cancel.mutateAsync({ run_id })}
    >
      <Button size="sm" variant="danger" icon={Square} disabled={run.cancelled_by !== null}>
        Stop
      </Button>
    </Confirm>
  ) : (
    <Button size="sm" icon={RotateCw} onClick={() => setRepeating(true)}>
      Run again
    </Button>
  );
  return (
    <Card title="Run" actions={action}>
      <Facts
        facts={{
          Status: <RunStatusBadge status={run.status} />,
          "Started by": startedBy(run),
          "Stopped by": run.cancelled_by,
          Version: (
            <Link
              href={`/automations/${script_id}/versions?version=${run.version}&against=0`}
              className="link"
            >
              Version {run.version}
            </Link>
          ),
          Repeats: retry_of && (
            <Link href={runPath({ script_id, run_id: retry_of })} className="link">
              An interrupted run
            </Link>
          ),
          Due: at(run.fire_time),
          Queued: at(run.queued_at),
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

function explainSilence(run: RunDetail): string {
  if (run.status === "skipped_overlap") return "It was due while the previous run was still going.";
  return isUnfinished(run) ? "Waiting for it to finish…" : "It gave no result and printed nothing.";
}

function Outcome({ run }: { run: RunDetail }): ReactNode {
  const router = useRouter();
  const hasResult = run.result != null;
  return (
    <Card title="Outcome">
      <Fault
        of={run}
        onJump={({ line }) => router.push(`/automations/${run.script_id}?line=${line}`)}
      />
      {!run.error && !hasResult && !run.log && <p className="text-muted">{explainSilence(run)}</p>}
      {hasResult && (
        <Section title="Result">
          <JsonBlock label="result" value={run.result} />
        </Section>
      )}
      <Evidence of={run} />
      {formatJson(run.args ?? {}) !== "{}" && (
        <Section title="Arguments">
          <JsonBlock label="arguments" value={run.args} />
        </Section>
      )}
    </Card>
  );
}
