// What an endpoint's history holds of one request. It is cleaned as a failure is.
import type { Data } from "@/lib/kernel/data/data";
import { parseJson } from "@/lib/kernel/data/json";
import { sizeOf } from "@/lib/kernel/data/size";
import type { HttpResponse } from "@/lib/kernel/http/records";
import { type Evidence, withoutResults, withStandIns } from "@/lib/scripts/activity/evidence";
import {
  ENDPOINT_SOURCE,
  type KeptRequest,
  type KeptResponse,
} from "@/lib/scripts/activity/schemas";
import { storableText } from "@/lib/scripts/activity/storable-text";
import { wholeSource } from "@/lib/scripts/keeping/kept-recording";
import { STAND_IN } from "@/lib/scripts/keeping/stand-ins";
import { callsWithoutValues } from "@/lib/scripts/keeping/without-values";
import type { KeptCall } from "@/lib/scripts/types";
import { bodyAsText, capture, firstBytes } from "../stages/capture";
import type { Handled } from "../stages/record";
import type { RequestSummary } from "./schemas";

const KIB = 1024;
const MAX_ANSWER_BYTES = 256 * KIB;
const MAX_CALLS_BYTES = 512 * KIB;
const MAX_EXPECTED_LENGTH = 4 * KIB;
const MAX_ERROR_LENGTH = 2_000;
/** Calls past this are dropped without being cleaned. */
const MAX_COUNTED_BYTES = 2 * KIB * KIB;
const REFUSED = "It did not fit its route's schemas, so no function ran.";

/** Stored rows depend on these names. */
export interface Entry extends Pick<
  Evidence,
  "function" | "log" | "recording" | "input" | "incomplete"
> {
  id: string;
  at: number;
  route?: string;
  version: number;
  status: number;
  durationMs: number;
  caller: RequestSummary["caller"];
  request: KeptRequest;
  response: KeptResponse;
  error?: string;
  /** It did not fit its route's schemas. */
  refused?: true;
}

/** A request that is waiting to become an entry. */
export interface Admitted extends Pick<Entry, "at" | "refused"> {
  handled: Handled;
}

/** About how much there is to hold and to clean. */
export function weightOf({ received, execution }: Handled): number {
  const { response, log, recording } = execution;
  const answer = isWhole(response.body) ? response.body.length : 0;
  const calls = sizeOf(recording.calls as Data, MAX_COUNTED_BYTES);
  return received.content.bytes.length + answer + log.length + calls;
}

function isWhole(body: HttpResponse["body"]): body is string | Uint8Array {
  return typeof body === "string" || body instanceof Uint8Array;
}

export function toKeptResponse({ headers, body }: HttpResponse): KeptResponse {
  const bytes = isWhole(body) ? Buffer.from(body.slice(0, MAX_ANSWER_BYTES + 1)) : Buffer.alloc(0);
  return {
    headers: Object.fromEntries(
      Object.entries(headers).map(([name, text]) => [name, String(text)]),
    ),
    ...bodyAsText(firstBytes(bytes, MAX_ANSWER_BYTES)),
    body_truncated: bytes.length > MAX_ANSWER_BYTES,
  };
}

/** Undefined for an answer that is not JSON. */
export function jsonOf({ headers, body }: KeptResponse): Data | undefined {
  if (!headers["content-type"]?.includes("json")) return undefined;
  try {
    return parseJson(body);
  } catch {
    return undefined;
  }
}

function whyIncomplete({ execution }: Handled, response: KeptResponse): string | undefined {
  if (response.body_truncated) return "Only the first 256 KiB of its answer were kept.";
  if (execution.error && response.headers["retry-after"]) {
    return "It failed because of the server, and not of its script.";
  }
  return undefined;
}

export function toEntry({ handled, at, refused }: Admitted): Entry {
  const { binding, route, version, received, execution } = handled;
  const { log, recording, error } = execution;
  const response = toKeptResponse(execution.response);
  const seen = { function: route.function, traceback: "", frames: [], log, recording, response };
  const { message, evidence } = withStandIns(
    { message: error?.message ?? "", evidence: { ...seen, ...capture(binding, received) } },
    wholeSource(version),
    [jsonOf(response) ?? null],
  );
  const entry: Entry = {
    id: handled.requestId,
    at,
    route: route.name,
    version: version.number,
    status: execution.response.status,
    durationMs: Math.round(handled.durationMs * 100) / 100,
    caller: received.caller as Entry["caller"],
    function: route.function,
    request: evidence.request as KeptRequest,
    response: evidence.response as KeptResponse,
    error: error && storableText(message, MAX_ERROR_LENGTH),
    log: evidence.log,
    recording: evidence.recording,
    input: evidence.input,
    incomplete: refused ? REFUSED : (evidence.incomplete ?? whyIncomplete(handled, response)),
    refused,
  };
  return fits(entry.recording.calls as Data) ? entry : withLighterCalls(entry);
}

function fits(calls: Data): boolean {
  return sizeOf(calls, MAX_CALLS_BYTES) <= MAX_CALLS_BYTES;
}

function withLighterCalls(entry: Entry): Entry {
  const asked = withoutResults(entry.recording.calls);
  const calls = fits(asked as Data) ? asked : callsWithoutValues(asked);
  const incomplete = "Its recorded calls came to more than 512 KiB, and were not kept whole.";
  return { ...entry, recording: { calls }, input: undefined, incomplete };
}

export function toSummary(entry: Entry): RequestSummary {
  const { method, path, query } = entry.request;
  return {
    request_id: entry.id,
    occurred_at: new Date(entry.at).toISOString(),
    method,
    path,
    query,
    route: entry.route ?? null,
    status: entry.status,
    version: entry.version,
    duration_ms: entry.durationMs,
    caller: entry.caller,
  };
}

/** What a test should expect. A body that is long, or that had a credential, is not written out. */
export function expectedOf({ status, response, error }: Entry): KeptCall["answer"] {
  if (error !== undefined) return undefined;
  const isPlain = response.body.length <= MAX_EXPECTED_LENGTH && response.body.search(STAND_IN) < 0;
  return { status, json: isPlain ? jsonOf(response) : undefined };
}

export function toKeptCall(scriptId: string, entry: Entry): KeptCall {
  const { version, function: name, recording, input } = entry;
  return { source: ENDPOINT_SOURCE, scriptId, version, function: name, recording, ...input };
}
