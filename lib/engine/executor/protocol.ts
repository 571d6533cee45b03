// What the server and a child say to each other. channel.ts carries it.
import type { Data } from "@/lib/kernel/data/data";
import type { CallError, JobOutcome } from "./job";

export const CHANNEL_FD = 3;
export const PULSE_FD = 4;

/** A program is named by its key once the child has it, and sent whole when it has no key. */
export type ToChild =
  | [kind: "load", key: string, content: object]
  | [kind: "forget", key: string]
  | [
      kind: "start",
      id: number,
      program: string | object,
      input: object,
      timeMs: number,
      memoryBytes: number,
    ]
  /** A "start" of strings alone. */
  | [
      kind: "begin",
      id: string,
      key: string,
      timeMs: string,
      memoryBytes: string,
      ...input: string[],
    ]
  | [kind: "answer", id: number, value: Data]
  | [kind: "raise", id: number, error: CallError]
  | [kind: "stop", id: number, reason: string];

export type ToParent =
  | [kind: "ready"]
  | [kind: "news", id: number, news: object]
  | [kind: "call", id: number, name: string, args: Data]
  | [kind: "end", id: number, outcome: JobOutcome]
  /** The "end" of a job whose value is a short string. `rest` is empty, or its encoded log and notes. */
  | [kind: "done", id: string, value: string, rest: string];

/** Job ids start at 1, and fit the 32 bits that a pulse has for them. */
export const NO_JOB = 0;
export const MAX_JOB_ID = 2 ** 31 - 1;
