/**
 * The usual request, with no body or a short one of JSON, in the form that costs least to send to a
 * script's process: a list of strings, which the channel passes without escaping or parsing them.
 *
 * The handler's answer comes back as a `PlainResult`. plain-exchange.ts is the child's side of both.
 */
import type { Data } from "@/lib/kernel/data/data";
import type { RunTask } from "./contract";

export type PlainRequest = [
  method: string,
  path: string,
  query: string,
  /** Empty, or JSON that the server has found to be valid. */
  body: string,
  /** From `encodeData`. */
  caller: string,
  parameterCount: string,
  /** The path's parameters and then the headers, as names and values in turn. No credentials. */
  ...fields: string[],
];

/** Where the fields start. */
export const FIRST_FIELD = 6;

/** The input of a job that calls a function with such a request. */
export type PlainCall = [name: string, runId: string, ...request: PlainRequest];

/** Undefined for a task that has no such request. */
export function toPlainCall(task: RunTask): PlainCall | undefined {
  if (task.task !== "call" || !task.request) return undefined;
  return [task.function, task.run?.runId ?? "", ...task.request];
}

export function fromPlainCall(call: PlainCall): RunTask {
  const request = call.slice(2) as PlainRequest;
  return { task: "call", function: call[0], request, run: { runId: call[1] } };
}

/** A status of three digits followed by a JSON body, or else whatever the handler returned. */
export type PlainResult = string | [returned: Data];

export const STATUS_DIGITS = 3;
