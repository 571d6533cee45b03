import {
  ApiError,
  createClient,
  type InputOf,
  type OutputOf,
  toRequest,
} from "@/lib/kernel/api/client";
import type { Operations } from "@/lib/host/server/services";
import { parseExact } from "./exact-json";

export type Route = keyof Operations;
export type Input<Key extends Route> = InputOf<Operations, Key>;
export type Output<Key extends Route> = OutputOf<Operations, Key>;
/** One entry of a list's `items`. */
export type Item<Key extends Route> =
  Output<Key> extends { items: (infer Entry)[] } ? Entry : never;

let csrfToken = "";

export function setCsrfToken(token: string): void {
  csrfToken = token;
}

/** The `ETag` that each answer came with. */
export const etags = new WeakMap<object, string>();

function parseAnswer(text: string, headers: Headers): unknown {
  const answer = parseExact(text);
  const etag = headers.get("etag");
  if (etag) etags.set(answer as object, etag);
  return answer;
}

export const api = createClient<Operations>("", () => ({ "x-csrf-token": csrfToken }), parseAnswer);

/** The address of a GET operation, for a download link. */
export function urlOf<Key extends Route>(route: Key, input: Input<Key>): string {
  return toRequest(route, input as object).url;
}

export function hasStatus(error: unknown, status: number): error is ApiError {
  return error instanceof ApiError && error.status === status;
}

export function describeError(error: unknown): string {
  // `fetch` rejects with a bare TypeError when the connection fails.
  if (error instanceof TypeError) return "Portico could not be reached. Check the connection.";
  return error instanceof Error ? error.message : String(error);
}
