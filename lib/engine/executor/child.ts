/**
 * The server's side of one child process: it starts jobs there, answers their calls, and ends them.
 *
 * Many jobs share the process, so killing it is the last resort. A job is ended in stages:
 *
 * 1. The language checks the job's time and memory as it runs. Nearly every job ends there.
 * 2. At the deadline, or on a cancellation, the server sends "stop". The child replies with the
 *    job's log and traceback. The caller waits half a second for that reply, and no longer.
 * 3. A child that one operation has hung cannot reply. Its pulse names the job that has the thread,
 *    which is called a stall. New jobs then go to another child, and so do the jobs here that have
 *    made no platform call, since starting those again repeats nothing.
 * 4. If the stall goes on, the process is killed. The culprit is told that it timed out. The other
 *    jobs end as "killed" and are never run again, because they may have written something.
 */
import { type ChildProcess, spawn } from "node:child_process";
import type { Duplex } from "node:stream";
import { LRUCache } from "lru-cache";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { decodeData, encodeData } from "@/lib/kernel/data/encoding";
import { Channel } from "./channel";
import {
  DEFAULT_MEMORY_BYTES,
  type ExecutorLog,
  failure,
  FatalCallError,
  type JobFailure,
  type JobSuccess,
  MIB,
  type JobProgram,
} from "./job";
import { JobTable } from "./job-table";
import { CHANNEL_FD, NO_JOB, type ToChild, type ToParent } from "./protocol";
import { type Beat, PulseReader } from "./pulse";
import type { RunningJob } from "./running-job";
import type { Walls } from "./walls";

/** How long a stopped job's caller waits for its log and traceback. */
const STOP_REPORT_MS = 500;
/** A slice that has lasted this long is a stall. */
const STALL_MS = 100;
/** How much each look at the pulse counts in a child's CPU use, against all those before it. */
const SAMPLE_SHARE = 0.15;
/** The CPU use at which a child is busy: with small jobs, and with several that compute. */
const BUSY_USE = 0.85;
const BUSY_USE_WHILE_COMPUTING = 0.5;
/** This many slices between two looks at the pulse are a stream of small jobs. */
const STREAM_SLICES = 25;
const LONG_JOB_MS = 50;
/** A job that has run for longer has too much to lose by starting again elsewhere. */
const OLDEST_SHED_MS = 2_000;
/** How long jobs that have yet to get a turn wait for a stall to end. */
const STALL_BEFORE_MOVING_MS = 50;
/** A program that holds the thread for this long is at fault, even if it then lets go. */
const STALL_AT_FAULT_MS = 2_000;
/** How long a job that was told to stop may go on holding the child's thread. */
const STALL_AFTER_STOP_MS = 1_000;
/** For a child that does not answer although no job has its thread. */
const SILENCE_AFTER_STOP_MS = 10_000;
/** Of source, which takes many times as much once it is compiled. */
const PROGRAM_BYTES_KEPT = 16 * MIB;
const PROGRAM_OVERHEAD_BYTES = 2_000;
const STDERR_KEPT = 4_000;
/** Call depth 1,000 takes several JavaScript frames a level. The system's stack is 8 MiB. */
const STACK_KIB = 3_900;

const BYSTANDER = "The process that was running it was lost, through no fault of this script.";

interface Stall {
  id: number;
  since: number;
}

interface ChildOptions {
  entry: string;
  walls?: Walls;
  heapMib: number;
  /** How long one job may hold the thread while others wait for it. */
  maxStallMs: number;
  log: ExecutorLog;
  /** Hears of a program whose job has stalled it, for however short a time. */
  onStall(culprit: JobProgram): void;
  /** Hears of a program that has hung or crashed it. */
  onFault(culprit: JobProgram): void;
  /** Takes over a job that was waiting behind a stall, and has done nothing yet. */
  onStranded(running: RunningJob): void;
  onGone(child: Child): void;
}

function success(value: string, rest: string): JobSuccess {
  const outcome: JobSuccess = { status: "succeeded", value, log: "" };
  return rest === "" ? outcome : Object.assign(outcome, decodeData<object>(rest));
}

/** One child process and the jobs in it. */
export class Child {
  readonly jobs = new JobTable<RunningJob>();
  /** Rejects if the process ends before it is ready. */
  readonly ready: Promise<void>;
  readonly exited: Promise<void>;
  lastStartAt = performance.now();
  isReady = false;
  /** How many of its jobs want the CPU for more than a slice. */
  computing = 0;
  /** Whether it has lately been running many jobs, and none that computes. */
  isStreaming = false;
  /** The share of the time, lately, for which a job had its thread. */
  private cpuUse = 0;
  private readonly pulse = new PulseReader();
  private beat: Beat = { slice: 0, job: NO_JOB, paused: 0 };
  private beatSince = 0;
  private readonly process: ChildProcess;
  private readonly channel: Channel<ToChild, ToParent>;
  private readonly loaded = new LRUCache<string, true>({
    maxSize: PROGRAM_BYTES_KEPT,
    dispose: (_loaded, key) => this.channel.send("forget", key),
  });
  private stall: Stall | undefined;
  private stderr = "";
  private gone = false;
  private markReady = (): void => {};

