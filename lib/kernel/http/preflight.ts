import type { HttpRequest, HttpResponse } from "./records";

const CACHE_SECONDS = "600";

/** Whether a browser is asking what a page on another origin may send. */
export function isPreflight({ method, headers }: HttpRequest): boolean {
  return method === "OPTIONS" && headers.origin !== undefined;
}

export function preflightResponse(methods: readonly string[], headers = ""): HttpResponse {
  return {
    status: 204,
    headers: {
      "access-control-allow-methods": methods.join(", "),
      "access-control-allow-headers": headers,
      "access-control-max-age": CACHE_SECONDS,
    },
  };
}
