import { labelled } from "@/lib/kernel/base/field-labels";
import type { Data } from "@/lib/kernel/data/data";
import { type DataDict, dictEntries, dictOf, isDict } from "@/lib/kernel/data/dict";
import { encodeData } from "@/lib/kernel/data/encoding";
import { sizeOf } from "@/lib/kernel/data/size";
import { MAX_HOST_CALLS } from "@/lib/engine/executor/job";
import { replaceInRecording, standInsFor } from "@/lib/scripts/keeping/kept-recording";
import type { StandIns } from "@/lib/scripts/keeping/stand-ins";
import { callsWithoutValues, errorWithoutValues } from "@/lib/scripts/keeping/without-values";
import { Allowance } from "@/lib/scripts/running/allowance";
import type { PlatformCall, TraceFrame } from "@/lib/scripts/schemas";
import type { CallJournal, Recording } from "@/lib/scripts/types";
import type { KeptRequest, KeptResponse } from "./schemas";
import { storableText } from "./storable-text";

const MAX_EVIDENCE_LENGTH = 1024 * 1024;
const SURELY_TOO_LONG = 2 * MAX_EVIDENCE_LENGTH;
const SURELY_FITS = MAX_EVIDENCE_LENGTH / 4;
const MAX_TRACEBACK_LENGTH = 32 * 1024;
const TOO_LARGE = "Its input and recorded calls came to more than 1 MiB, and were not kept.";
/** Of a call that is too large to keep, the largest value in which credentials are looked for. */
const MAX_SEARCHED_BYTES = 64 * 1024;

const NOT_CAPTURED = `Its request was not kept, because ${labelled("capture_failures")} is off.`;

/** What a function was called with. */
export interface CallInput {
  args?: readonly Data[];
  kwargs?: DataDict;
  caller?: Data;
}

/** What explains a failure, and lets it be repeated. Stored rows depend on these names. */
export interface Evidence {
  function: string;
  traceback: string;
  frames: TraceFrame[];
  log: string;
  recording: Recording;
  request?: KeptRequest;
  /** Only in an endpoint's history. */
  response?: KeptResponse;
  input?: CallInput;
  /** Why it has no input, and so cannot be replayed. */
  incomplete?: string;
  /** It has only its run's last calls, abridged, and is replayed from that run's journal. */
  journaled?: true;
}

/** All that a failure keeps of what its script saw. */
export interface KeptFailure {
  message: string;
  evidence: Evidence;
}

function bodyOf({ body, body_encoding }: KeptResponse): Data {
  return body_encoding === "base64" ? Buffer.from(body, "base64") : body;
}

function replaceInRequest(request: KeptRequest, standIns: StandIns): KeptRequest {
  const { path, query } = request;
  return {
    ...request,
    ...standIns.replace({ path, query }),
    ...replaceInContent(request, standIns),
  };
}

function replaceInContent(content: KeptResponse, standIns: StandIns): KeptResponse {
  const body = standIns.replace(bodyOf(content));
  return {
    headers: standIns.replace(content.headers),
    body_encoding: content.body_encoding,
    body_truncated: content.body_truncated,
    body: typeof body === "string" ? body : Buffer.from(body as Uint8Array).toString("base64"),
  };
}

/** Measuring stops at the limit, where going through 10 MiB would hold up other requests. */
function mayFit(evidence: Evidence): boolean {
  return sizeOf(evidence as unknown as Data, SURELY_TOO_LONG) <= SURELY_TOO_LONG;
}

/** Only the small values of the input and the calls, such as headers, which may name a credential. */
function withoutBulk({ input, recording, ...rest }: Evidence): Evidence {
  const allowance = new Allowance(MAX_EVIDENCE_LENGTH);
  const ifSmall = (value: Data): Data =>
    sizeOf(value, MAX_SEARCHED_BYTES) <= MAX_SEARCHED_BYTES && allowance.take(value) ? value : null;
  const smallFields = (value: Data = null): Data =>
    isDict(value)
      ? dictOf(dictEntries(value).map(([key, item]) => [key, ifSmall(item)]))
      : ifSmall(value);
  const args = [...(input?.args ?? []), input?.kwargs].map((value) => smallFields(value));
  const calls = recording.calls.map((call) => ({
    ...call,
    args: smallFields(call.args),
    result: smallFields(call.result),
  }));
  return { ...rest, input: { args }, recording: { ...recording, calls } };
}

