import type { Actor } from "@/lib/kernel/base/actor";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import type { DataDict } from "@/lib/kernel/data/dict";
import type { Database } from "@/lib/kernel/db/database";
import type { Page } from "@/lib/kernel/operations/schemas";
import { requireEnqueueable } from "@/lib/platform/enqueueable";
import type { Script, Scripts } from "@/lib/scripts/types";
import { isVisible, visibleIds } from "@/lib/scripts/projects/visibility";
import { whyNotRunnable } from "./execute-run";
import type { Intake, NewRun } from "./intake";
import { inTransaction } from "./journal/journal-writer";
import { hasEnded, type RunFilter, type RunHistory } from "./run-history";
import type { RunQueue } from "./run-queue";
import type { RunDetail, RunSummary, RunTrigger } from "./schemas";
import type { Signals } from "./signals";
import type { Waiters } from "./waiters";
import type { Worker } from "./worker";
import { noSuchRun, shownDetail, shownSummary } from "./visibility";
import { refuseLostRoles } from "@/lib/scripts/running/lost-roles";

/** It changes the row's `xmin` and no more, which refuses a resume that is under way. */
const SUPERSEDE = `
  UPDATE script_runs SET status = status
  WHERE id = $1 AND finished_at IS NOT NULL AND status <> 'succeeded'`;

interface RunParts {
  db: Database;
  scripts: Scripts;
  intake: Intake;
  queue: RunQueue;
  history: RunHistory;
  signals: Signals;
  worker: Worker;
  waiters: Waiters;
}

interface StartOptions {
  args?: DataDict;
  key?: string;
  timeout_seconds: number;
  wait_seconds: number;
}

export async function requireRunnable(
  { authority }: Scripts,
  actor: Actor,
  script: Script,
  called = "main",
): Promise<void> {
  await authority.requireUsable(actor, script.version);
  if (!script.version.functions.some(({ name }) => name === called)) {
    throw new PorticoError("invalid_input", `The script ${script.name} has no ${called}() to run.`);
  }
  const refusal = whyNotRunnable(script);
  if (refusal) throw new PorticoError("conflict", refusal);
}

function hasAlreadyEnded(): PorticoError {
  return new PorticoError("conflict", "The run has already ended.");
}

/** Runs, as those who see their script start, read and cancel them. */
export class Runs {
  constructor(private readonly parts: RunParts) {}

  /** Answers when the run has ended or `wait_seconds` have passed. The run goes on either way. */
  async start(
    actor: Actor,
    scriptId: string,
    trigger: RunTrigger,
    options: StartOptions,
  ): Promise<RunDetail> {
    const { db, scripts, intake, worker, waiters } = this.parts;
    const script = await scripts.requireVisible(actor, scriptId);
    await requireRunnable(scripts, actor, script);
    const run: NewRun = {
      scriptId,
      version: script.version.number,
      trigger,
      requestedBy: actor.email,
      function: "main",
      args: options.args ?? {},
      key: options.key === undefined ? undefined : { kind: "start", value: options.key },
      timeoutSeconds: options.timeout_seconds,
    };
    const id = await intake.add(run, db.pool);
    worker.wake();

    const deadline = performance.now() + options.wait_seconds * 1000;
    for (;;) {
      const mayWait = await waiters.pause(id, deadline);
      const run = await this.get(actor, id);
      if (!mayWait || hasEnded(run.status)) return run;
    }
  }

  async get(actor: Actor, runId: string): Promise<RunDetail> {
    const run = await this.parts.history.find(runId);
    const script = run && (await this.parts.scripts.get(run.script_id));
    if (!run || !script || !isVisible(actor, script)) throw noSuchRun();
    return shownDetail(this.parts.scripts.authority.viewer(actor), run);
  }

