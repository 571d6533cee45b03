/**
 * Runs scripts outside the server's process, so that no script can hang or crash the server.
 *
 * They run in child processes and not in threads, because a thread that runs out of memory can
 * abort its whole process. Starting a process takes a hundred times as long as a small request, so
 * a child lives on, and interleaves many jobs. A job is one call of a script.
 *
 * A job first needs one of its lane's places (places.ts), which limit how many run at once. It is
 * then given to a pool (pool.ts), which picks a child (child.ts). Jobs in one child can delay each
 * other, so each kind that would is kept in a pool of its own:
 *
 * - Each lane: live requests, drafts and background runs.
 * - Live jobs that are known to hold the thread: those with a large program or a large input, and
 *   those whose program has lately stalled a child.
 * - Each program that has hung or crashed a child, alone.
 *
 * One timer, the watchdog, serves every deadline and looks at every child's pulse (pulse.ts).
 */
import os from "node:os";
import { messageOf } from "@/lib/kernel/base/errors";
import { isLarge } from "@/lib/kernel/data/pieces";
import { Child } from "./child";
import { type ExecutorLog, failure, type Job, type JobOutcome, type Lane, MIB } from "./job";
import { Places } from "./places";
import { ChildPool } from "./pool";
import { RunningJob } from "./running-job";
import { Undertaker } from "./undertaker";
import type { Walls } from "./walls";

export const DEFAULT_MAX_HANDLERS = 32;

const DRAFT_PLACES = 32;
const WATCH_INTERVAL_MS = 25;
const MAX_LIVE_STALL_MS = 5_000;
const DEFAULT_IDLE_MS = 60_000;
/** In values. Collecting and measuring this many would be felt by the other jobs of a child. */
const LARGE_INPUT = 100_000;
/** A program that stalled a child is kept aside until this many of its jobs in a row have not. */
const JOBS_TO_BE_FORGIVEN = 20;
/** Room for a job at the default limit, with its garbage and its values in transit. */
const HEAP_MIB_PER_PLACE = 128;
const MIN_HEAP_MIB = 4_096;
/** Runs have no caller waiting, so they give way to requests. */
const RUN_NICENESS = 5;

interface ExecutorOptions {
  /** The bundle of a `*.child.ts` that calls `serveJobs`. */
  entry: string;
  log: ExecutorLog;
  /** Without them, a child may do whatever the server's user may. */
  walls?: Walls;
  maxHandlers?: number;
  /** The most children that a pool grows to. Default: one for each core. */
  poolSize?: number;
  /** A child is ended after this long with no job, unless it is the last live one. */
  idleMs?: number;
  heapMib?: number;
}

type Settle = (outcome: JobOutcome) => void;

/** Runs jobs in child processes, within their limits. Children start on first use. */
export class Executor {
  private readonly pools = new Map<string, ChildPool>();
  /** The programs that have hung or crashed a child. Each has had a pool of its own since. */
  private readonly isolated = new Set<string>();
  /** The programs that have stalled a child, with the jobs that each has yet to run without. */
  private readonly stallers = new Map<string, number>();
  private readonly undertaker = new Undertaker();
  private readonly places: Record<Lane, Places | undefined>;
  private readonly maxHandlers: number;
  private readonly reaper: NodeJS.Timeout;
  /** It runs only while there are jobs. */
  private watchdog: NodeJS.Timeout | undefined;
  private unsettled = 0;
  private closed = false;

  constructor(private readonly options: ExecutorOptions) {
    this.maxHandlers = options.maxHandlers ?? DEFAULT_MAX_HANDLERS;
    // The queue of runs has a limit of its own.
    this.places = {
      live: new Places(this.maxHandlers),
      draft: new Places(DRAFT_PLACES),
      run: undefined,
    };
    const idleMs = options.idleMs ?? DEFAULT_IDLE_MS;
    this.reaper = setInterval(() => this.endIdleChildren(idleMs), idleMs / 2).unref();
  }

  /** Never rejects. */
  run(job: Job): Promise<JobOutcome> {
    return new Promise((resolve) => {
      const places = this.places[job.lane];
      const key = job.fairnessKey ?? "";
      this.watchdog ??= setInterval(() => this.watch(), WATCH_INTERVAL_MS);
      if (!places) return this.start(job, resolve);
      places.request(key, (admitted) => {
        if (!admitted) return resolve(failure("busy", "Too many scripts are running at once."));
        this.start(job, (outcome) => {
          resolve(outcome);
          places.release(key);
        });
      });
    });
  }

