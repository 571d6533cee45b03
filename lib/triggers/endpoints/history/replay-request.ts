import { messageOf } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { inSlices } from "@/lib/kernel/data/slices";
import type { HttpResponse } from "@/lib/kernel/http/records";
import { FatalCallError } from "@/lib/engine/executor/job";
import { Playback } from "@/lib/scripts/authoring/playback";
import type { Replayer } from "@/lib/scripts/authoring/replayer";
import { functionNow } from "@/lib/scripts/authoring/routing";
import { restoreFromSource } from "@/lib/scripts/keeping/stand-ins";
import type { Handlers, RunOutcome } from "@/lib/scripts/types";
import type { Binding } from "../binding";
import { errorAnswer } from "../stages/answers";
import { CODE_BY_FAILURE } from "../stages/execute";
import { InvalidResponse, makingResponse } from "../stages/handler-response";
import { answerDifferences, equalityFor, MAX_DIFFERENCES } from "./differences";
import { type Entry, toKeptCall, toKeptResponse } from "./entry";
import type { ComparedRequest } from "./schemas";
import { isWrite, RecordedWrites, writeDifferences } from "./writes";

/** With neither differences nor a reason, the request is the same. */
export type Verdict = Pick<ComparedRequest, "differences" | "reason">;

export interface Replaying {
  replayer: Replayer;
  binding: Binding;
  handlers: Handlers;
}

/** What the endpoint would send, and the fault that its caller would not be told. */
async function answerTo(outcome: RunOutcome): Promise<[HttpResponse, fault?: string]> {
  if (outcome.status !== "succeeded") {
    const code = outcome.status === "busy" ? "unavailable" : CODE_BY_FAILURE[outcome.status];
    return [errorAnswer(code), outcome.error.message];
  }
  try {
    return [await inSlices(makingResponse(outcome.value))];
  } catch (error) {
    if (error instanceof InvalidResponse) return [errorAnswer("internal"), error.message];
    throw error;
  }
}

/** Gives a kept request to a source, within its endpoint's limits and with nothing live. */
export async function replayRequest(
  kept: Entry,
  { replayer, binding, handlers }: Replaying,
): Promise<Verdict> {
  const entry = kept.recording.standIns ? restoreFromSource(kept, replayer.source) : kept;
  const call = toKeptCall(binding.scriptId, entry);
  const { args = [], recording } = call;
  const equal = equalityFor(call);
  const writes = new RecordedWrites(recording.calls, equal);
  const playback = new Playback();
  const circumstances = playback.addRecorded(recording);
  // A source that newly reads the clock is told the time of the request.
  circumstances.clock ??= [entry.at];

  let unanswered: string | undefined;
  const callTool = (tool: string, given: Data): Data => {
    try {
      if (!isWrite({ tool, args: given })) return playback.answer(tool, given);
      const result = writes.answer({ tool, args: given });
      if (result !== undefined) return result;
      throw new FatalCallError(`The replay ended at ${tool}, since no such write has a result.`);
    } catch (error) {
      if (error instanceof FatalCallError) unanswered = messageOf(error);
      throw error;
    }
  };
  const name = functionNow(call, handlers);
  const outcome = await replayer.call(
    { task: "call", function: name, args, ...circumstances },
    { timeoutMs: binding.timeout_seconds * 1000, memoryBytes: binding.max_memory_bytes },
    { callTool },
  );

  const finished = unanswered === undefined;
  const written = writeDifferences(recording.calls, outcome.recording.calls, { equal, finished });
  if (unanswered) return { differences: written.slice(0, MAX_DIFFERENCES), reason: unanswered };
  const [response, fault] = await answerTo(outcome);
  const after = { status: response.status, response: toKeptResponse(response) };
  const answered = answerDifferences(entry, after, equal);
  // A changed write is never crowded out by a long body's differences.
  const room = Math.max(MAX_DIFFERENCES / 2, MAX_DIFFERENCES - written.length);
  const differences = [...answered.slice(0, room), ...written].slice(0, MAX_DIFFERENCES);
  if (differences.length === 0) return { differences, reason: null };
  if (fault || outcome.status !== "succeeded") return { differences, reason: fault ?? null };
  const breach = await handlers.whyNotAnswer(name, args[0] ?? null, outcome.value);
  return { differences, reason: breach ?? null };
}
