import { randomUUID } from "node:crypto";
import type { Actor } from "@/lib/kernel/base/actor";
import { invalidField, PorticoError } from "@/lib/kernel/base/errors";
import type { Gate } from "@/lib/platform/gate";
import { KvOverlay } from "@/lib/platform/kv/kv-overlay";
import { ENDPOINT_SOURCE, RUN_SOURCE } from "../activity/schemas";
import type { HookList } from "../hooks";
import { keptRecording, wholeSource } from "../keeping/kept-recording";
import { restoreFromSource } from "../keeping/stand-ins";
import { LiveHost, type ScriptHost } from "../running/hosts";
import { MAX_RUN_CALLS, RUN_MEMORY_BYTES } from "../running/run-limits";
import type { CallTask } from "../sandbox/contract";
import type { ReplayedRun, ScriptLanguage } from "../schemas";
import type { ScriptStore } from "../store";
import type { GeneratedTest, KeptCall, Recording, RunOutcome, Script } from "../types";
import { type Checker, proposalFor, refuseErrors } from "./checker";
import { describeDraft, type Drafts, notStarted } from "./drafts";
import { LiveReads } from "./live-reads";
import { NotedOutputs } from "./noted-outputs";
import { Playback } from "./playback";
import type { Recordings } from "./recordings";
import { functionNow } from "./routing";
import type { Tester } from "./tester";
import { writeTest } from "./write-test";
import type { Authority } from "../projects/authority";

const RUN_LIMITS = { timeoutMs: 120_000, memoryBytes: RUN_MEMORY_BYTES, maxCalls: MAX_RUN_CALLS };

/** Whatever is left out is taken from the current version. */
interface Fix {
  source?: string;
  language?: ScriptLanguage;
}

export interface ReplayOptions extends Fix {
  /** Reads that the recording cannot answer are made as the actor, and audited under this id. */
  liveReads?: { sessionId: string };
}

export interface TestOptions extends Fix {
  /** The recording of one of the actor's replays, in place of the call's own. */
  runId?: string;
}

interface Dependencies {
  store: ScriptStore;
  checker: Checker;
  drafts: Drafts;
  tester: Tester;
  recordings: Recordings;
  gate: Gate;
  hooks: HookList;
  authority: Authority;
}

function recordingOf({ recording, caller }: KeptCall): Recording {
  return { ...recording, run: { caller, ...recording.run } };
}

/**
 * A recorded call is answered at once, but took time that counted against the limit. The time before
 * the first call is left out, as it includes the wait for a process.
 */
function withinLimit(outcome: RunOutcome, playback: Playback, timeoutMs: number): RunOutcome {
  const { log, recording, durationMs } = outcome;
  const ownMs = durationMs - (recording.calls[0]?.started_ms ?? durationMs);
  if (outcome.status !== "succeeded" || ownMs + playback.answeredMs <= timeoutMs) return outcome;
  const message = `With the time that its recorded calls took, it is past the endpoint's limit of ${timeoutMs / 1000} s.`;
  return { ...notStarted(message), log, recording, durationMs };
}

function noTest(reason: string): PorticoError {
  return new PorticoError("conflict", `No test was made, as this source would fail it. ${reason}`);
}

/** Repeats a kept call on unsaved source, and turns it into a test. */
export class Replays {
  constructor(private readonly parts: Dependencies) {}

  async replay(actor: Actor, call: KeptCall, options: ReplayOptions): Promise<ReplayedRun> {
    const script = await this.requireReplayable(actor, call);
    const [run, recording] = await this.repeat(actor, script, call, options);
    await this.parts.recordings.add(actor, script.id, recording, run.run_id);
    return run;
  }

  /** A test that a fix fails would block its save. Without a source there is no fix to try yet. */
  async makeTest(actor: Actor, kept: KeptCall, options: TestOptions): Promise<GeneratedTest> {
    const { recordings, hooks } = this.parts;
    const script = await this.requireReplayable(actor, kept);
    const { source, language = script.version.language, runId } = options;
    const recording =
      runId === undefined ? recordingOf(kept) : await recordings.read(actor, script.id, runId);
    if (!recording) throw invalidField("run_id", "You have no such recording. Replay it again");
    const handler = functionNow(kept, await hooks.handlers(script.id));
    const call = { ...kept, function: handler, recording };
    const id = runId ?? (await recordings.add(actor, script.id, recording));
    const test = writeTest(call, id, source ?? script.version.source, language);
    if (source !== undefined || runId !== undefined) {
      await this.requirePassing(actor, script, call, { ...test, language });
    }
    return test;
  }

