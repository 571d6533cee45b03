import type { Actor } from "@/lib/kernel/base/actor";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { DataDict } from "@/lib/kernel/data/dict";
import type { Page } from "@/lib/kernel/operations/schemas";
import type { Script, Scripts } from "@/lib/scripts/types";
import { refuseLostRoles } from "@/lib/scripts/running/lost-roles";
import { whyNotRunnable } from "./execute-run";
import { hasEnded, type RunFilter, type RunHistory } from "./run-history";
import type { RunQueue } from "./run-queue";
import type { RunDetail, RunSummary, RunTrigger } from "./schemas";
import type { Waiters } from "./waiters";
import type { Worker } from "./worker";
import { canSee } from "./visibility";

interface RunParts {
  scripts: Scripts;
  queue: RunQueue;
  history: RunHistory;
  worker: Worker;
  waiters: Waiters;
}

interface StartOptions {
  args?: DataDict;
  timeout_seconds: number;
  wait_seconds: number;
}

export function requireRunnable(actor: Actor, script: Script): void {
  refuseLostRoles(actor, script.version);
  if (!script.version.functions.some(({ name }) => name === "main")) {
    throw new PorticoError("invalid_input", `The script ${script.name} has no main() to run.`);
  }
  const refusal = whyNotRunnable(script);
  if (refusal) throw new PorticoError("conflict", refusal);
}

/** Runs, as a script's owner or an administrator starts, reads and cancels them. */
export class Runs {
  constructor(private readonly parts: RunParts) {}

  /** Answers when the run has ended or `wait_seconds` have passed. The run goes on either way. */
  async start(
    actor: Actor,
    scriptId: string,
    trigger: RunTrigger,
    options: StartOptions,
  ): Promise<RunDetail> {
    const { scripts, queue, worker, waiters } = this.parts;
    const script = await scripts.requireVisible(actor, scriptId);
    requireRunnable(actor, script);
    const id = await queue.add({
      scriptId,
      version: script.version.number,
      trigger,
      requestedBy: actor.email,
      args: options.args ?? {},
      timeoutSeconds: options.timeout_seconds,
    });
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
    if (run && script && canSee(actor, script)) return run;
    throw new PorticoError("not_found", "There is no such run.");
  }

  async list(actor: Actor, scriptId: string, filter: RunFilter): Promise<Page<RunSummary>> {
    await this.parts.scripts.requireVisible(actor, scriptId);
    return this.parts.history.list(scriptId, filter);
  }

  async cancel(actor: Actor, runId: string): Promise<RunDetail> {
    await this.get(actor, runId);
    if (!(await this.parts.queue.cancel(runId, actor.email))) {
      throw new PorticoError("conflict", "The run has already ended.");
    }
    this.parts.worker.abort(runId);
    return this.get(actor, runId);
  }
}