/**
 * The failure with its credentials replaced. `source` is that of the script and its libraries.
 * `others` are not kept, but may name a credential that is.
 */
export function withStandIns(
  failure: KeptFailure,
  source: string,
  others: readonly Data[] = [],
): KeptFailure {
  if (mayFit(failure.evidence)) return replaceInFailure(failure, source, others);
  const lighter = { ...failure, evidence: withoutBulk(failure.evidence) };
  const { message, evidence } = replaceInFailure(lighter, source, others);
  const recording = { calls: withoutResults(evidence.recording.calls) };
  return { message, evidence: { ...evidence, recording, input: undefined, incomplete: TOO_LARGE } };
}

/** As `withStandIns`. A long run's calls are in its journal, so its failure needs only the last. */
export function withStandInsOrTail(
  failure: KeptFailure,
  source: string,
  tail: CallJournal["tail"],
): KeptFailure {
  const { message, evidence } = failure;
  const isShort = (): boolean =>
    evidence.recording.calls.length <= MAX_HOST_CALLS &&
    !evidence.recording.calls.some(({ unanswered, error }) => unanswered && !error) &&
    sizeOf(evidence as unknown as Data, SURELY_FITS) <= SURELY_FITS;
  if (!tail || isShort()) return withStandIns(failure, source);
  return {
    message: tail.inProse(message),
    evidence: {
      function: evidence.function,
      frames: evidence.frames,
      traceback: tail.inProse(evidence.traceback),
      log: tail.inProse(evidence.log),
      recording: { calls: tail.calls() },
      journaled: true,
    },
  };
}

/** For a log or an error that is kept apart from any failure. `recording` is that of its call. */
export function proseWithStandIns(text: string, recording: Recording, source: string): string {
  if (text === "") return text;
  const evidence = { function: "", traceback: "", frames: [], log: text, recording };
  return withStandIns({ message: "", evidence }, source).evidence.log;
}

function replaceInFailure(
  { message, evidence }: KeptFailure,
  source: string,
  others: readonly Data[],
): KeptFailure {
  const { recording, input, request, response, log, traceback } = evidence;
  const given = [input?.args ?? null, input?.kwargs ?? null];
  const received = request ? [request.headers, request.query, bodyOf(request)] : [];
  const sent = response ? [response.headers, bodyOf(response), ...others] : others;
  const standIns = standInsFor(recording, source, [...given, ...received, ...sent, log, message]);
  return {
    message: standIns.replaceInProse(message),
    evidence: {
      ...evidence,
      traceback: standIns.replaceInProse(traceback),
      log: standIns.replaceInProse(log),
      recording: replaceInRecording(recording, standIns),
      request: request && replaceInRequest(request, standIns),
      response: response && replaceInContent(response, standIns),
      input: input && {
        args: input.args && standIns.replace(input.args),
        kwargs: input.kwargs && standIns.replace(input.kwargs),
        caller: input.caller,
      },
    },
  };
}

/** Only the error's type, its frames and the calls' names. Any other part may quote the request. */
export function withoutValues({ evidence }: KeptFailure, type: string | undefined): KeptFailure {
  const { message, traceback, frames } = errorWithoutValues({ type, frames: evidence.frames });
  const recording = { calls: callsWithoutValues(evidence.recording.calls) };
  const bare = { function: evidence.function, traceback, frames, log: "", recording };
  return { message, evidence: { ...bare, incomplete: NOT_CAPTURED } };
}

export function withoutResults(calls: readonly PlatformCall[]): PlatformCall[] {
  return calls.map(({ result, ...call }) => call);
}

/** Gives up the bulkiest parts, one after another, until the rest is small enough to keep. */
export function encodeEvidence(evidence: Evidence): string {
  const whole = { ...evidence, traceback: storableText(evidence.traceback, MAX_TRACEBACK_LENGTH) };
  const text = mayFit(whole) ? encodeData(whole) : undefined;
  if (text !== undefined && text.length <= MAX_EVIDENCE_LENGTH) return text;

  const keeping = (calls: PlatformCall[]): string =>
    encodeData({
      ...whole,
      recording: { calls },
      input: undefined,
      incomplete: TOO_LARGE,
    });
  const calls = withoutResults(evidence.recording.calls);
  const lighter = keeping(calls);
  if (lighter.length <= MAX_EVIDENCE_LENGTH) return lighter;
  return keeping(calls.map((call) => ({ ...call, args: null, error: call.error?.slice(0, 200) })));
}
