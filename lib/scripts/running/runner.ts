import type { Actor } from "@/lib/kernel/base/actor";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import type { Executor } from "@/lib/engine/executor/executor";
import type { HostCallControl, Job, JobOutcome, JobProgram } from "@/lib/engine/executor/job";
import type { Gate } from "@/lib/platform/gate";
import type { CallContext } from "@/lib/platform/tool";
import { wholeSource } from "../keeping/kept-recording";
import { CallRecorder } from "./call-recorder";
import { LiveHost, type ScriptHost } from "./hosts";
import { answerOutput } from "./output-calls";
import { type Linked, programOf } from "./program";
import type {
  Analysis,
  HostCall,
  Inquiry,
  News,
  ProgramContent,
  RunNotes,
  RunTask,
} from "../sandbox/contract";
import { toPlainCall } from "../sandbox/plain-request";
import type { ReferenceEntry, ScriptLanguage } from "../schemas";
import type { CallJournal, RunOutcome, RunRequest, SourceRequest } from "../types";
import type { Authority } from "../projects/authority";

const INQUIRY_TIMEOUT_MS = 20_000;

type JobLimits = Pick<
  Job,
  "lane" | "fairnessKey" | "timeoutMs" | "memoryBytes" | "maxCalls" | "signal"
> &
  Pick<RunRequest, "journal">;

/** The limits of something that a person tries out. */
export function draftLimits(actor: Actor, timeoutMs: number): JobLimits {
  return { lane: "draft", fairnessKey: actor.userId, timeoutMs };
}

/** Turns "try again" into the refusal that a REST caller expects, and passes on the rest. */
export function unlessBusy<Outcome extends { status: JobOutcome["status"] }>(
  outcome: Outcome,
): Outcome {
  if (outcome.status !== "busy" && outcome.status !== "killed") return outcome;
  const message = "Too many drafts and tests are running. Try again in a moment.";
  throw new PorticoError("unavailable", message, { retryAfterSeconds: 1 });
}

function answer(
  call: HostCall,
  host: ScriptHost,
  recorder: CallRecorder,
  control: HostCallControl,
  journal: CallJournal | undefined,
): Data | Promise<Data> {
  if (call.name === "tool") {
    const [tool, args] = call.args;
    return recorder.record(tool, args, control.signal, () =>
      journal
        ? journal.answer({ tool, args }, control, async (step) =>
            host.callTool(tool, args, control, step),
          )
        : host.callTool(tool, args, control),
    );
  }
  if (call.name === "export" || call.name === "publish_data") {
    return answerOutput(call, host, recorder, control, journal);
  }
  if (host.testing) return host.testing(call, control);
  throw new PorticoError("forbidden", `testing.${call.name} works only in a test.`);
}

/** The one way that script code runs: for requests, tools, runs, drafts and tests. */
export class Runner {
  constructor(
    private readonly executor: Executor,
    private readonly gate: Gate,
    private readonly authority: Pick<Authority, "requireStateForRun" | "used">,
  ) {}

  run(request: RunRequest): Promise<RunOutcome> {
    const { version, sessionId, readOnly, args, kwargs } = request;
    const { actor, scriptId } = version;
    const auditOnly = request.withoutValues ? wholeSource(version) : undefined;
    const program = { version: version.number, functions: version.functions };
    const checkState = request.journal && (() => this.authority.requireStateForRun(version));
    const noteUse: CallContext["noteUse"] = (kind, name) =>
      this.authority.used.note(version, kind, name);
    const context = {
      actor,
      scriptId,
      program,
      sessionId,
      readOnly,
      auditOnly,
      checkState,
      noteUse,
    };
    const run = { ...request.run, runId: request.run?.runId ?? sessionId };
    const task = {
      task: "call",
      function: request.function,
      args,
      request: request.request,
      kwargs,
      run,
      past: request.journal?.past,
    } as const;
    return this.execute(
      version.program,
      task,
      request,
      new LiveHost(this.gate, context, request.outputs, request.beforeCall),
    );
  }

  runSource(request: SourceRequest): Promise<RunOutcome> {
    const { actor, language, source, sessionId, readOnly, signal } = request;
    const content = programOf({ name: "script", language, source, libraries: [] });
    const limits = { ...draftLimits(actor, request.timeoutMs), signal };
    const host = new LiveHost(this.gate, { actor, sessionId, readOnly });
    return this.execute({ content }, { task: "evaluate", run: { runId: sessionId } }, limits, host);
  }

  async execute(
    program: JobProgram<ProgramContent>,
    task: RunTask,
    { lane, fairnessKey, timeoutMs, memoryBytes, maxCalls, signal, journal }: JobLimits,
    host: ScriptHost,
  ): Promise<RunOutcome> {
    const recorder = new CallRecorder();
    const outcome = await this.executor.run({
      program,
      input: toPlainCall(task) ?? task,
      lane,
      fairnessKey,
      timeoutMs,
      memoryBytes,
      maxCalls,
      signal,
      onNews: journal && ((news) => journal.hear(news as News)),
      onCall: (name, args, control) =>
        answer({ name, args } as HostCall, host, recorder, control, journal),
    });
    host.close?.();
    const durationMs = recorder.finish();
    const { log } = outcome;
    const notes: RunNotes | undefined = outcome.notes;
    const recording = {
      calls: recorder.calls,
      run: task.run,
      clock: notes?.clock,
      seed: notes?.seed,
    };
    if (outcome.status !== "succeeded") {
      const { status, fault: error } = outcome;
      const failure = { status, error, log, recording, durationMs };
      const byOutage = host.outage && error.message.includes(host.outage.message);
      return status === "failed" && byOutage ? { ...failure, outage: true } : failure;
    }
    const { value } = outcome;
    const result = notes?.result === undefined ? value : notes.result;
    return { status: "succeeded", value, result, log, recording, durationMs };
  }

  /** Parses in a child, where a large or hostile source holds up no request. */
  analyze(source: Omit<Linked, "libraries">, actor: Actor): Promise<Analysis> {
    return this.inquire(programOf({ ...source, libraries: [] }), { task: "analyze" }, actor);
  }

  /** The child has the table that the functions themselves are made from. */
  reference(language: ScriptLanguage, actor: Actor): Promise<ReferenceEntry[]> {
    return this.inquire({ modules: [] }, { task: "reference", language }, actor);
  }

  private async inquire<Answer>(
    content: ProgramContent,
    input: Inquiry,
    actor: Actor,
  ): Promise<Answer> {
    const job = { program: { content }, input, ...draftLimits(actor, INQUIRY_TIMEOUT_MS) };
    const outcome = unlessBusy(await this.executor.run(job));
    if (outcome.status === "succeeded") return outcome.value as Answer;
    throw new PorticoError(
      "invalid_input",
      `The source could not be read: ${outcome.fault.message}`,
    );
  }
}
