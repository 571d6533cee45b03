"use client";
import { RotateCw, Square } from "lucide-react";
import Link from "next/link";
import { type ReactNode, useState } from "react";
import { api, type Item } from "@/components/api/client";
import { useWrite } from "@/components/api/hooks";
import { Button } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/confirm";
import { Field } from "@/components/ui/field";
import { formatCount, plural } from "@/components/ui/format";
import { Notice } from "@/components/ui/notice";
import { Checkbox } from "@/components/ui/toggles";
import type { RunSummary } from "@/lib/triggers/runs/schemas";
import { canResume, canStop, isHeldByRestore, runPath } from "./run-labels";

const RUNS_PER_REQUEST = 1000;
const SHOWN_REFUSALS = 10;

type Result = Item<"POST /portal/runs/retry">;

/** The runs are fixed when the question is asked, however the list moves on beneath it. */
interface Batch {
  action: "retry" | "stop";
  runs: RunSummary[];
}

async function send({ action, runs }: Batch, afresh: boolean): Promise<{ items: Result[] }> {
  const items: Result[] = [];
  for (let from = 0; from < runs.length; from += RUNS_PER_REQUEST) {
    const run_ids = runs.slice(from, from + RUNS_PER_REQUEST).map(({ run_id }) => run_id);
    const answer = await (action === "retry"
      ? api("POST /portal/runs/retry", { run_ids, afresh })
      : api("POST /portal/runs/cancel", { run_ids }));
    items.push(...answer.items);
  }
  return { items };
}

function howTheyGoOn(runs: RunSummary[]): string {
  const held = runs.filter(isHeldByRestore).length;
  if (held === 0)
    return "Each goes on from where it failed, with its script's current version. No write is repeated.";
  return `Each goes on from where it stopped. A restore holds ${formatCount(held)} of them. Any write that those made after the backup is made again.`;
}

interface BulkActionsProps {
  selected: RunSummary[];
  onDone(): void;
  /** The control that selects them all. */
  children: ReactNode;
}

export function BulkActions({ selected, onDone, children }: BulkActionsProps): ReactNode {
  const [asked, setAsked] = useState<Batch>();
  const [afresh, setAfresh] = useState(false);
  const write = useWrite<"POST /portal/runs/retry", Batch>({ onSuccess: onDone }, (batch) =>
    send(batch, afresh),
  );
  const [retryable, stoppable] = [selected.filter(canResume), selected.filter(canStop)];
  function ask(batch: Batch): void {
    setAfresh(false);
    setAsked(batch);
  }
  const shared = asked && {
    onConfirm: () => write.mutateAsync(asked),
    onClose: () => setAsked(undefined),
  };
  return (
    <div className="flex flex-col gap-2 border-b px-4 py-2">
      <div className="flex flex-wrap items-center gap-2">
        {children}
        <span className="mr-auto text-muted">
          {selected.length > 0 && `· ${formatCount(selected.length)} selected`}
        </span>
        <Button
          size="sm"
          icon={RotateCw}
          disabled={retryable.length === 0}
          onClick={() => ask({ action: "retry", runs: retryable })}
        >
          Retry
        </Button>
        <Button
          size="sm"
          variant="danger"
          icon={Square}
          disabled={stoppable.length === 0}
          onClick={() => ask({ action: "stop", runs: stoppable })}
        >
          Stop
        </Button>
      </div>
      {write.data && write.variables && <Report batch={write.variables} items={write.data.items} />}
      {shared && asked.action === "retry" && (
        <ConfirmDialog
          {...shared}
          title={`Retry ${plural(asked.runs.length, "run")}?`}
          description={
            afresh
              ? "Each starts again from the top as a new run, and repeats the writes that it had made."
              : howTheyGoOn(asked.runs)
          }
          choices={
            <Field inline label="Start afresh">
              <Checkbox checked={afresh} onChange={(event) => setAfresh(event.target.checked)} />
            </Field>
          }
          confirmLabel="Retry runs"
          variant={afresh ? "danger" : "primary"}
        />
      )}
      {shared && asked.action === "stop" && (
        <ConfirmDialog
          {...shared}
          title={`Stop ${plural(asked.runs.length, "run")}?`}
          description="What they have already written stays written."
          confirmLabel="Stop runs"
        />
      )}
    </div>
  );
}

function Report({ batch, items }: { batch: Batch; items: Result[] }): ReactNode {
  const runs = new Map(batch.runs.map((run) => [run.run_id, run]));
  const refused = items.filter(({ error }) => error);
  const verb = batch.action === "retry" ? "Retried" : "Stopped";
  const done = `${verb} ${plural(items.length - refused.length, "run")}.`;
  if (refused.length === 0) return <Notice tone="success">{done}</Notice>;
  return (
    <Notice tone="warning" title={`${done} Portico refused ${formatCount(refused.length)}:`}>
      <ul className="list-disc pl-4">
        {refused.slice(0, SHOWN_REFUSALS).map(({ run_id, error }) => {
          const run = runs.get(run_id);
          return (
            <li key={run_id}>
              {run && (
                <Link href={runPath(run)} prefetch={false} className="link underline">
                  {run.script_name}
                </Link>
              )}
              : {error}
            </li>
          );
        })}
        {refused.length > SHOWN_REFUSALS && (
          <li>and {formatCount(refused.length - SHOWN_REFUSALS)} more</li>
        )}
      </ul>
    </Notice>
  );
}
