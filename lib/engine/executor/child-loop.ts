/**
 * The inside of a child process: it takes jobs from the server and interleaves them on one thread.
 *
 * A job runs until it ends, calls its host, or has used a slice of a few milliseconds. A job that
 * has used a slice goes to the back of a line, and one job from that line runs in each turn of the
 * event loop. New jobs and answers to calls never join the line: they run as they arrive. So a short
 * request waits for one slice at each of its steps, however many long ones are under way.
 *
 * Nothing here can interrupt a job that does not pause. That is for the server to notice, from the
 * pulse, and to deal with (child.ts).
 */
import net from "node:net";
import { messageOf } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { encodeData } from "@/lib/kernel/data/encoding";
import { isLarge } from "@/lib/kernel/data/pieces";
import { restAfter } from "@/lib/kernel/data/slices";
import { tuneV8 } from "@/lib/kernel/base/tune-v8";
import { CappedLog } from "./capped-log";
import { Channel } from "./channel";
import { type CallError, type Fault, failure, type JobOutcome, type JobSuccess } from "./job";
import { JobTable } from "./job-table";
import { CHANNEL_FD, NO_JOB, type ToChild, type ToParent } from "./protocol";
import { PulseWriter } from "./pulse";

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** The host's answer to the call that an execution is waiting on. */
export type Answer = { value: Data } | { error: CallError };

export type Step =
  | { kind: "paused" }
  | { kind: "sleeping"; ms: number }
  | { kind: "awaiting"; settled: Promise<unknown> }
  | { kind: "call"; name: string; args: Data }
  | { kind: "succeeded"; value: Data }
  | { kind: "failed" | "timeout" | "memory"; fault: Fault };

/** One job inside a child. */
export interface Execution {
  /** Runs until it ends, calls its host or has used a time slice. */
  advance(answer?: Answer): Step;
  /** Abandons it, and says where it was. */
  stop(reason: string): Fault;
  notes?(): object | undefined;
  /** Asked after each step. What it gives reaches the server ahead of the step's own message. */
  news?(isCalling: boolean): object | undefined;
}

interface JobLimits {
  timeMs: number;
  memoryBytes: number;
}

export interface JobContext {
  limits: JobLimits;
  log: CappedLog;
}

/** What a kind of child can run. Its `*.child.ts` passes one to `serveJobs`. */
interface Environment<Content, Prepared, Input> {
  /** Compiles a program. The result is shared by its jobs, so they must not change it. */
  prepare(content: Content): Prepared;
  start(program: Prepared, input: Input, context: JobContext): Execution;
}

interface ActiveJob {
  id: number;
  log: CappedLog;
  execution: Execution;
  alarm?: NodeJS.Timeout;
}

function isShortText(outcome: JobOutcome): outcome is JobSuccess & { value: string } {
  if (outcome.status !== "succeeded" || typeof outcome.value !== "string") return false;
  return !isLarge(outcome.value) && outcome.value.isWellFormed() && !isLarge(outcome.notes);
}

/** Makes this process an executor child, until its parent closes the channel. */
export function serveJobs<Content, Prepared, Input>(
  environment: Environment<Content, Prepared, Input>,
): void {
  tuneV8();
  // A terminal signals the whole process group, and the parent still has requests to finish.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => {});
  const socket = new net.Socket({ fd: CHANNEL_FD });
  socket.on("close", () => process.exit());
  new ChildLoop(environment, socket).announce();
}

class ChildLoop<Content, Prepared, Input> {
  private readonly channel: Channel<ToParent, ToChild>;
  private readonly programs = new Map<string, { content: Content; prepared?: Prepared }>();
  private readonly jobs = new JobTable<ActiveJob>();
  private readonly paused = new Set<ActiveJob>();
  private readonly pulse = new PulseWriter();
  private turnScheduled = false;
  private idleScheduled = false;
  /** Until then, paused jobs leave the thread to those that an overlong slice has held up. */
  private restUntil = 0;

  constructor(
    private readonly environment: Environment<Content, Prepared, Input>,
    socket: net.Socket,
  ) {
    this.channel = new Channel(socket, (message) => this.receive(message));
  }

  announce(): void {
    this.channel.send("ready");
    this.channel.flush();
  }