  constructor(private readonly options: ChildOptions) {
    const flags = [`--max-old-space-size=${options.heapMib}`, `--stack-size=${STACK_KIB}`];
    const nodeArgs = [...flags, options.entry];
    const { file, args } = options.walls?.around(nodeArgs) ?? {
      file: process.execPath,
      args: nodeArgs,
    };
    this.process = spawn(file, args, {
      env: {} as NodeJS.ProcessEnv,
      stdio: ["ignore", "ignore", "pipe", "pipe", this.pulse.fd],
    });
    const { stdio } = this.process;
    this.channel = new Channel(stdio[CHANNEL_FD] as Duplex, (message) => this.receive(message));
    stdio[2]?.on("data", (chunk: Buffer) => {
      if (this.stderr.length < STDERR_KEPT) this.stderr += chunk.toString();
    });
    this.process.on("error", (error) => (this.stderr += error.message));
    this.exited = new Promise((resolve) => this.process.on("close", () => resolve()));
    this.ready = new Promise((resolve, reject) => {
      this.markReady = resolve;
      void this.exited.then(() => {
        reject(new Error(`An executor process could not start: ${this.stderr}`));
        this.crashed();
        this.pulse.close();
      });
    });
    this.ready.catch(() => {});
  }

  get pid(): number | undefined {
    return this.process.pid;
  }

  /** Whether one job is holding its thread, so that a new one would have to wait. */
  get isStalled(): boolean {
    return this.stall !== undefined;
  }

  /** Whether it has no CPU to spare. */
  get isBusy(): boolean {
    return this.cpuUse > (this.computing > 1 ? BUSY_USE_WHILE_COMPUTING : BUSY_USE);
  }

  start(running: RunningJob): void {
    const { program, input, timeoutMs, memoryBytes = DEFAULT_MEMORY_BYTES } = running.job;
    running.compiles = program.key === undefined || !this.loaded.get(program.key);
    if (program.key !== undefined && running.compiles) {
      this.channel.sendWhole("load", program.key, program.content);
      const size = PROGRAM_OVERHEAD_BYTES + encodeData(program.content).length;
      this.loaded.set(program.key, true, { size: Math.min(size, PROGRAM_BYTES_KEPT) });
    }
    const { id } = running;
    if (program.key !== undefined && Array.isArray(input)) {
      const texts = input as string[];
      this.channel.sendTexts([
        "begin",
        `${id}`,
        program.key,
        `${timeoutMs}`,
        `${memoryBytes}`,
        ...texts,
      ]);
    } else {
      const start: ToChild = [
        "start",
        id,
        program.key ?? program.content,
        input,
        timeoutMs,
        memoryBytes,
      ];
      if (running.isLarge) this.channel.send(...start);
      else this.channel.sendWhole(...start);
    }
    this.jobs.set(running.id, running);
    this.lastStartAt = running.placedAt = performance.now();
  }

  stop(running: RunningJob, status: JobFailure["status"], message: string): void {
    if (running.isOver) return;
    running.beginStopping(status, message);
    this.channel.send("stop", running.id, message);
  }

  /** Enforces the deadlines, and kills the process as the last resort. */
  watch(now: number): void {
    this.takePulse(now);
    for (const running of this.jobs.values()) {
      if (running.stopping) {
        const waited = now - running.stopping.at;
        if (waited > STOP_REPORT_MS) running.abandon(running.stopping.outcome);
        if (waited > SILENCE_AFTER_STOP_MS && !this.stall) return this.kill();
      } else if (now >= running.deadline) {
        this.expire(running, now);
      }
    }
    if (this.stall) this.watchStall(this.stall, now);
  }

  /** Starts the job that has the thread again in `other`, if that repeats nothing and loses little. */
  shedTo(other: Child): void {
    const running = this.jobs.get(this.beat.job);
    if (!running?.isMovable || this.beatSince - running.startedAt > OLDEST_SHED_MS) return;
    this.release(running);
    other.start(running);
    this.computing--;
    other.computing++;
  }

  private takePulse(now: number): void {
    const beat = this.pulse.read();
    if (beat.slice !== this.beat.slice) [this.beatSince, this.stall] = [now, undefined];
    const slices = beat.slice - this.beat.slice;
    this.beat = beat;
    const active = beat.paused + (beat.job === NO_JOB ? 0 : 1);
    this.cpuUse += SAMPLE_SHARE * (Math.min(active, 1) - this.cpuUse);
    this.computing = active;
    const running = this.jobs.get(beat.job);
    const hasLongJob = beat.paused > 0 || now - (running?.placedAt ?? now) > LONG_JOB_MS;
    this.isStreaming = slices >= STREAM_SLICES && !hasLongJob;
    if (this.stall || beat.job === NO_JOB || now - this.beatSince < STALL_MS) return;
    this.stall = { id: beat.job, since: now };
    if (!running || running.compiles) return;
    running.stalled = true;
    this.options.onStall(running.job.program);
  }

