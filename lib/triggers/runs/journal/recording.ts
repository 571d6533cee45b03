// A failed run as the Failures tab needs it: its last calls to show, and all of them to replay.
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { sizeOf } from "@/lib/kernel/data/size";
import { inSlices, type Work } from "@/lib/kernel/data/slices";
import { MIB } from "@/lib/engine/executor/job";
import { RUN_SOURCE } from "@/lib/scripts/activity/schemas";
import { nameOfResult, replaceInCall, wholeSource } from "@/lib/scripts/keeping/kept-recording";
import { StandIns } from "@/lib/scripts/keeping/stand-ins";
import { MAX_REPLAYED_BYTES } from "@/lib/scripts/running/run-limits";
import type { PlatformCall } from "@/lib/scripts/schemas";
import type { KeptCall, Recording, Scripts } from "@/lib/scripts/types";
import { requestOf } from "../execute-run";
import type { RunToolCall } from "../intake";
import type { SealedRuns } from "../sealed-runs";
import { type Entry, isSettled, pastOf } from "./entry";
import type { JournalTable, Outline } from "./journal-table";
import type { Credentials } from "./shown";

const TAIL_CALLS = 50;
const MAX_READINGS = 1_000_000;

function toPlatformCall(entry: Entry, runStartedAt: number): PlatformCall {
  const { tool, args, error, result = null, startedAt, durationMs = 0 } = entry;
  const call = { tool, args, started_ms: startedAt - runStartedAt, duration_ms: durationMs };
  if (error) return { ...call, error: error.message, code: error.code, sqlstate: error.sqlstate };
  if (isSettled(entry)) return { ...call, result };
  return { ...call, error: "The script ended before this call did.", unanswered: true };
}

/** The last calls of an attempt. */
export class Tail {
  private readonly entries: Entry[] = [];
  private startedAt: number | undefined;

  constructor(private readonly credentials: Credentials) {}

  /** It learns the call's credentials too. */
  add(entry: Entry): void {
    this.startedAt ??= entry.startedAt;
    if (this.entries.push(this.credentials.learn(entry)) > TAIL_CALLS) this.entries.shift();
  }

  calls(): PlatformCall[] {
    return this.entries.map((entry) => {
      const { args, result, error } = this.credentials.show(entry);
      const shown = {
        args,
        result,
        error: entry.error && { ...entry.error, message: error ?? "" },
      };
      return toPlatformCall({ ...entry, ...shown }, this.startedAt ?? 0);
    });
  }

  inProse(text: string): string {
    return this.credentials.inProse(text);
  }
}

function notReplayable(why: string): PorticoError {
  return new PorticoError("conflict", `It cannot be replayed. ${why}`);
}

function readingsOf(outlines: readonly Outline[]): number[] {
  const readings: number[] = [];
  for (const [ms, times] of pastOf(outlines).clock) {
    for (let n = 0; n < times && readings.length < MAX_READINGS; n++) readings.push(ms);
  }
  return readings;
}

function* callsOf(entries: Iterable<Entry>, standIns: StandIns): Work<PlatformCall[]> {
  const calls: PlatformCall[] = [];
  let room = MAX_REPLAYED_BYTES;
  let startedAt: number | undefined;
  for (const entry of entries) {
    const values: Data = [entry.args, entry.result ?? null];
    if ((room -= sizeOf(values, room)) < 0) {
      throw notReplayable(`Its calls come to more than ${MAX_REPLAYED_BYTES / MIB} MiB.`);
    }
    standIns.learn([[entry.args], [entry.result ?? null, nameOfResult(entry)]]);
    calls.push(toPlatformCall(entry, (startedAt ??= entry.startedAt)));
    yield;
  }
  for (const [index, call] of calls.entries()) {
    calls[index] = replaceInCall(call, standIns);
    yield;
  }
  return calls;
}

/** Makes the recording of a long run's failure from its journal. It checks no one's access. */
export function journaledCalls(table: JournalTable, sealed: SealedRuns, scripts: Scripts) {
  function* open(runId: string, outlines: readonly Outline[]): Generator<Entry> {
    for (const row of outlines) if (row.status !== "unmade") yield table.open(runId, row);
  }

  return async (runId: string, number: number): Promise<KeptCall> => {
    const run = await table.db.prisma.run.findUnique({ where: { id: runId } });
    const version = run && (await scripts.version(run.scriptId, number));
    if (!version || run.status !== "failed" || run.version !== number || run.wrote) {
      throw notReplayable(
        "A long run is replayed from its journal, and this one has gone on since.",
      );
    }
    const outlines = await table.read(runId);
    const standIns = new StandIns(wholeSource(version));
    const args = sealed.openArgs(run);
    standIns.learn([[args]]);
    const calls = await inSlices(callsOf(open(runId, outlines), standIns));
    const toolCall = run.toolCall as RunToolCall | null;
    const request = requestOf({ ...run, toolCall }, version, standIns.replace(args));
    const recording: Recording = {
      calls,
      run: request.run,
      clock: readingsOf(outlines),
      seed: outlines.at(-1)?.seed,
      standIns: standIns.count > 0 || undefined,
    };
    const { function: name, kwargs } = request;
    return {
      scriptId: run.scriptId,
      version: number,
      function: name,
      kwargs,
      recording,
      source: RUN_SOURCE,
    };
  };
}
