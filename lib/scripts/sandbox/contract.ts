// What the server and a script's child process say to each other, on top of the executor's protocol.
import type { Data } from "@/lib/kernel/data/data";
import type { DataDict } from "@/lib/kernel/data/dict";
import type { CallError } from "@/lib/engine/executor/job";
import type { ClassFact } from "@/lib/engine/language";
import type { Finding, ScriptFunction, ScriptLanguage } from "../schemas";
import type { PlainRequest } from "./plain-request";

export interface SourceModule {
  /** Its name in tracebacks. */
  file: string;
  language: ScriptLanguage;
  source: string;
  /** Each library that it loads, with that library's index among the program's modules. */
  links: [name: string, index: number][];
}

/** The script comes first, and then every library that it reaches. */
export interface ProgramContent {
  modules: SourceModule[];
}

/** The script's `run` object. */
export interface RunInfo {
  params?: DataDict;
  runId?: string;
  fireTime?: string;
  caller?: Data;
}

/** What a run learned from outside itself, other than by platform calls. */
export interface Circumstances {
  run?: RunInfo;
  /** Its readings of the clock, in order. */
  clock?: number[];
  /** What its random numbers came from. */
  seed?: string;
}

/** Readings of the clock, in order. A loop reads the same millisecond many times. */
export type Readings = [ms: number, times: number][];

/** What a run's journal holds of its earlier attempts, apart from the answers to its calls. */
export interface Past {
  calls: number;
  clock: Readings;
  seed?: string;
}

/** What a run that has a journal has printed, read and drawn since its last news. */
export interface News {
  first: boolean;
  log: string;
  clock: Readings;
  seed?: string;
}

export interface CallTask extends Circumstances {
  task: "call" | "test";
  /** Given to a run that has a journal. */
  past?: Past;
  function: string;
  args?: readonly Data[];
  /** In place of `args`. It travels as a `PlainCall`, and the job's value is a `PlainResult`. */
  request?: PlainRequest;
  kwargs?: DataDict;
  /** For a test: the functions whose every answer the server checks. */
  watched?: readonly string[];
}

export type RunTask = CallTask | ({ task: "evaluate" } & Circumstances);

/** A question about the source or the language, for which no script runs. */
export type Inquiry = { task: "analyze" } | { task: "reference"; language: ScriptLanguage };

export interface RunNotes extends Omit<Circumstances, "run"> {
  /** What it gave `platform.result`. */
  result?: Data;
}

export interface Position {
  line: number;
  column: number;
}

export interface ImportSite extends Position {
  name: string;
  /** The names that it takes from the library. */
  members: string[];
  /** The source goes on without it, so it need not exist. */
  guarded?: boolean;
  /** The language has a module of this name too. */
  standard?: boolean;
}

/** A platform call in the source. */
export interface CallSite extends Position {
  tool: string;
  /** `null` is the default connection. Absent when it uses none, or one that is only known later. */
  connection?: string | null;
}

/** What can be told of a source without running it. It is stored with each version. */
export interface Outline {
  functions: ScriptFunction[];
  globals: string[];
  imports: ImportSite[];
  calls: CallSite[];
}

export type ScriptClass = ClassFact;

export interface Analysis {
  findings: Finding[];
  outline: Outline;
  classes: readonly ScriptClass[];
}

/** The calls that a script makes to the server, and their arguments. */
export interface HostCalls {
  tool: [tool: string, args: DataDict];
  export: [name: string, rows: Data, format: string];
  publish_data: [name: string, data: Data];
  /** Answered with the recording's `Circumstances`. */
  replay: [runId: string];
  /** With an `error`, the tool fails. */
  stub: [tool: string, result: Data, error: CallError | null];
  /** Answered with `{exports, calls}`. */
  outputs: [];
  /** Answered with why an endpoint could not send it, or null. */
  response: [value: Data];
  /** What a `watched` function returned. It ends the test if that breaks its schema. */
  answered: [name: string, request: Data, value: Data];
}

export type HostCall = {
  [Name in keyof HostCalls]: { name: Name; args: HostCalls[Name] };
}[keyof HostCalls];
