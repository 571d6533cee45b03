import { randomUUID } from "node:crypto";
import type { Data, DataRecord } from "@/lib/kernel/data/data";
import type { DataDict } from "@/lib/kernel/data/dict";
import { parseInput } from "@/lib/kernel/operations/parse-input";
import { FatalCallError, type HostCallControl, MIB } from "@/lib/engine/executor/job";
import { TOOL_BY_FUNCTION } from "@/lib/platform/declarations";
import { ENQUEUE } from "@/lib/platform/declarations/runs";
import { requireEnqueueable } from "@/lib/platform/enqueueable";
import { SCHEMA_KIT } from "@/lib/platform/schema-kit";
import { Allowance } from "../running/allowance";
import type { Compiled, Proposal } from "./checker";
import type { HookList } from "../hooks";
import type { ScriptHost, TestingCall } from "../running/hosts";
import { keptRecording, wholeSource } from "../keeping/kept-recording";
import { restoreFromSource } from "../keeping/stand-ins";
import { NotedOutputs } from "./noted-outputs";
import { Playback } from "./playback";
import { programOf } from "../running/program";
import { MAX_REPLAYED_BYTES, MAX_RUN_CALLS } from "../running/run-limits";
import type { Recordings } from "./recordings";
import { draftLimits, type Runner, unlessBusy } from "../running/runner";
import type { Finding, ScriptFunction, TestResult } from "../schemas";
import type { Handlers, Recording, RunOutcome } from "../types";

const TEST_TIMEOUT_MS = 10_000;
const ALL_TESTS_TIMEOUT_MS = 30_000;
const MAX_TEST_DATA_BYTES = 64 * MIB;
const ENQUEUE_INPUT = ENQUEUE.input(SCHEMA_KIT);
const TOO_MANY_RECORDINGS = "This test's recordings are past the limit of 256 MiB.";

export interface TestRun {
  results: TestResult[];
  /** The recordings that the tests replayed. */
  replayed: Map<string, Recording>;
}

export function testFailures(results: readonly TestResult[]): Finding[] {
  return results
    .filter(({ passed }) => !passed)
    .map(({ name, line, column, error }) => ({
      severity: "error",
      line,
      column,
      message: `${name} failed: ${error}`,
    }));
}

/** The platform as one test sees it. */
class TestHost implements ScriptHost {
  private readonly allowance = new Allowance(MAX_TEST_DATA_BYTES);
  /** Twice what a recording may hold, since its calls' names and timings count here too. */
  private readonly replayable = new Allowance(2 * MAX_REPLAYED_BYTES);
  private readonly playback = new Playback();
  private readonly calls: DataRecord[] = [];
  readonly outputs: NotedOutputs;

  constructor(
    private readonly hooks: HookList,
    private readonly handlers: Handlers | undefined,
    private readonly functions: readonly ScriptFunction[],
    private readonly readRecording: (id: string) => Promise<Recording | undefined>,
  ) {
    this.outputs = new NotedOutputs(hooks);
  }

  callTool(tool: string, args: DataDict): Data {
    this.calls.push(this.held({ tool, args }));
    // Its stand-in would otherwise let a misspelt function pass every test.
    if (tool === ENQUEUE.name) {
      const input = parseInput(ENQUEUE_INPUT, args);
      requireEnqueueable(this.functions, input.function, input.args ?? {});
    }
    return this.playback.answer(tool, args);
  }

  testing(call: TestingCall, control: HostCallControl): Data | Promise<Data> {
    if (call.name === "replay") return this.replay(...call.args, control);
    if (call.name === "answered") return this.checkAnswer(...call.args, control);
    if (call.name === "outputs") return { exports: this.outputs.noted, calls: this.calls };
    if (call.name === "response") return this.hooks.whyNotResponse(...call.args) ?? null;
    const [name, result, error] = call.args;
    const tool = TOOL_BY_FUNCTION.get(name) ?? TOOL_BY_FUNCTION.get(`platform.${name}`) ?? name;
    this.playback.addStub(tool, this.held(result), this.held(error));
    return null;
  }

