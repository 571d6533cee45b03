import { setTimeout as sleep } from "node:timers/promises";
import type { Clock } from "@/lib/kernel/base/clock";
import { messageOf } from "@/lib/kernel/base/errors";
import type { Logger } from "@/lib/kernel/telemetry/logger";
import { Alarm } from "./alarm";
import type { Claims } from "./claims";
import { type Claimant, Placement, whoMakesWay } from "./placement";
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
const FIRST_BACK_OFF_MS = 250;
const LONGEST_BACK_OFF_MS = 60_000;
/** What is due later than this is left to a later tick. */
const ALARM_HORIZON_MS = 1_500;
const SHORTEST_ALARM_MS = 5;
/** How often a replica with a free place looks for the runs that other replicas have queued. */
const LOOK_AGAIN_MS = 50;

/** The two ways in which the worker ends an attempt early. */
export interface Stops {
  /** At once, even in the middle of a write. */
  abort: AbortSignal;
  /** As soon as no write is under way. The run goes back to the queue. */
  handOver: AbortSignal;
}

interface Attempt {
  run: ClaimedRun;
  claimant: Claimant;
  /** It was asked to give its place to another run. */
  makingWay: boolean;
  abort: AbortController;
  handOver: AbortController;
  done: Promise<void>;
}

interface WorkerParts {
  queue: RunQueue;
  claims: Claims;
  clock: Clock;
  execute(run: ClaimedRun, stops: Stops): Promise<Ending>;
  onEnded(run: EndedRun, error: string | undefined): Promise<void>;
  /** How many runs this replica takes at once. */
  places: number;
  log: Logger;
}

/** Gives the fault that cut an attempt short some time to pass, and more if it keeps coming back. */
async function backOff({ stalls }: ClaimedRun, { abort, handOver }: Stops): Promise<void> {
  const delay = Math.min(FIRST_BACK_OFF_MS * 2 ** stalls, LONGEST_BACK_OFF_MS);
  await sleep(delay, undefined, { signal: AbortSignal.any([abort, handOver]) }).catch(() => {});
}

