import type { PlatformCall } from "../schemas";
import type { RunError } from "../types";

/** An error's type and place. Its message, and so its traceback, may quote any value. */
export function errorWithoutValues({ type, frames }: Pick<RunError, "type" | "frames">): RunError {
  const message = type || "Error";
  const places = frames.map((at) => `${at.file}:${at.line}:${at.column}: in ${at.function}`);
  return { type, message, frames, deliberate: false, traceback: [...places, message].join("\n") };
}

/** The calls' names and timing, and which of them failed. */
export function callsWithoutValues(calls: readonly PlatformCall[]): PlatformCall[] {
  return calls.map(({ tool, started_ms, duration_ms, error }) => ({
    tool,
    args: null,
    started_ms,
    duration_ms,
    error: error === undefined ? undefined : "It failed.",
  }));
}
