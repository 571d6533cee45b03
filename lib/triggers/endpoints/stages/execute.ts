import { Refusal } from "@/lib/scripts/activity/refusal";
import type { ErrorCode } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { inSlices } from "@/lib/kernel/data/slices";
import type { HttpResponse } from "@/lib/kernel/http/records";
import type { PlainResult } from "@/lib/scripts/sandbox/plain-request";
import type { RunError, RunOutcome, Scripts, ScriptVersion } from "@/lib/scripts/types";
import type { Binding } from "../binding";
import type { Route } from "../router";
import { errorAnswer } from "./answers";
import { type Received, toHandlerRequest, toPlainRequest } from "./handler-request";
import { InvalidResponse, makingResponse, writtenResponse } from "./handler-response";
import { capture } from "./capture";

const RETRY_SECONDS = 1;

export const CODE_BY_FAILURE = {
  failed: "internal",
  timeout: "timeout",
  memory: "unavailable",
  killed: "unavailable",
  cancelled: "unavailable",
} as const satisfies Record<string, ErrorCode>;

/** A request that a handler ran for. */
export interface HandledRequest extends Pick<RunOutcome, "log" | "recording" | "durationMs"> {
  response: HttpResponse;
  error?: RunError;
}

/** The handler has returned by now, so the line to show is the one that defines it. */
function returnError(
  { message }: InvalidResponse,
  { name, functions }: ScriptVersion,
  handler: string,
): RunError {
  const line = functions.find((defined) => defined.name === handler)?.line ?? 1;
  return {
    type: "InvalidResponse",
    message,
    deliberate: false,
    frames: [{ file: name, function: handler, line, column: 1 }],
    traceback: `${name}:${line}:1: in what ${handler} returned\n${message}`,
  };
}

export async function execute(
  scripts: Scripts,
  binding: Binding,
  version: ScriptVersion,
  received: Received,
  { route, requestId, readOnly }: { route: Route; requestId: string; readOnly?: boolean },
): Promise<HandledRequest> {
  let answered: HttpResponse | undefined;
  const respondWith = async (value: Data): Promise<number | RunError> => {
    try {
      answered = await inSlices(makingResponse(value));
      return answered.status;
    } catch (error) {
      if (error instanceof InvalidResponse) return returnError(error, version, route.function);
      throw error;
    }
  };
  const request = toPlainRequest(received);
  const outcome = await scripts.call({
    source: "endpoint",
    name: binding.endpoint,
    version,
    route: route.name,
    function: route.function,
    request,
    args: request ? undefined : [toHandlerRequest(received)],
    lane: "live",
    fairnessKey: binding.scriptId,
    timeoutMs: binding.timeout_seconds * 1000,
    memoryBytes: binding.max_memory_bytes,
    sessionId: requestId,
    readOnly,
    withoutValues: !binding.capture_failures,
    keep: () => capture(binding, received),
    judge(value) {
      if (!request) return respondWith(value);
      const result = value as PlainResult;
      if (typeof result !== "string") return respondWith(result[0]);
      answered = writtenResponse(result);
      return answered.status;
    },
  });
  const { log, recording, durationMs } = outcome;
  if (outcome.status === "busy") {
    throw new Refusal("overloaded", outcome.error.message, RETRY_SECONDS);
  }
  if (outcome.status !== "succeeded") {
    const retry = outcome.status === "killed" || outcome.outage;
    const response = retry
      ? errorAnswer("unavailable", RETRY_SECONDS)
      : errorAnswer(CODE_BY_FAILURE[outcome.status]);
    return { response, error: outcome.error, log, recording, durationMs };
  }
  return { response: answered as HttpResponse, log, recording, durationMs };
}