  storedOutput(name: string): Data | undefined {
    return this.playback.storedOutput(name);
  }

  private held<Value extends Data>(value: Value): Value {
    if (this.allowance.take(value)) return value;
    throw new FatalCallError("This test's stubs and calls are past the limit of 64 MiB.");
  }

  private async checkAnswer(
    name: string,
    request: Data,
    value: Data,
    control: HostCallControl,
  ): Promise<null> {
    // The test did not make this call, so it does not count against the test's limit.
    control.maxCalls += 1;
    const problem = await this.handlers?.whyNotAnswer(name, request, value);
    if (problem) throw new FatalCallError(problem);
    return null;
  }

  private async replay(id: string, control: HostCallControl): Promise<Data> {
    const recording = await this.readRecording(id);
    if (!recording) {
      throw new FatalCallError(
        `This script has no recording ${JSON.stringify(id)} that you made or that a saved test names. Run a draft, and use its run_id.`,
      );
    }
    if (!this.replayable.take(recording.calls)) throw new FatalCallError(TOO_MANY_RECORDINGS);
    // A long run's test makes as many calls as the run did.
    control.maxCalls = Math.min(control.maxCalls + recording.calls.length, 2 * MAX_RUN_CALLS);
    return this.playback.addRecorded(recording) as DataRecord;
  }
}

function resultOf(test: ScriptFunction, file: string, outcome: RunOutcome): TestResult {
  const error = outcome.status === "succeeded" ? undefined : outcome.error;
  const frame = error?.frames.findLast((each) => each.file === file);
  return {
    name: test.name,
    passed: !error,
    error: error?.message ?? null,
    line: frame?.line ?? test.line,
    column: frame?.column ?? 1,
    traceback: error?.traceback ?? null,
    log: outcome.log,
    duration_ms: outcome.durationMs,
  };
}

/** Runs a source's `test_*` functions, each from fresh module state and with no live platform. */
export class Tester {
  constructor(
    private readonly runner: Runner,
    private readonly recordings: Recordings,
    private readonly hooks: HookList,
  ) {}

  async run(proposal: Proposal, source: Compiled, only?: string): Promise<TestRun> {
    const { actor, scriptId, recordings } = proposal;
    const handlers = await this.handlersOf(proposal);
    const run: TestRun = { results: [], replayed: new Map() };
    const text = wholeSource(source);
    const readRecording = async (id: string): Promise<Recording | undefined> => {
      // One that comes with the source may be from release 0.1.0, and hold credentials.
      const given = recordings?.get(id);
      const recording = given
        ? keptRecording(given, text)
        : scriptId && (await this.recordings.read(actor, scriptId, id));
      if (!recording) return undefined;
      run.replayed.set(id, recording);
      return restoreFromSource(recording, text);
    };
    // A test that was made from a failure has stand-ins in its request too.
    const content = restoreFromSource(programOf(source), text);
    // With a key, the child compiles the source once for all of its tests.
    const program = { key: `test ${randomUUID()}`, content };
    const deadline = Date.now() + ALL_TESTS_TIMEOUT_MS;
    const tests = source.outline.functions.filter(({ name }) =>
      only ? name === only : name.startsWith("test_"),
    );
    for (const test of tests) {
      const timeoutMs = Math.min(TEST_TIMEOUT_MS, Math.max(0, deadline - Date.now()));
      const task = {
        task: "test",
        function: test.name,
        watched: handlers?.withResponseSchema,
      } as const;
      const host = new TestHost(this.hooks, handlers, source.outline.functions, readRecording);
      const outcome = await this.runner.execute(program, task, draftLimits(actor, timeoutMs), host);
      run.results.push(resultOf(test, source.name, unlessBusy(outcome)));
      // The rest would likely hang too, and the save is refused already.
      if (outcome.status === "timeout") break;
    }
    return run;
  }

  private async handlersOf({ scriptId, handlers }: Proposal): Promise<Handlers | undefined> {
    if (handlers !== undefined) return handlers ?? undefined;
    return scriptId ? this.hooks.handlers(scriptId) : undefined;
  }
}