  private async requirePassing(
    actor: Actor,
    script: Script,
    call: KeptCall,
    { name, source, language }: GeneratedTest & Fix,
  ): Promise<void> {
    const { checker, tester } = this.parts;
    // Only a replay is held to the endpoint's limits, and only the test checks the status.
    const [{ error, unanswered }] = await this.repeat(actor, script, call, { source, language });
    if (unanswered) {
      throw noTest("It makes a call that was not recorded. Replay it with live reads first.");
    }
    if (error !== null) throw noTest(error);
    const proposal = proposalFor(actor, script, { source, language });
    const compiled = await checker.compile(proposal);
    refuseErrors(compiled.findings);
    const [result] = (await tester.run(proposal, compiled, name)).results;
    if (result?.error) throw noTest(result.error);
  }

  /** Gives the outcome, and the recording that a test of it would replay. */
  private async repeat(
    actor: Actor,
    script: Script,
    call: KeptCall,
    { liveReads, ...fix }: ReplayOptions,
  ): Promise<[ReplayedRun, Recording]> {
    const { checker, drafts, gate, hooks } = this.parts;
    const compiled = await checker.compile(proposalFor(actor, script, fix));
    const text = wholeSource(compiled);
    const restored = restoreFromSource(call, text);
    const playback = new Playback();
    const circumstances = playback.addRecorded(recordingOf(restored));
    const { args, kwargs } = restored;
    const isRequest = call.source === ENDPOINT_SOURCE;
    const isRun = call.source === RUN_SOURCE;
    const handlers = isRequest ? await hooks.handlers(script.id) : undefined;
    const name = functionNow(call, handlers);
    const task: CallTask = { task: "call", function: name, args, kwargs, ...circumstances };

    const outputs = isRun ? new NotedOutputs(hooks) : undefined;
    const draft = { allowWrites: false, kv: new KvOverlay(), ofRun: isRun };
    const checkState = (): Promise<void> => this.parts.authority.requireStateInReach(actor, script);
    const context = { actor, scriptId: script.id, draft, checkState };
    const live =
      liveReads &&
      new LiveReads(playback, new LiveHost(gate, { ...context, ...liveReads }, outputs));
    const host: ScriptHost = {
      callTool: (tool, given, control) =>
        live ? live.answer(tool, given, control) : playback.answer(tool, given),
      outputs,
      storedOutput: (output) => playback.storedOutput(output),
    };

    const limits = isRun ? RUN_LIMITS : handlers?.limits;
    let outcome = await drafts.execute(actor, compiled, task, host, limits);
    if (handlers) outcome = withinLimit(outcome, playback, handlers.limits.timeoutMs);
    const described = describeDraft(randomUUID(), compiled, outcome, outputs?.noted ?? []);
    const run = {
      ...(isRequest ? await drafts.asHandled(described, outcome, task, handlers) : described),
      unanswered: !live && playback.missed,
      skipped_writes: described.calls.filter((each) => live?.skipped.has(each.args)),
    };
    if (!live) return [run, recordingOf(call)];
    const { standIns } = call.recording;
    const recording = { ...outcome.recording, run: circumstances.run, standIns };
    return [run, keptRecording(recording, text, [args ?? null, kwargs ?? null])];
  }

  /** Replayed source can print whatever the recording answers, so replaying it is reading it. */
  private async requireReplayable(actor: Actor, call: KeptCall): Promise<Script> {
    const script = await this.parts.store.requireVisible(actor, call.scriptId);
    if (await this.parts.authority.mayReadResults(actor, script.id, call.version)) return script;
    throw new PorticoError(
      "forbidden",
      `What version ${call.version} recorded is for administrators, its author while they hold its roles, and editors whose personas reach as far.`,
    );
  }
}
