import { type ErrorCode, type ErrorEnvelope, STATUS_BY_CODE } from "@/lib/kernel/base/errors";
import type { HttpRequest, HttpResponse } from "@/lib/kernel/http/records";
import { jsonResponse } from "@/lib/kernel/http/responses";
import type { Refusal } from "@/lib/scripts/activity/refusal";
import { Misfit } from "../route-schemas";
import { errorPage, isPlainForm } from "./error-page";

/** A caller learns the status and no more. The cause is on the endpoint's page. */
const MESSAGES: Record<ErrorCode, string> = {
  invalid_input: "The request's path or body is malformed.",
  unauthenticated: "The request has no valid credential or signature.",
  forbidden: "The request is not allowed.",
  not_found: "There is no endpoint at this address.",
  method_not_allowed: "The endpoint does not answer this method.",
  conflict: "The request conflicts with another.",
  precondition_failed: "A condition of the request does not hold.",
  too_large: "The request's body is too large.",
  unsupported_media_type: "The body must be sent as it is, or as gzip.",
  rate_limited: "Too many requests. Try again later.",
  internal: "The endpoint failed.",
  unavailable: "The endpoint is unavailable.",
  timeout: "The endpoint took too long.",
};

/** The errors that Portico wrote. A handler's answer is never among them, whatever it looks like. */
const ownErrors = new WeakMap<HttpResponse, ErrorEnvelope>();

function envelopeAnswer(status: number, envelope: ErrorEnvelope): HttpResponse {
  const response = jsonResponse(status, envelope);
  ownErrors.set(response, envelope);
  return response;
}

export function errorAnswer(
  code: ErrorCode,
  retryAfterSeconds?: number,
  message = MESSAGES[code],
): HttpResponse {
  const response = envelopeAnswer(STATUS_BY_CODE[code], { error: { code, message } });
  if (retryAfterSeconds !== undefined) response.headers["retry-after"] = String(retryAfterSeconds);
  return response;
}

/** Two causes are told: they say only what the callers sent, and only they can mend it. */
export function refusalAnswer(refusal: Refusal): HttpResponse {
  const { code, reason, message, retryAfterSeconds } = refusal;
  if (refusal instanceof Misfit) {
    return envelopeAnswer(refusal.status, { error: { code, message, details: refusal.details } });
  }
  return errorAnswer(code, retryAfterSeconds, reason === "unknown_charset" ? message : undefined);
}

export function showErrorAsPage(
  response: HttpResponse,
  request: HttpRequest,
  requestId: string,
): void {
  const envelope = response.status >= 400 && isPlainForm(request) && ownErrors.get(response);
  if (!envelope) return;
  response.headers["content-type"] = "text/html; charset=utf-8";
  response.body = errorPage(envelope, requestId);
}

/** Whatever an answer holds, it renders as an opaque document that runs no script. */
export function addStandardHeaders({ headers }: HttpResponse, requestId: string): void {
  headers["content-security-policy"] = "default-src 'none'; sandbox";
  headers["x-content-type-options"] = "nosniff";
  headers["cache-control"] ??= "no-store";
  headers["x-request-id"] = requestId;
}