  private watchStall({ id, since }: Stall, now: number): void {
    const culprit = this.jobs.get(id);
    // A job that was moved away had already been given the thread here.
    if (!culprit) return void (now - since > SILENCE_AFTER_STOP_MS && this.kill());
    if (now - since > STALL_BEFORE_MOVING_MS) this.moveStranded(culprit);
    if (now - since > STALL_AT_FAULT_MS) this.options.onFault(culprit.job.program);
    if (this.hasStalledTooLong(culprit, now)) {
      this.options.log.warn({ program: culprit.job.program.key }, "Killed a hung executor process");
      culprit.abandon(failure("timeout", "One operation ran too long without a pause."));
      this.kill(culprit);
    }
  }

  /** A job that came after the culprit and has made no host call has had no effect to repeat. */
  private moveStranded(culprit: RunningJob): void {
    for (const running of this.jobs.values()) {
      if (running === culprit || !running.isMovable || running.placedAt < culprit.placedAt)
        continue;
      this.release(running);
      this.options.onStranded(running);
    }
  }

  private release(running: RunningJob): void {
    running.moved = true;
    this.jobs.delete(running.id);
    this.channel.send("stop", running.id, "");
    // What this child still says of the job must not be taken for news of its next start.
    running.renumber();
  }

  kill(culprit?: RunningJob): void {
    if (this.gone) return;
    this.gone = true;
    this.process.kill("SIGKILL");
    this.options.onGone(this);
    if (culprit) this.options.onFault(culprit.job.program);
    for (const running of this.jobs.values()) {
      running.abandon(running.stopping?.outcome ?? failure("killed", BYSTANDER));
    }
    this.jobs.clear();
  }

  private expire(running: RunningJob, now: number): void {
    const { stall } = this;
    const starved = stall && stall.id !== running.id && now - stall.since > STOP_REPORT_MS;
    if (starved) return this.stop(running, "killed", "Another script held up its process.");
    this.stop(
      running,
      "timeout",
      `It ran past its time limit of ${running.job.timeoutMs / 1000} s.`,
    );
  }

  private hasStalledTooLong(culprit: RunningJob, now: number): boolean {
    if (culprit.stopping && now - culprit.stopping.at > STALL_AFTER_STOP_MS) return true;
    return this.jobs.size > 1 && now - (this.stall?.since ?? now) > this.options.maxStallMs;
  }

  private crashed(): void {
    if (this.gone) return;
    this.options.log.error({ stderr: this.stderr }, "An executor process ended unexpectedly");
    const outOfMemory = /out of memory|invalid (array length|size)/i.test(this.stderr);
    const [onlyJob] = this.jobs.size === 1 ? this.jobs.values() : [];
    const culprit = outOfMemory ? (this.jobs.get(this.pulse.read().job) ?? onlyJob) : undefined;
    culprit?.abandon(failure("memory", "It used all the memory of its process."));
    this.kill(culprit);
  }

  private receive(message: ToParent): void {
    if (message[0] === "ready") {
      this.isReady = true;
      return this.markReady();
    }
    const running = this.jobs.get(Number(message[1]));
    if (!running) return;
    if (message[0] === "news") return running.job.onNews?.(message[2]);
    if (message[0] === "call") return void this.answer(running, message[2], message[3]);
    this.jobs.delete(running.id);
    if (this.jobs.size === 0) [this.computing, this.stall] = [0, undefined];
    running.ended(message[0] === "end" ? message[2] : success(message[2], message[3]));
  }

  private async answer(running: RunningJob, name: string, args: Data): Promise<void> {
    if (running.isOver) return;
    try {
      if (++running.calls > running.maxCalls) {
        const limit = running.maxCalls.toLocaleString("en-US");
        throw new FatalCallError(`It made more than ${limit} platform calls.`);
      }
      if (!running.job.onCall) throw new FatalCallError(`${name} is not available here.`);
      const value = await running.job.onCall(name, args, running);
      if (!running.isOver) this.channel.send("answer", running.id, value);
    } catch (error) {
      if (!running.isOver) this.refuse(running, name, error);
    }
  }

  private refuse(running: RunningJob, name: string, error: unknown): void {
    if (error instanceof FatalCallError) return this.stop(running, "failed", error.message);
    if (error instanceof PorticoError) {
      const { message, code, sqlstate } = error;
      return this.channel.send("raise", running.id, {
        message,
        code,
        ...(sqlstate && { sqlstate }),
      });
    }
    this.options.log.error({ err: error }, `A script's call to ${name} failed unexpectedly`);
    const message = `${name} failed: the server's log has the cause.`;
    this.channel.send("raise", running.id, { message, code: "internal" });
  }
}
