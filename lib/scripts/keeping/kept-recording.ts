import type { Data } from "@/lib/kernel/data/data";
import { dictGet, isDict } from "@/lib/kernel/data/dict";
import { closureOf, type Linked } from "../running/program";
import type { PlatformCall } from "../schemas";
import type { Recording } from "../types";
import { StandIns } from "./stand-ins";

/** The text in which a script may spell out a credential. */
export function wholeSource({ source, libraries }: Pick<Linked, "source" | "libraries">): string {
  return [source, ...closureOf(libraries).map((library) => library.source)].join("\n");
}

/** What `platform.kv.get("access_token")` gives is named by its key. */
export function nameOfResult({
  tool,
  args,
}: Pick<PlatformCall, "tool" | "args">): Data | undefined {
  return tool === "kv_get" && isDict(args) ? dictGet(args, "key") : undefined;
}

/** The stand-ins for a recording, and for whatever else is kept with it. */
export function standInsFor(
  { calls, run }: Recording,
  source: string,
  others: readonly Data[] = [],
): StandIns {
  const standIns = new StandIns(source);
  // What the script sent comes first: a large result or request may hold more than are searched for.
  standIns.learn([
    ...calls.map(({ args }) => [args] as const),
    ...calls.map((call) => [call.result ?? null, nameOfResult(call)] as const),
    ...[run?.params ?? null, ...others].map((value) => [value] as const),
  ]);
  return standIns;
}

export function replaceInCall(call: PlatformCall, standIns: StandIns): PlatformCall {
  return {
    ...call,
    args: standIns.replace(call.args),
    ...(call.result && { result: standIns.replace(call.result, nameOfResult(call)) }),
    ...(call.error && { error: standIns.replace(call.error) }),
  };
}

export function replaceInRecording(recording: Recording, standIns: StandIns): Recording {
  const calls = recording.calls.map((call) => replaceInCall(call, standIns));
  const { run } = recording;
  return {
    ...recording,
    calls,
    ...(run?.params && { run: { ...run, params: standIns.replace(run.params) } }),
    ...(standIns.count > 0 && { standIns: true }),
  };
}

/** A recording as it may be stored or exported. One that is so already comes back the same. */
export function keptRecording(
  recording: Recording,
  source: string,
  input: readonly Data[] = [],
): Recording {
  return replaceInRecording(recording, standInsFor(recording, source, input));
}