  /** Those of one script, or else of every script that the actor can see. */
  async list(
    actor: Actor,
    { script_id, project, ...filter }: RunFilter & { script_id?: string; project?: string },
  ): Promise<Page<RunSummary>> {
    const { db, scripts, history } = this.parts;
    if (script_id !== undefined) await scripts.requireVisible(actor, script_id);
    const visible = script_id === undefined && (await visibleIds(db.prisma, actor));
    const where = { id: visible ? { in: visible } : script_id, project };
    const isNarrowed = Object.values(where).some((value) => value !== undefined);
    const found = isNarrowed && (await db.prisma.script.findMany({ where, select: { id: true } }));
    const page = await history.list(found ? found.map(({ id }) => id) : undefined, filter);
    const viewer = scripts.authority.viewer(actor);
    return {
      ...page,
      items: await Promise.all(page.items.map((run) => shownSummary(viewer, run))),
    };
  }

  async cancel(actor: Actor, runId: string): Promise<void> {
    await this.requireScriptOf(actor, runId);
    if (!(await this.parts.queue.cancel(runId, actor.email))) throw hasAlreadyEnded();
    this.parts.worker.abort(runId);
  }

  /** The order to cancel in. A run that is stopped frees its place, and the next would start in it. */
  async runningLast(runIds: readonly string[]): Promise<string[]> {
    const where = { id: { in: [...runIds] }, status: "running" };
    const rows = await this.parts.db.prisma.run.findMany({ where, select: { id: true } });
    const running = rows.map(({ id }) => id);
    return [...runIds.filter((id) => !running.includes(id)), ...running];
  }

  async signal(actor: Actor, runId: string, name: string, value: Data): Promise<void> {
    const { db, scripts, history, signals, worker } = this.parts;
    // A signal steers a run that has its version's roles.
    const script = await this.requireScriptOf(actor, runId);
    refuseLostRoles(actor, script.version);
    await scripts.authority.requireWithinReach(actor, script.id, await history.versionOf(runId));
    if (!(await signals.send(runId, name, value, db.pool))) throw hasAlreadyEnded();
    worker.wakeSoon();
  }

  /** Queues a new run like one that went wrong, with the current version. Each run gets only one. */
  async repeat(actor: Actor, runId: string): Promise<string> {
    const { db, scripts, intake, queue, worker } = this.parts;
    const script = await this.requireScriptOf(actor, runId);
    const old = await this.get(actor, runId);
    if (!hasEnded(old.status) || old.status === "succeeded") {
      const state = old.status === "succeeded" ? "has succeeded" : `is still ${old.status}`;
      throw new PorticoError("conflict", `The run ${state}, so there is nothing to retry.`);
    }
    if (old.trigger === "approval") {
      const message =
        "This call was approved to run once. Resume it, or call the tool again for a new approval.";
      throw new PorticoError("conflict", message);
    }
    await requireRunnable(scripts, actor, script, old.function);
    await scripts.authority.requireWithinReach(actor, script.id, old.version);
    await scripts.authority.requireHandover(old.version, script.version);
    const args = old.args as DataDict;
    requireEnqueueable(script.version.functions, old.function, args);
    const run: NewRun = {
      scriptId: script.id,
      version: script.version.number,
      trigger: "api",
      requestedBy: actor.email,
      function: old.function,
      args,
      key: { kind: "retry", value: runId },
      timeoutSeconds: old.timeout_seconds,
      retries: old.retries,
      retryOf: runId,
    };
    const id = await inTransaction(db.pool, async (client) => {
      if ((await client.query(SUPERSEDE, [runId])).rowCount) return intake.add(run, client);
      throw new PorticoError("conflict", "Someone has just resumed this run.");
    });
    worker.wake();
    // Nothing is left for a person to decide about it.
    if (old.status === "interrupted") await queue.cancel(runId, actor.email);
    return id;
  }

  private async requireScriptOf(actor: Actor, runId: string): Promise<Script> {
    const script = await this.parts.history.scriptOf(runId);
    if (script && isVisible(actor, script)) return script;
    throw noSuchRun();
  }
}
