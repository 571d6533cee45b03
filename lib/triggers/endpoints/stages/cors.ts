import { labelled } from "@/lib/kernel/base/field-labels";
import { Refusal } from "@/lib/scripts/activity/refusal";
import { preflightResponse } from "@/lib/kernel/http/preflight";
import type { HttpRequest, HttpResponse } from "@/lib/kernel/http/records";
import type { Binding } from "../binding";

const ALLOWED_HEADERS = "Content-Type, Authorization, X-API-Key, X-Bot-Check";
const HIDDEN_ORIGIN =
  "The browser hid the page's origin. It does so for a local file, and for a plain form on a page " +
  "whose Referrer-Policy is no-referrer or same-origin: use strict-origin there.";

/** The origin of the page that sent the request, when that page is not Portico's own. */
export function foreignOrigin(
  { headers: { origin, host } }: HttpRequest,
  publicUrl: string | undefined,
): string | undefined {
  if (origin === undefined || origin === publicUrl) return undefined;
  // A proxy that ends TLS leaves the scheme unknown.
  return origin === `http://${host}` || origin === `https://${host}` ? undefined : origin;
}

export function checkOrigin({ allowed_origins }: Binding, origin: string | undefined): void {
  if (origin === undefined || allowed_origins.includes(origin)) return;
  const detail =
    origin === "null" ? HIDDEN_ORIGIN : `${origin} is not in ${labelled("allowed_origins")}.`;
  throw new Refusal("unlisted_origin", detail);
}

export function allowMethods(methods: readonly string[]): HttpResponse {
  return preflightResponse(methods, ALLOWED_HEADERS);
}

/** Credentials are never allowed, so no browser lets another site use a session. */
export function addCorsHeaders(
  { headers }: HttpResponse,
  { allowed_origins }: Binding,
  origin: string | undefined,
): void {
  if (allowed_origins.length === 0) return;
  // Also without an Origin: a cache must not give this answer to a page that needs the headers.
  headers.vary = headers.vary ? `${String(headers.vary)}, Origin` : "Origin";
  if (origin === undefined || !allowed_origins.includes(origin)) return;
  headers["access-control-allow-origin"] = origin;
  headers["access-control-expose-headers"] = "*, X-Request-Id, Retry-After";
}
