import os from "node:os";
import { messageOf } from "@/lib/kernel/base/errors";
import { Child } from "./child";
import { type ExecutorLog, failure, type Job, type JobOutcome, type Lane, MIB } from "./job";
import { Places } from "./places";
import { ChildPool } from "./pool";
import { MAX_JOB_ID } from "./protocol";
import { RunningJob } from "./running-job";

export const DEFAULT_MAX_HANDLERS = 32;

const DRAFT_PLACES = 32;
const WATCH_INTERVAL_MS = 25;
const MAX_LIVE_STALL_MS = 5_000;
const DEFAULT_IDLE_MS = 60_000;
const MAX_CHILDREN_PER_LANE = 4;
/** Room for a job at the default limit, with its garbage and its values in transit. */
const HEAP_MIB_PER_PLACE = 128;
const MIN_HEAP_MIB = 4_096;
/** Runs have no caller waiting, so they give way to requests. */
const RUN_NICENESS = 5;

interface ExecutorOptions {
  /** The bundle of a `*.child.ts` that calls `serveJobs`. */
  entry: string;
  log: ExecutorLog;
  maxHandlers?: number;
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
  private readonly places: Record<Lane, Places | undefined>;
  private readonly maxHandlers: number;
  private readonly reaper: NodeJS.Timeout;
  /** One timer serves every deadline, and only while there are jobs. */
  private watchdog: NodeJS.Timeout | undefined;
  private unsettled = 0;
  private lastId = 0;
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
      const child = this.children().find(({ jobs }) => jobs.has(running.id));
      child?.stop(running, "cancelled", "It was cancelled.");
    };
    this.lastId = (this.lastId % MAX_JOB_ID) + 1;
    this.unsettled++;
    const running = new RunningJob(this.lastId, job, (outcome) => {
      this.unsettled--;
      job.signal?.removeEventListener("abort", cancel);
      settle(outcome);
    });
    job.signal?.addEventListener("abort", cancel);
    this.dispatch(running);
  }

  private dispatch(running: RunningJob): void {
    try {
      this.poolFor(running.job).pick().start(running);
    } catch (error) {
      this.options.log.error({ err: error }, "Could not start a script");
      running.abandon(failure("killed", `It could not be started: ${messageOf(error)}`));
    }
  }

  private poolFor({ lane, program: { key, large } }: Job): ChildPool {
    if (key !== undefined && this.isolated.has(key)) return this.pool(`${lane} alone ${key}`, lane);
    return this.pool(large && lane === "live" ? "live large" : lane, lane);
  }

  private pool(name: string, lane: Lane): ChildPool {
    const known = this.pools.get(name);
    if (known) return known;
    // One core is left for the server itself.
    const spareCores = Math.min(MAX_CHILDREN_PER_LANE, os.availableParallelism() - 1);
    const size = name === lane ? Math.max(1, spareCores) : 1;
    const pool: ChildPool = new ChildPool(size, () => this.spawn(pool, lane));
    this.pools.set(name, pool);
    return pool;
  }

  private spawn(pool: ChildPool, lane: Lane): Child {
    const { entry, log, heapMib } = this.options;
    const wanted = Math.max(MIN_HEAP_MIB, this.maxHandlers * HEAP_MIB_PER_PLACE);
    const child = new Child({
      entry,
      log,
      heapMib: heapMib ?? Math.floor(Math.min(wanted, os.totalmem() / MIB / 2)),
      maxStallMs: lane === "run" ? Infinity : MAX_LIVE_STALL_MS,
      onFault: ({ key }) => {
        if (key !== undefined) this.isolated.add(key);
      },
      onStranded: (running) => this.dispatch(running),
      onGone: (gone) => pool.remove(gone),
    });
    if (lane === "run" && child.pid) {
      const niceness = os.getPriority() + RUN_NICENESS;
      os.setPriority(child.pid, Math.min(niceness, os.constants.priority.PRIORITY_LOW));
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
    this.places.live?.expire(now);
    this.places.draft?.expire(now);
    if (this.unsettled > 0 || children.some((child) => child.jobs.size > 0)) return;
    clearInterval(this.watchdog);
    this.watchdog = undefined;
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
