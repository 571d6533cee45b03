// What the server and the process that runs tool files say to each other.
import type { Data, DataRecord } from "@/lib/kernel/data/data";

export interface FileProgram {
  file: string;
  source: string;
  /** The folders that `import` looks in. */
  searchPath: readonly string[];
  /** The modules that it may not import, each with the reason. */
  withheld: readonly (readonly [name: string, reason: string])[];
}

export type FileTask =
  /** Only compiles it. */
  | { task: "check" }
  /** Runs its top level, and answers with what that registered. */
  | { task: "scan"; asMain?: boolean }
  /** Runs its top level, and answers with its last expression. */
  | { task: "script"; params: DataRecord }
  /** Runs its top level, and then calls a function that a decorator registered. */
  | { task: "function"; name: string; params: DataRecord }
  | { task: "handle"; name: string; kind: "route" | "method"; argument: Data };

/** What a script answered with `return_string` and the like, which also stop it. */
export type EarlyResult =
  | { kind: "text"; value: string }
  | { kind: "error"; value: string }
  | { kind: "json" | "toon" | "content"; value: Data }
  | { kind: "exit"; value: null };

/** The rest of a file that a script opened for writing and did not close. */
export type Unwritten = [file: string, content: Uint8Array];

export interface FileNotes {
  result: EarlyResult | undefined;
  unwritten: Unwritten[];
}

/** A failure of the system, which the script gets as the exception that Python would raise. */
export type HostAnswer = { value: Data } | { code: string; errno: number | null; message: string };
