import path from "node:path";
import { PorticoError } from "@/lib/kernel/base/errors";
import { childEntry } from "@/lib/kernel/base/paths";
import type { Data, DataRecord } from "@/lib/kernel/data/data";
import { Executor } from "@/lib/engine/executor/executor";
import {
  type Fault,
  type JobOutcome,
  type Lane,
  MIB,
  type JobProgram,
} from "@/lib/engine/executor/job";
import type { RequestContext } from "@/lib/triggers/mcp/core/entries";
import type { Logger } from "@/lib/kernel/telemetry/logger";
import { toAbortSignal } from "@/lib/kernel/base/stop-signal";
import { type Access, type AccessOptions, callerAccess, operatorAccess } from "./host/access";
import { answerCall } from "./host/answer-call";
import { finishWrites } from "./host/finish-writes";
import type { Asker, TransportName } from "./host/host-call";
import type { EarlyResult, FileNotes, FileProgram, FileTask } from "./sandbox/contract";

const SCAN_TIMEOUT_MS = 10_000;
const CALLER_TIMEOUT_MS = 30_000;
const OPERATOR_MEMORY_BYTES = 256 * MIB;

interface RunnerOptions extends AccessOptions {
  libraryFolders: readonly string[];
  timeoutSeconds: number;
  transport: TransportName;
  log: Logger;
}

/** One version of a file, ready to run. */
export type FileCode = JobProgram<FileProgram>;

/** How a script ended well: what it returned, if anything, and what it printed. */
export interface Answered {
  result: Exclude<EarlyResult, { kind: "error" }> | { kind: "value"; value: Data };
  printed: string;
}

/** Runs tool files and callers' code, each with its own access. */
export class FileRunner {
  private readonly executor: Executor;
  private readonly operator: Access;
  private readonly caller: Access;
  private versions = 0;

  constructor(private readonly options: RunnerOptions) {
    this.executor = new Executor({ entry: childEntry("tool-file"), log: options.log });
    this.operator = operatorAccess(options);
    this.caller = callerAccess(options);
  }

  /** It imports from its own folder, then from `root` and the library folders. */
  prepare(file: string, source: string, root = path.dirname(file)): FileCode {
    const searchPath = [...new Set([path.dirname(file), root, ...this.options.libraryFolders])];
    const withheld = [...this.operator.withheld];
    return { key: `${++this.versions}`, content: { file, source, searchPath, withheld } };
  }

  /** Starts the child that `inspect` uses. Should that fail, `inspect` is what reports it. */
  async prepareToInspect(): Promise<void> {
    await this.executor.ready("run").catch(() => {});
  }

  /** Checks or evaluates a file as it loads. It throws an `Error` that has the file and line. */
  async inspect(code: FileCode, task: FileTask & { task: "check" | "scan" }): Promise<Data> {
    // This lane has no limit on places, and a file that never ends there slows no call.
    const outcome = await this.run(code, task, this.operator, "run", SCAN_TIMEOUT_MS);
    const { file } = code.content;
    if (outcome.log) this.options.log.info({ file }, outcome.log.trimEnd());
    if (outcome.status === "succeeded") return outcome.value;
    if ((outcome.notes as FileNotes | undefined)?.result) {
      throw new Error(
        `${file}: it answers while it loads, as a tool with a .toml file does, and has none`,
      );
    }
    const { message, frames } = outcome.fault;
    const at = frames.findLast((frame) => !frame.file.startsWith("<"));
    if (at) throw new Error(`${at.file}:${at.line}:${at.column}: ${message}`);
    throw new Error(message.includes(file) ? message : `${file}: ${message}`);
  }

  /** A failure's traceback goes to the log, and its message to the caller. */
  async call(code: FileCode, task: FileTask, request?: Asker): Promise<Answered> {
    const timeoutMs = this.options.timeoutSeconds * 1000;
    const outcome = await this.run(code, task, this.operator, "live", timeoutMs, request);
    const { file } = code.content;
    if (outcome.log) this.options.log.info({ file }, outcome.log.trimEnd());
    return answerOf(outcome, ({ message, traceback }) => {
      this.options.log.error({ file }, traceback);
      return message;
    });
  }

  /** Calls a function that a decorator registered. What it prints is no part of its answer. */
  async callFunction(
    code: FileCode,
    name: string,
    params: DataRecord,
    request?: Asker,
  ): Promise<Answered> {
    return { ...(await this.call(code, { task: "function", name, params }, request)), printed: "" };
  }

  /** The code is the caller's own, and so is its traceback. */
  async execute(source: string, request: RequestContext): Promise<Answered> {
    const withheld = [...this.caller.withheld];
    const content = {
      file: "script.py",
      source,
      searchPath: this.options.libraryFolders,
      withheld,
    };
    const task: FileTask = { task: "script", params: {} };
    const outcome = await this.run(
      { content },
      task,
      this.caller,
      "draft",
      CALLER_TIMEOUT_MS,
      // What a proxy or the middleware adds to a request is not the caller's to read.
      { ...request, httpRequest: undefined },
    );
    return answerOf(outcome, ({ traceback }) => outcome.log + traceback);
  }

  close(): Promise<void> {
    return this.executor.close();
  }

  private async run(
    program: FileCode,
    input: FileTask,
    access: Access,
    lane: Lane,
    timeoutMs: number,
    request?: Asker,
  ): Promise<JobOutcome> {
    const outcome = await this.executor.run({
      program,
      input,
      lane,
      timeoutMs,
      fairnessKey: program.content.file,
      memoryBytes: access === this.operator ? OPERATOR_MEMORY_BYTES : undefined,
      signal: request?.signal,
      onCall: (name, args, { signal }) =>
        answerCall(name, args, {
          access,
          signal: toAbortSignal(signal),
          request,
          transport: this.options.transport,
        }),
    });
    return finishWrites(outcome, access);
  }
}

function answerOf(outcome: JobOutcome, explain: (fault: Fault) => string): Answered {
  const printed = outcome.log.replace(/\n$/, "");
  const result = (outcome.notes as FileNotes | undefined)?.result;
  if (result?.kind === "error") throw new PorticoError("invalid_input", result.value);
  if (result) return { result, printed };
  if (outcome.status === "succeeded")
    return { result: { kind: "value", value: outcome.value }, printed };
  throw new PorticoError("internal", explain(outcome.fault));
}