/** Takes runs from the queue and sees each through to its end. */
export class Worker {
  /** By lease, since a run can be claimed again while its last attempt is still winding up. */
  private readonly active = new Map<string, Attempt>();
  private readonly placement = new Placement();
  private readonly nextDue = new Alarm(() => void this.wakeDue().catch(() => {}));
  private readonly nextLook = new Alarm(() => this.wake());
  /** The runs that found no place at the last tick. */
  private keptWaiting = new Set<string>();
  private claiming: Promise<void> | undefined;
  private claimAgain = false;
  private accepting = false;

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
    const attempts = [...this.active.values()];
    if (attempts.length === 0) return;
    const wanted = await this.parts.queue.renew(attempts.map(({ run }) => run));
    for (const { run, abort } of attempts) if (!wanted.has(run.lease)) abort.abort();
  }

  /** Queues the waiting runs whose time has come, and looks for work. */
  async wakeDue(): Promise<void> {
    const next = await this.parts.queue.wakeDue();
    if (next) this.wakeAt(next);
    this.wake();
  }

  /** For whoever has made a run due, and cannot wait or fail for it. Many calls share one look. */
  wakeSoon(): void {
    if (this.accepting) this.nextDue.ringWithin(SHORTEST_ALARM_MS);
  }

  /** Calls `wakeDue` then, if the next tick would be too late. */
  wakeAt(time: Date): void {
    const delayMs = time.getTime() - this.parts.clock.now();
    if (!this.accepting || delayMs > ALARM_HORIZON_MS) return;
    this.nextDue.ringWithin(Math.max(delayMs, SHORTEST_ALARM_MS));
  }

  /** Frees one place for a run that has waited a whole tick behind those with more than their share. */
  async rebalance(): Promise<void> {
    const { claims, places: total } = this.parts;
    if (!this.accepting || this.active.size < Math.max(2, total - 1)) return;
    const { runs, hasSchedules: keepOne } = await claims.line(1);
    const overdue = runs.filter(({ id }) => this.keptWaiting.has(id));
    this.keptWaiting = new Set(runs.map(({ id }) => id));
    const attempts = [...this.active.values()];
    if (attempts.some(({ makingWay }) => makingWay)) return;
    const chosen = whoMakesWay(overdue, this.holders(), { total, keepOne });
    const attempt = attempts.find(({ claimant }) => claimant === chosen);
    if (!attempt) return;
    attempt.makingWay = true;
    attempt.handOver.abort();
  }

  /** Queues the runs of replicas that have died. `all` is for a server that has no other replica. */
  async recover(all: boolean): Promise<void> {
    for (const run of await this.parts.queue.endAbandoned(all)) {
      await this.parts.onEnded(run, REPLICA_DIED);
    }
  }

  abort(id: string): void {
    for (const { run, abort } of this.active.values()) if (run.id === id) abort.abort();
  }

  stopAccepting(): void {
    this.accepting = false;
    this.nextDue.clear();
    this.nextLook.clear();
  }

  /** Gives every run back to the queue. A write that is under way gets a while to finish. */
  async stop(): Promise<void> {
    this.stopAccepting();
    await this.claiming;
    for (const { handOver } of this.active.values()) handOver.abort();
    const timer = setTimeout(() => {
      for (const { abort } of this.active.values()) abort.abort();
    }, SHUTDOWN_GRACE_MS);
    await Promise.all(Array.from(this.active.values(), (run) => run.done));
    clearTimeout(timer);
  }

  /** Oldest first. */
  private holders(): Claimant[] {
    return Array.from(this.active.values(), ({ claimant }) => claimant);
  }

  private async claim(): Promise<void> {
    const { claims, places: total, log } = this.parts;
    this.claimAgain = false;
    if (!this.accepting || this.active.size >= total) return;
    try {
      const line = await claims.line(total);
      if (!this.accepting) return;
      const places = { total, keepOne: line.hasSchedules };
      const chosen = this.placement.choose(line.runs, this.holders(), places);
      for await (const run of claims.take(chosen)) {
        this.begin(run, chosen.find(({ id }) => id === run.id) as Claimant);
      }
      if (line.hasOtherReplicas && this.accepting) this.nextLook.ringWithin(LOOK_AGAIN_MS);
    } catch (err) {
      log.debug({ err }, "Could not take runs from the queue");
    }
  }

  private begin(run: ClaimedRun, claimant: Claimant): void {
    const [abort, handOver] = [new AbortController(), new AbortController()];
    const done = this.complete(run, { abort: abort.signal, handOver: handOver.signal })
      .catch((err: unknown) => this.parts.log.error({ err, run_id: run.id }, "Could not end a run"))
      .finally(() => {
        this.active.delete(run.lease);
        this.wake();
      });
    this.active.set(run.lease, { run, claimant, makingWay: false, abort, handOver, done });
  }

  private async complete(run: ClaimedRun, stops: Stops): Promise<void> {
    let ending: Ending;
    try {
      ending = await this.parts.execute(run, stops);
    } catch (error) {
      // The fault is Portico's or its database's, and not the script's.
      ending = { status: "queued", error: { message: messageOf(error) } };
    }
    if (ending.status === "queued" && ending.error) await backOff(run, stops);
    // It will compute again what it had computed, and must not time out for having made way.
    if (ending.status === "queued" && this.active.get(run.lease)?.makingWay) ending.usedMs = 0;
    const ended = await this.store(run, ending, stops.abort);
    if (ended) await this.parts.onEnded(ended, ending.error?.message);
    // It may be due before the next tick, or have been woken while it was parking.
    if (ending.status === "waiting" || ended?.retried) this.wakeSoon();
  }

  /** A result outlasts a database that is down for a while. */
  private async store(
    run: ClaimedRun,
    ending: Ending,
    signal: AbortSignal,
  ): Promise<EndedRun | undefined> {
    for (;;) {
      try {
        return await this.parts.queue.end(run, ending);
      } catch (error) {
        if (signal.aborted) throw error;
        await sleep(STORE_RETRY_MS);
      }
    }
  }
}
