import type { OutputFile, OutputFiles } from "@/lib/platform/tool";
import type { Actor } from "@/lib/kernel/base/actor";
import type { Data } from "@/lib/kernel/data/data";
import type { DataDict } from "@/lib/kernel/data/dict";
import type { Transaction } from "@/lib/kernel/db/database";
import type { Fault, HostCallControl, JobProgram } from "@/lib/engine/executor/job";
import type { StopSignal } from "@/lib/kernel/base/stop-signal";
import type { Step } from "@/lib/platform/step";
import type {
  Circumstances,
  News,
  Outline,
  Past,
  ProgramContent,
  RunInfo,
  ScriptClass,
} from "./sandbox/contract";
import type {
  Finding,
  PlatformCall,
  ReplayedRun,
  ScriptFunction,
  ScriptKind,
  ScriptLanguage,
  ScriptStatus,
} from "./schemas";
import type { Replayer, UnsavedSource } from "./authoring/replayer";
import type { ReplayOptions, TestOptions } from "./authoring/replays";
import type { ScriptCall } from "./running/calls";
import type { PlainRequest } from "./sandbox/plain-request";
import type { Authority } from "./projects/authority";

/** A library version that a version loads, under the name that its source uses. */
export type Pin = { name: string; scriptId: string; version: number };

/** One save of a script, with its pinned libraries, ready to run. */
export interface ScriptVersion {
  scriptId: string;
  name: string;
  number: number;
  language: ScriptLanguage;
  /** The script's principal, with its author and the roles that they held at the save. */
  actor: Actor;
  /** Its author was neither the script's owner nor an administrator. */
  byEditor: boolean;
  functions: readonly ScriptFunction[];
  source: string;
  outline: Outline;
  pins: readonly Pin[];
  /** The pinned versions, but for those of libraries that have since been deleted. */
  libraries: readonly ScriptVersion[];
  program: JobProgram<ProgramContent>;
}

/** Who sees and edits a project's scripts, besides their owners. */
export interface Editors {
  userIds: readonly string[];
  roles: readonly string[];
}

export interface Script {
  id: string;
  name: string;
  formerNames: readonly string[];
  project: string;
  description: string;
  status: ScriptStatus;
  kind: ScriptKind;
  ownerId: string;
  /** Those of its project. */
  editors: Editors;
  shared: boolean;
  /** The current version. */
  version: ScriptVersion;
}

/** An endpoint, a schedule or the like, which calls a function of a script. */
export interface ScriptUse {
  scriptId: string;
  /** Its trigger's kind, such as `tool`, and what messages call one, such as "MCP tool". */
  kind: string;
  noun: string;
  /** The endpoint's or tool's name, or the schedule's cron expression. */
  name: string;
  function: string;
  /** The function is given `req`, and nothing else. */
  takesRequest?: boolean;
  /** Why the function may not go from one signature to the other, if it may not. */
  whyNotChanged?(before: ScriptFunction, after: ScriptFunction): string | undefined;
  enabled: boolean;
}

/** Where a request leads: the function to call, and the `params` that its path holds. */
export interface Routing {
  function: string;
  params: DataDict;
}

/** How a script's endpoint treats requests, for the drafts, tests and replays that stand in for it. */
export interface Handlers {
  limits: { timeoutMs: number; memoryBytes: number };
  /** The functions whose answers have a schema. */
  withResponseSchema: readonly string[];
  /** Undefined when no route has the request's method and path. */
  routeOf(request: DataDict): Routing | undefined;
  /** Why a whole `req` would reach no function, for its route or that route's schemas. */
  whyRefused(request: DataDict): Promise<string | undefined>;
  /** How what a function returned breaks its route's `response_schema`, if it does. */
  whyNotAnswer(name: string, request: Data, value: Data): Promise<string | undefined>;
}

export interface ScriptRename {
  scriptId: string;
  project: string;
  from: string;
  to: string;
}