  private receive(message: ToChild): void {
    switch (message[0]) {
      case "begin":
        return this.start(Number(message[1]), message[2], message.slice(5) as Input, {
          timeMs: Number(message[3]),
          memoryBytes: Number(message[4]),
        });
      case "load":
        return void this.programs.set(message[1], { content: message[2] as Content });
      case "forget":
        return void this.programs.delete(message[1]);
      case "start":
        return this.start(message[1], message[2], message[3] as Input, {
          timeMs: message[4],
          memoryBytes: message[5],
        });
      case "answer":
        return this.advance(this.jobs.get(message[1]), { value: message[2] });
      case "raise":
        return this.advance(this.jobs.get(message[1]), { error: message[2] });
      case "stop":
        return this.stop(message[1], message[2]);
    }
  }

  private start(id: number, program: string | object, input: Input, limits: JobLimits): void {
    const log = new CappedLog();
    let job: ActiveJob | undefined;
    this.markRunning(id);
    try {
      const execution = this.environment.start(this.prepared(program), input, { limits, log });
      job = { id, log, execution };
      this.jobs.set(id, job);
    } catch (error) {
      this.channel.send("end", id, failure("failed", messageOf(error)));
    }
    if (job) this.run(job);
  }

  private prepared(program: string | object): Prepared {
    if (typeof program !== "string") return this.environment.prepare(program as Content);
    const known = this.programs.get(program);
    if (!known) throw new Error(`The program ${program} was never loaded.`);
    return (known.prepared ??= this.environment.prepare(known.content));
  }

  private advance(job: ActiveJob | undefined, answer?: Answer): void {
    if (!job || this.jobs.get(job.id) !== job) return;
    this.markRunning(job.id);
    this.run(job, answer);
  }

  private run(job: ActiveJob, answer?: Answer): void {
    try {
      this.follow(job, job.execution.advance(answer));
    } catch (error) {
      this.end(job, failure("failed", `Internal error: ${messageOf(error)}`));
    }
  }

  private follow(job: ActiveJob, step: Step): void {
    const news = job.execution.news?.(step.kind === "call");
    if (news) this.channel.sendWhole("news", job.id, news);
    switch (step.kind) {
      case "paused":
        this.paused.add(job);
        // Others' answers do not wait for the next slow job's slice.
        this.channel.flush();
        return this.scheduleTurn();
      case "sleeping":
        job.alarm = setTimeout(() => this.advance(job), Math.min(step.ms, LONGEST_TIMER_MS));
        return;
      case "awaiting":
        return void step.settled.then(() => this.advance(job));
      case "call":
        return this.channel.send("call", job.id, step.name, step.args);
      case "succeeded":
        return this.end(job, { status: step.kind, value: step.value, log: "" });
      default:
        return this.end(job, { status: step.kind, fault: step.fault, log: "" });
    }
  }

  private scheduleTurn(): void {
    if (this.turnScheduled || this.paused.size === 0) return;
    this.turnScheduled = true;
    const isAnyoneElse = this.jobs.size > this.paused.size;
    const rest = isAnyoneElse ? this.restUntil - performance.now() : 0;
    if (rest > 0) setTimeout(this.takeTurn, rest);
    else setImmediate(this.takeTurn);
  }

  private readonly takeTurn = (): void => {
    this.channel.flush();
    const [next] = this.paused;
    if (next) this.paused.delete(next);
    const startedAt = performance.now();
    this.advance(next);
    const now = performance.now();
    this.restUntil = now + restAfter(now - startedAt);
    // The messages that arrived meanwhile are read first, so that their jobs count as waiting.
    const again = (): void => {
      this.turnScheduled = false;
      this.scheduleTurn();
    };
    if (this.restUntil > now) setImmediate(again);
    else again();
  };

  private stop(id: number, reason: string): void {
    const job = this.jobs.get(id);
    // Its start or its end was still being sent in pieces.
    if (!job) return this.channel.send("end", id, failure("cancelled", reason));
    this.paused.delete(job);
    clearTimeout(job.alarm);
    this.end(job, { status: "cancelled", fault: job.execution.stop(reason), log: "" });
  }

  private end(job: ActiveJob, outcome: JobOutcome): void {
    this.jobs.delete(job.id);
    outcome.log = job.log.text;
    outcome.notes = job.execution.notes?.();
    if (!isShortText(outcome)) return this.channel.send("end", job.id, outcome);
    const { value, log, notes } = outcome;
    const rest = log === "" && !notes ? "" : encodeData({ log, notes });
    this.channel.sendTexts(["done", `${job.id}`, value, rest]);
  }

  private markRunning(id: number): void {
    this.pulse.write(id, this.paused.size);
    if (this.idleScheduled) return;
    this.idleScheduled = true;
    setImmediate(this.markIdle);
  }

  /** Once for a whole batch of jobs, since each write is a system call. */
  private readonly markIdle = (): void => {
    this.idleScheduled = false;
    this.pulse.write(NO_JOB, this.paused.size);
  };
}
