import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "@/lib/kernel/base/errors";
import type { Logger } from "@/lib/kernel/telemetry/logger";
import {
  type ClaimedRun,
  type EndedRun,
  type Ending,
  REPLICA_DIED,
  type RunQueue,
} from "./run-queue";

/** How long a stopping server waits for its runs: within the 30 s that orchestrators allow. */
const SHUTDOWN_GRACE_MS = 20_000;
const STORE_RETRY_MS = 1_000;

interface WorkerParts {
  queue: RunQueue;
  execute(run: ClaimedRun, signal: AbortSignal): Promise<Ending>;
  onEnded(run: EndedRun, error: string | undefined): Promise<void>;
  /** How many runs this replica takes at once. */
  places: number;
  log: Logger;
}

/** Takes runs from the queue and sees each through to its end. */
export class Worker {
  private readonly active = new Map<string, { controller: AbortController; done: Promise<void> }>();
  private claiming: Promise<void> | undefined;
  private claimAgain = false;
  private accepting = false;
  private outOfTime = false;

  constructor(private readonly parts: WorkerParts) {}

  start(): void {
    this.accepting = true;
    this.wake();
  }

  /** Looks for work now. Calls that arrive during a look are answered by one more. */
  wake(): void {
    this.claimAgain = true;
    this.claiming ??= this.claim().finally(() => {
      this.claiming = undefined;
      if (this.claimAgain) this.wake();
    });
  }

  /** Keeps this replica's runs alive, and stops those that were cancelled on any replica. */
  async renewLeases(): Promise<void> {
    const ids = [...this.active.keys()];
    if (ids.length === 0) return;
    const wanted = await this.parts.queue.renew(ids);
    for (const id of ids) if (!wanted.has(id)) this.abort(id);
  }

  /** Ends the runs of replicas that have died. `all` is for a server that has no other replica. */
  async recover(all: boolean): Promise<void> {
    for (const run of await this.parts.queue.endAbandoned(all)) {
      await this.parts.onEnded(run, REPLICA_DIED);
    }
  }

  abort(id: string): void {
    this.active.get(id)?.controller.abort();
  }

  stopAccepting(): void {
    this.accepting = false;
  }

  /** Lets runs finish for a while, then interrupts the rest. */
  async stop(): Promise<void> {
    this.stopAccepting();
    await this.claiming;
    const timer = setTimeout(() => {
      this.outOfTime = true;
      for (const id of this.active.keys()) this.abort(id);
    }, SHUTDOWN_GRACE_MS);
    await Promise.all(Array.from(this.active.values(), (run) => run.done));
    clearTimeout(timer);
  }

  private async claim(): Promise<void> {
    const { queue, places, log } = this.parts;
    this.claimAgain = false;
    const free = places - this.active.size;
    if (!this.accepting || free <= 0) return;
    try {
      for (const run of await queue.claim(free)) this.begin(run);
    } catch (err) {
      log.debug({ err }, "Could not take runs from the queue");
    }
  }

  private begin(run: ClaimedRun): void {
    const controller = new AbortController();
    const done = this.complete(run, controller.signal)
      .catch((err: unknown) => this.parts.log.error({ err, run_id: run.id }, "Could not end a run"))
      .finally(() => {
        this.active.delete(run.id);
        this.wake();
      });
    this.active.set(run.id, { controller, done });
  }

  private async complete(run: ClaimedRun, signal: AbortSignal): Promise<void> {
    let ending: Ending;
    try {
      ending = await this.parts.execute(run, signal);
    } catch (error) {
      // The fault is Portico's or its database's, and not the script's.
      ending = { status: "interrupted", error: { message: messageOf(error) } };
    }
    if (ending.status === "cancelled" && this.outOfTime) {
      ending = { ...ending, status: "interrupted", error: { message: REPLICA_DIED } };
    }
    const ended = await this.store(run, ending, signal);
    if (ended) await this.parts.onEnded(ended, ending.error?.message);
  }

  /** A result outlasts a database that is down for a while. */
  private async store(
    run: ClaimedRun,
    ending: Ending,
    signal: AbortSignal,
  ): Promise<EndedRun | undefined> {
    for (;;) {
      try {
        return await this.parts.queue.end(run.id, ending);
      } catch (error) {
        if (signal.aborted) throw error;
        await sleep(STORE_RETRY_MS);
      }
    }
  }
}