/** How a feature that builds on scripts takes part in saving, listing and deleting them. */
export interface ScriptHooks {
  /** See `Trigger.uses`. */
  uses?(scriptIds: readonly string[], db: Transaction): Promise<ScriptUse[]>;
  outputPreviews?: OutputPreviews;
  /** Undefined for a script that has no endpoint. */
  handlers?(scriptId: string): Promise<Handlers | undefined>;
  /** For a draft or test: why an endpoint could not send what `handle` returned, if it could not. */
  whyNotResponse?(value: Data): string | undefined;
  /** For a run's failure that was too long to keep: the same call, from the run's journal. */
  journaledCall?(runId: string, version: number): Promise<KeptCall>;
  /** Runs inside the transaction that renames a script, which also holds the `settings` topic. */
  renaming?(rename: ScriptRename, tx: Transaction): Promise<unknown>;
  /** Runs inside the transaction that has just added a version to an existing script. */
  saved?(scriptId: string, tx: Transaction): Promise<void>;
  /** Runs inside the transaction that deletes a script. */
  deleting?(scriptId: string, tx: Transaction): Promise<unknown>;
}

export interface RunRequest {
  version: ScriptVersion;
  function: string;
  /** Frozen for the script, as `req` is. */
  args?: readonly Data[];
  /** In place of `args`, for a function that takes `req`. The value is then a `PlainResult`. */
  request?: PlainRequest;
  kwargs?: DataDict;
  /** `live` takes one of the handlers' places. Each lane has its own child processes. */
  lane: "live" | "draft" | "run";
  /** Whose share of the handlers' places it counts against, such as `endpoint:orders`. */
  fairnessKey?: string;
  timeoutMs: number;
  /** Default 64 MiB. */
  memoryBytes?: number;
  /** Default 1,000. */
  maxCalls?: number;
  /** Ends the run, as `cancelled`. */
  signal?: StopSignal;
  /** The `session_id` of its audit rows. */
  sessionId: string;
  /** Refuses every platform call that would write. */
  readOnly?: boolean;
  /** Keeps out of its calls' audit rows every value that the script's source does not spell out. */
  withoutValues?: boolean;
  /** The script's `run` object. `runId` defaults to `sessionId`. */
  run?: RunInfo;
  /** Stores outputs. Without it, `platform.export` and `platform.publish_data` fail. */
  outputs?: Outputs;
  /** Awaited before each platform call. If it throws, the call is not made. */
  beforeCall?: () => Promise<void> | undefined;
  /** Every platform call and output goes through it. */
  journal?: CallJournal;
}

/** What lets a run go on in a later attempt. */
export interface CallJournal {
  readonly past: Past;
  hear(news: News): void;
  /** For the failure of a run that is too long to keep: its last calls, and a text, with stand-ins. */
  tail?: { calls(): PlatformCall[]; inProse(text: string): string };
  /** Gives what the call gave before, or else makes it. */
  answer(
    call: { tool: string; args: Data },
    control: HostCallControl,
    make: (step: Step) => Promise<Data>,
  ): Promise<Data>;
}

/** A `PorticoError` from either becomes an error in the script. The answer is the call's value. */
export interface Outputs extends OutputFiles {
  export(name: string, rows: Data, format: string, step?: Step): Promise<Data>;
  publishData(name: string, data: Data, step?: Step): Promise<Data>;
}

/** For a draft or test: the files that `Outputs` would store. They throw as it would. */
export interface OutputPreviews {
  export(name: string, rows: Data, format: string): Promise<OutputFile>;
  /** Without `page`, it starts from the script's stored one. */
  publishData(
    draft: { actor: Actor; scriptId: string },
    name: string,
    data: Data,
    page?: OutputFile,
  ): Promise<OutputFile>;
}

/** Everything that a run learned from outside itself. Store it with `encodeData`. */
export interface Recording extends Circumstances {
  calls: PlatformCall[];
  /** Credentials in it, or in the call's input, have been replaced. */
  standIns?: boolean;
}

/** `deliberate` marks `fail(message)`, whose message is meant for the caller. */
export type RunError = Fault;

interface Finished {
  /** What it printed, cut at 64 KiB. */
  log: string;
  recording: Recording;
  durationMs: number;
}