  /** Starts a child for the lane if it has none, and rejects if it cannot start. */
  ready(lane: Lane = "live"): Promise<void> {
    if (this.closed) return Promise.reject(new Error("The executor has stopped."));
    return this.pool(lane, lane).pick().ready;
  }

  async close(): Promise<void> {
    this.closed = true;
    clearInterval(this.reaper);
    const children = this.children();
    for (const child of children) child.kill();
    await Promise.all(children.map((child) => child.exited));
  }

  private start(job: Job, settle: Settle): void {
    if (this.closed) return settle(failure("killed", "The server is stopping."));
    if (job.signal?.aborted) return settle(failure("cancelled", "It was cancelled."));
    const cancel = (): void => {
      const child = this.children().find(({ jobs }) => jobs.get(running.id));
      child?.stop(running, "cancelled", "It was cancelled.");
    };
    this.unsettled++;
    const running = new RunningJob(job, (outcome) => {
      this.unsettled--;
      if (this.stallers.size > 0 && !running.stalled) this.forgive(job.program.key);
      job.signal?.removeEventListener("abort", cancel);
      settle(outcome);
    });
    job.signal?.addEventListener("abort", cancel);
    this.dispatch(running);
  }

  private dispatch(running: RunningJob): void {
    try {
      this.poolFor(running).pick().start(running);
    } catch (error) {
      this.options.log.error({ err: error }, "Could not start a script");
      running.abandon(failure("killed", `It could not be started: ${messageOf(error)}`));
    }
  }

  private forgive(key = ""): void {
    const left = this.stallers.get(key) ?? 0;
    if (left > 1) this.stallers.set(key, left - 1);
    else this.stallers.delete(key);
  }

  private poolFor(running: RunningJob): ChildPool {
    const { lane, input, program } = running.job;
    const { key = "", large } = program;
    if (this.isolated.has(key)) return this.pool(`${lane} alone ${key}`, lane, 1);
    const isAside =
      lane === "live" &&
      (large || this.stallers.has(key) || (running.isLarge && isLarge(input, LARGE_INPUT)));
    return this.pool(isAside ? "live aside" : lane, lane);
  }

  private pool(name: string, lane: Lane, limit = this.options.poolSize): ChildPool {
    const known = this.pools.get(name);
    if (known) return known;
    const size = limit ?? os.availableParallelism();
    const pool: ChildPool = new ChildPool(size, () => this.spawn(pool, lane));
    this.pools.set(name, pool);
    return pool;
  }

  private spawn(pool: ChildPool, lane: Lane): Child {
    const { entry, log, walls, heapMib } = this.options;
    const wanted = Math.max(MIN_HEAP_MIB, this.maxHandlers * HEAP_MIB_PER_PLACE);
    const child = new Child({
      entry,
      log,
      walls,
      heapMib: heapMib ?? Math.floor(Math.min(wanted, os.totalmem() / MIB / 2)),
      maxStallMs: lane === "run" ? Infinity : MAX_LIVE_STALL_MS,
      onStall: ({ key }) => {
        if (key !== undefined && lane === "live") this.stallers.set(key, JOBS_TO_BE_FORGIVEN);
      },
      onFault: ({ key }) => {
        if (key !== undefined) this.isolated.add(key);
      },
      onStranded: (running) => this.dispatch(running),
      onGone: (gone) => pool.remove(gone),
    });
    const { pid } = child;
    if (pid === undefined) return child;
    this.undertaker.watch(pid);
    void child.exited.then(() => this.undertaker.forget(pid));
    if (lane === "run") {
      const niceness = os.getPriority() + RUN_NICENESS;
      os.setPriority(pid, Math.min(niceness, os.constants.priority.PRIORITY_LOW));
    }
    return child;
  }

  private children(): Child[] {
    return [...this.pools.values()].flatMap((pool) => pool.children);
  }

  private watch(): void {
    const now = performance.now();
    const children = this.children();
    for (const child of children) child.watch(now);
    for (const pool of this.pools.values()) this.balance(pool);
    this.places.live?.expire(now);
    this.places.draft?.expire(now);
    if (this.unsettled > 0 || children.some((child) => child.jobs.size > 0)) return;
    clearInterval(this.watchdog);
    this.watchdog = undefined;
  }

  private balance(pool: ChildPool): void {
    try {
      pool.balance();
    } catch (error) {
      this.options.log.error({ err: error }, "Could not start another executor process");
    }
  }

  private endIdleChildren(idleMs: number): void {
    const now = performance.now();
    for (const [name, pool] of this.pools) {
      for (const child of pool.children.slice(name === "live" ? 1 : 0)) {
        if (child.jobs.size === 0 && now - child.lastStartAt > idleMs) child.kill();
      }
    }
  }
}
