import type { PorticoError } from "@/lib/kernel/base/errors";
import type { HttpResponse } from "./records";

export const JSON_TYPE = "application/json; charset=utf-8";
export const STATUSES_WITHOUT_BODY = new Set([204, 205, 304]);

export function textResponse(status: number, type: string, body: string): HttpResponse {
  return {
    status,
    headers: {
      "content-type": type,
      "cache-control": "no-store",
      "x-content-type-options": "nosniff",
    },
    body,
  };
}

export function jsonResponse(status: number, value: unknown): HttpResponse {
  return textResponse(status, JSON_TYPE, JSON.stringify(value));
}

export function errorResponse(error: PorticoError): HttpResponse {
  const response = jsonResponse(error.status, error.toEnvelope());
  if (error.retryAfterSeconds !== undefined) {
    response.headers["retry-after"] = String(error.retryAfterSeconds);
  }
  return response;
}