export interface RunSuccess extends Finished {
  status: "succeeded";
  /** What the function returned. */
  value: Data;
  /** What it gave `platform.result`, or else `value`. */
  result: Data;
}

export interface RunFailure extends Finished {
  /**
   * `busy`: it never started, for want of a place. `killed`: its process had to be ended because of
   * another script. Both are worth a retry.
   */
  status: "failed" | "timeout" | "memory" | "busy" | "killed" | "cancelled";
  error: RunError;
  /** It `failed` because Portico's own storage was away or full, so it too is worth a retry. */
  outage?: true;
}

export type RunOutcome = RunSuccess | RunFailure;

/** Source that belongs to no script. Its `value` is that of its last expression. */
export interface SourceRequest extends Pick<
  RunRequest,
  "timeoutMs" | "signal" | "sessionId" | "readOnly"
> {
  source: string;
  language: ScriptLanguage;
  /** Its platform calls are this caller's own. */
  actor: Actor;
}

/** A call, as a feature kept it. */
export interface KeptCall {
  /** What called it, such as `endpoint` or `run`. */
  source?: string;
  /** For a request to a binding with routes, such as `GET /{id}`. */
  route?: string;
  scriptId: string;
  version: number;
  function: string;
  args?: readonly Data[];
  kwargs?: DataDict;
  caller?: Data;
  recording: Recording;
  /** For a request that did not fail: what it was answered with. */
  answer?: { status: number; json?: Data };
}

export interface GeneratedTest {
  /** The test function's name. */
  name: string;
  /** The function alone. */
  test: string;
  /** The given source, or the current one, with the test added at its end. Not yet saved. */
  source: string;
  run_id: string;
}

/** What the features above use of scripts. */
export interface Scripts {
  /** Cached: await `revisions.fresh()` first. */
  get(scriptId: string): Promise<Script | null>;
  /** Cached: await `revisions.fresh()` first. */
  find(project: string, name: string): Promise<Script | null>;
  version(scriptId: string, number: number): Promise<ScriptVersion | null>;
  /** Throws `not_found` unless the actor is its owner, an editor of its project or an administrator. */
  requireVisible(actor: Actor, scriptId: string): Promise<Script>;
  /**
   * Throws `invalid_input` unless the current version defines `name`. To bind a script with no race
   * against a save, call it inside a `revisions.write` whose topics include `scripts`.
   */
  requireFunction(
    tx: Transaction,
    scriptId: string,
    name: string,
    how?: Pick<ScriptUse, "takesRequest">,
  ): Promise<void>;
  /** The tools and connections that a version names and its roles cannot reach. */
  reachWarnings(version: ScriptVersion): Promise<Finding[]>;
  /** The top-level classes of a version's libraries, and then its own. */
  classesOf(actor: Actor, version: ScriptVersion): Promise<ScriptClass[]>;
  addHooks(hooks: ScriptHooks): void;

  /**
   * Runs a function, counts the call and keeps it if it fails. It never rejects for a fault of the
   * script, and does not look at the script's status.
   */
  call(call: ScriptCall): Promise<RunOutcome>;
  /** Runs a function, and neither counts the call nor keeps it. */
  run(request: RunRequest): Promise<RunOutcome>;
  runSource(request: SourceRequest): Promise<RunOutcome>;

  /** What someone who sees a script may do with a version that another person saved. */
  authority: Authority;
  /** Recorded results are for administrators, the version's author and editors who reach as far. */
  mayReadResults(actor: Actor, scriptId: string, version: number): Promise<boolean>;
  /** For replaying many calls on one source. The actor must be one who may read their results. */
  replayer(actor: Actor, script: Script, unsaved: UnsavedSource): Promise<Replayer>;
  /** Repeats a kept call on a source, from its recording. It never writes. */
  replay(actor: Actor, call: KeptCall, options: ReplayOptions): Promise<ReplayedRun>;
  /** Stores a kept call's recording as the actor's, and writes a test that replays it. */
  makeTest(actor: Actor, call: KeptCall, options: TestOptions): Promise<GeneratedTest>;
}
