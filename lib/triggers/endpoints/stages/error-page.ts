// A browser shows whatever answers a plain form, so its visitor gets Portico's errors as a page.
import type { ErrorCode, ErrorEnvelope } from "@/lib/kernel/base/errors";
import { escapeHtml } from "@/lib/kernel/base/html";
import type { HttpRequest } from "@/lib/kernel/http/records";

/**
 * What browsers accept when they load a page, and not when a script fetches. `text/html` alone is
 * also the default of Java's client, and `Sec-Fetch-Mode` is not sent over plain http.
 */
const NAVIGATION = "text/html,application/xhtml+xml";

const TRY_LATER = "Wait a moment, then go back and send it again.";
const TELL_OWNER = "If that does not help, tell the owner of the site.";
const UNKNOWN = "The form may not have been received";

/** A handler that failed or ran out of time may have done its work, so those promise nothing. */
const ADVICE: Partial<Record<ErrorCode, [title: string, advice: string]>> = {
  invalid_input: [
    "The form was not accepted",
    "Go back, check what you entered, and send it again.",
  ],
  too_large: ["The form is too large", "Go back, and choose smaller files or write less."],
  rate_limited: ["Too many forms are being sent", TRY_LATER],
  internal: [UNKNOWN, "Go back to try again."],
  timeout: [UNKNOWN, TRY_LATER],
  unavailable: [UNKNOWN, TRY_LATER],
};
const REFUSED = ["The form was not accepted", "Go back, and send it again with JavaScript on."];

export function isPlainForm({ method, headers }: HttpRequest): boolean {
  return method === "POST" && Boolean(headers.accept?.startsWith(NAVIGATION));
}

/** It tells no more of a cause than the JSON does. An endpoint's answer may load no style. */
export function errorPage({ error }: ErrorEnvelope, requestId: string): string {
  const [title, advice] = ADVICE[error.code] ?? REFUSED;
  return `<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>${title}</title>
<main>
<h1>${title}</h1>
<p>${advice} ${TELL_OWNER}</p>
<p>${escapeHtml(error.message)}</p>
<p><small>Request ${requestId}</small></p>
</main>
`;
}
