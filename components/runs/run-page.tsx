"use client";
import { useQuery } from "@tanstack/react-query";
import { ArrowLeft } from "lucide-react";
import Link from "next/link";
import { useParams, useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { api } from "@/components/api/client";
import { formatJson } from "@/components/api/exact-json";
import { Fault } from "@/components/execution/evidence";
import { useScript } from "@/components/scripts/script-context";
import { Button } from "@/components/ui/button";
import { Card, Section } from "@/components/ui/card";
import { CodeBlock, JsonBlock } from "@/components/ui/code";
import { OutOfDate } from "@/components/ui/out-of-date";
import { PageBody } from "@/components/ui/page";
import { QueryView } from "@/components/ui/states";
import { versionPath } from "@/components/versions/source-view";
import { useDraft } from "@/components/workbench/draft";
import type { RunDetail, RunStatus } from "@/lib/triggers/runs/schemas";
import { OutputList } from "./outputs";
import { ResumeCard } from "./resume-card";
import { CallsCard, useRunCalls } from "./run-calls";
import { RunDetails } from "./run-details";
import { canStop } from "./run-labels";
import { WaitingCard } from "./waiting-card";

const ROUTE = "GET /portal/runs/{run_id}";

/** A run that has stopped short is followed too, since someone else may resume it. */
const REFRESH_MS: Partial<Record<RunStatus, number>> = {
  queued: 1000,
  running: 1000,
  waiting: 2000,
  interrupted: 5000,
  failed: 5000,
};

export function RunPage(): ReactNode {
  const { id } = useScript();
  const input = { run_id: useParams<{ runId: string }>().runId };
  const query = useQuery({
    queryKey: [ROUTE, input],
    queryFn: ({ signal }) => api(ROUTE, input, signal),
    refetchInterval: ({ state }) => (state.data && REFRESH_MS[state.data.status]) ?? false,
  });
  return (
    <PageBody>
      <Button asChild variant="ghost" size="sm" icon={ArrowLeft} className="-my-2 -ml-2 self-start">
        <Link href={`/automations/${id}/runs`}>All runs</Link>
      </Button>
      <OutOfDate query={query} />
      <QueryView query={query}>{(run) => <Run key={run.run_id} run={run} />}</QueryView>
    </PageBody>
  );
}

function Run({ run }: { run: RunDetail }): ReactNode {
  const calls = useRunCalls(run);
  return (
    <div className="grid items-start gap-4 xl:grid-cols-[minmax(0,1fr)_24rem]">
      <div className="flex min-w-0 flex-col gap-4 xl:order-last">
        <RunDetails run={run} />
        {run.outputs.length > 0 && (
          <Card flush title="Outputs">
            <OutputList outputs={run.outputs} />
          </Card>
        )}
      </div>
      <div className="flex min-w-0 flex-col gap-4">
        <WaitingCard run={run} />
        <ResumeCard run={run} calls={calls} />
        <Outcome run={run} />
        <CallsCard calls={calls} />
      </div>
    </div>
  );
}

function explainSilence(run: RunDetail): string {
  if (run.status === "skipped_overlap") return "It was due while the previous run was still going.";
  return canStop(run) ? "It has printed nothing so far." : "It gave no result and printed nothing.";
}

function Outcome({ run }: { run: RunDetail }): ReactNode {
  const router = useRouter();
  const { id, version } = useScript();
  const { isDirty } = useDraft();
  const editorHasWhatRan = run.version === version && !isDirty;
  const pathOf = (line: number): string =>
    editorHasWhatRan ? `/automations/${id}?line=${line}` : versionPath(id, run.version, line);
  const hasResult = run.result != null;
  return (
    <Card title="Outcome">
      <Fault of={run} onJump={({ line }) => router.push(pathOf(line))} />
      {!run.error && !hasResult && !run.log && <p className="text-muted">{explainSilence(run)}</p>}
      {hasResult && (
        <Section title="Result">
          <JsonBlock label="result" value={run.result} />
        </Section>
      )}
      {run.log && (
        <Section title="Log">
          {/* A reversed column scrolls from its end, and so follows a log that grows. */}
          <CodeBlock wrap label="log" text={run.log} className="flex flex-col-reverse" />
        </Section>
      )}
      {formatJson(run.args ?? {}) !== "{}" && (
        <Section title="Arguments">
          <JsonBlock label="arguments" value={run.args} />
        </Section>
      )}
    </Card>
  );
}
