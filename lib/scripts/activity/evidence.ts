import type { Data } from "@/lib/kernel/data/data";
import type { DataDict } from "@/lib/kernel/data/dict";
import { encodeData } from "@/lib/kernel/data/encoding";
import { sizeOf } from "@/lib/kernel/data/size";
import type { PlatformCall, TraceFrame } from "@/lib/scripts/schemas";
import type { Recording } from "@/lib/scripts/types";
import type { KeptRequest } from "./schemas";
import { storableText } from "./storable-text";

const MAX_EVIDENCE_LENGTH = 1024 * 1024;
const SURELY_TOO_LONG = 2 * MAX_EVIDENCE_LENGTH;
const MAX_TRACEBACK_LENGTH = 32 * 1024;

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
  input?: CallInput;
  /** Why it has no input, and so cannot be replayed. */
  incomplete?: string;
}

export function withoutResults(calls: readonly PlatformCall[]): PlatformCall[] {
  return calls.map(({ result, ...call }) => call);
}

/** Gives up the bulkiest parts, one after another, until the rest is small enough to keep. */
export function encodeEvidence(evidence: Evidence): string {
  const whole = { ...evidence, traceback: storableText(evidence.traceback, MAX_TRACEBACK_LENGTH) };
  // Measuring stops at the limit, where encoding a 10 MiB input would hold up other requests.
  const mayFit = sizeOf(whole as unknown as Data, SURELY_TOO_LONG) <= SURELY_TOO_LONG;
  const text = mayFit ? encodeData(whole) : undefined;
  if (text !== undefined && text.length <= MAX_EVIDENCE_LENGTH) return text;

  const keeping = (calls: PlatformCall[]): string =>
    encodeData({
      ...whole,
      recording: { calls },
      input: undefined,
      incomplete: "Its input and recorded calls came to more than 1 MiB, and were not kept.",
    });
  const calls = withoutResults(evidence.recording.calls);
  const lighter = keeping(calls);
  if (lighter.length <= MAX_EVIDENCE_LENGTH) return lighter;
  return keeping(calls.map((call) => ({ ...call, args: null, error: call.error?.slice(0, 200) })));
}
