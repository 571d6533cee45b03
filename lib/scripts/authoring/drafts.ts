import { randomUUID } from "node:crypto";
import type { z } from "zod";
import type { Actor } from "@/lib/kernel/base/actor";
import { invalidField } from "@/lib/kernel/base/errors";
import type { DataRecord } from "@/lib/kernel/data/data";
import type { DataDict } from "@/lib/kernel/data/dict";
import { MAX_HOST_CALLS } from "@/lib/engine/executor/job";
import { whyNotCallable } from "@/lib/platform/enqueueable";
import { KvOverlay } from "@/lib/platform/kv/kv-overlay";
import type { Gate } from "@/lib/platform/gate";
import { callerOf } from "../running/caller";
import { type Checker, type Compiled, describeFinding, errorsIn, proposalFor } from "./checker";
import { signatureOf } from "../running/entry-points";
import type { HookList } from "../hooks";
import { LiveHost, type ScriptHost } from "../running/hosts";
import type * as inputs from "./inputs";
import { keptRecording, wholeSource } from "../keeping/kept-recording";
import { loadedVersions, pinsOf } from "./libraries";
import { NotedOutputs } from "./noted-outputs";
import { programOf } from "../running/program";
import type { Recordings } from "./recordings";
import { draftLimits, type Runner, unlessBusy } from "../running/runner";
import type { CallTask } from "../sandbox/contract";
import type { DraftRun, TraceFrame } from "../schemas";
import type { ScriptStore } from "../store";
import type { Handlers, RunOutcome, RunRequest } from "../types";
import { requestFrom, routedFunction } from "./routing";
import type { Authority } from "../projects/authority";

const DRAFT_TIMEOUT_MS = 30_000;

export function notStarted(message: string, frames: TraceFrame[] = []): RunOutcome {
  const error = { message, frames, deliberate: false, traceback: message };
  return { status: "failed", error, log: "", recording: { calls: [] }, durationMs: 0 };
}

export function describeDraft(
  runId: string,
  { libraries }: Compiled,
  outcome: RunOutcome,
  exports: DataRecord[],
): DraftRun {
  const succeeded = outcome.status === "succeeded";
  return {
    run_id: runId,
    status: succeeded ? "succeeded" : "failed",
    result: succeeded ? outcome.result : null,
    log: outcome.log,
    error: succeeded ? null : outcome.error.message,
    traceback: succeeded ? null : outcome.error.traceback,
    frames: succeeded ? [] : outcome.error.frames,
    // A replay of a long run shows its end.
    calls: outcome.recording.calls.slice(-MAX_HOST_CALLS),
    libraries: loadedVersions(pinsOf(libraries)),
    exports,
    duration_ms: outcome.durationMs,
  };
}

/** `args` are a function's keywords, as they are for `platform.enqueue`. `main` has `run.params`. */
function keywordCall(
  { outline }: Compiled,
  name: string,
  args: DataDict,
): Pick<CallTask, "function" | "kwargs"> {
  if (name === "main") return { function: name };
  const signature = outline.functions.findLast((each) => each.name === name);
  const refusal = signature && whyNotCallable(signature, args);
  if (refusal) throw invalidField("args", refusal);
  return { function: name, kwargs: args };
}

interface Dependencies {
  store: ScriptStore;
  checker: Checker;
  runner: Runner;
  recordings: Recordings;
  gate: Gate;
  hooks: HookList;
  authority: Authority;
}

/** Runs unsaved source, live and as the person drafting. */
export class Drafts {
  constructor(private readonly parts: Dependencies) {}

  async run(
    actor: Actor,
    input: z.output<typeof inputs.runDraft>,
    sessionId: string,
  ): Promise<DraftRun> {
    const { store, checker, recordings, gate, hooks } = this.parts;
    const script = await store.requireVisible(actor, input.id);
    const runId = randomUUID();
    const caller = callerOf(actor);
    const run = { runId, caller, params: input.args ?? undefined };
    const handlers = input.request ? await hooks.handlers(script.id) : undefined;
    const request = input.request && requestFrom(input.request, handlers, caller);
    const handler = request && (input.function ?? (await routedFunction(request, handlers)));
    const compiled = await checker.compile(proposalFor(actor, script, input));
    const task: CallTask = handler
      ? { task: "call", function: handler, args: [request], run }
      : { task: "call", ...keywordCall(compiled, input.function ?? "main", input.args ?? {}), run };
    const draft = {
      allowWrites: input.allow_writes ?? false,
      kv: new KvOverlay(),
      ofRun: !request,
    };
    const outputs = request ? undefined : new NotedOutputs(hooks, { actor, scriptId: script.id });
    const program = { functions: compiled.outline.functions };
    const checkState = (): Promise<void> => this.parts.authority.requireStateInReach(actor, script);
    const context = { actor, scriptId: script.id, program, sessionId, draft, checkState };
    const host = new LiveHost(gate, context, outputs);

    const outcome = await this.execute(actor, compiled, task, host);
    const kept = keptRecording(outcome.recording, wholeSource(compiled), [
      request ?? task.kwargs ?? null,
    ]);
    await recordings.add(actor, script.id, kept, runId);
    const drafted = describeDraft(runId, compiled, outcome, outputs?.noted ?? []);
    return request ? this.asHandled(drafted, outcome, task, handlers) : drafted;
  }

  /** A handler that returns what its endpoint would answer with 500, or breaks its schema, has failed. */
  async asHandled(
    draft: DraftRun,
    outcome: RunOutcome,
    task: CallTask,
    handlers: Handlers | undefined,
  ): Promise<DraftRun> {
    if (outcome.status !== "succeeded") return draft;
    const error =
      this.parts.hooks.whyNotResponse(outcome.value) ??
      (await handlers?.whyNotAnswer(task.function, task.args?.[0] ?? null, outcome.value));
    return error ? { ...draft, status: "failed", error, traceback: error } : draft;
  }

  async execute(
    actor: Actor,
    compiled: Compiled,
    task: CallTask,
    host: ScriptHost,
    ownLimits?: Partial<Pick<RunRequest, "timeoutMs" | "memoryBytes" | "maxCalls">>,
  ): Promise<RunOutcome> {
    const [error] = errorsIn(compiled.findings);
    if (error) {
      const { line, column } = error;
      const frame = { file: compiled.name, function: "<toplevel>", line, column };
      return notStarted(`The source is refused at ${describeFinding(error)}`, [frame]);
    }
    if (!compiled.outline.functions.some(({ name }) => name === task.function)) {
      const hint = task.function === "main" ? " To draft handle(req), give a request." : "";
      return notStarted(`The source does not define ${signatureOf(task.function)}.${hint}`);
    }
    const limits = { ...draftLimits(actor, DRAFT_TIMEOUT_MS), ...ownLimits };
    const program = { content: programOf(compiled) };
    return unlessBusy(await this.parts.runner.execute(program, task, limits, host));
  }
}
