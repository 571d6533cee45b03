import { humanize } from "@/components/ui/format";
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

/** A write whose answer was lost. Called a plain failure, it would be sent again and made twice. */
export class UnconfirmedWrite extends Error {
  constructor(cause: unknown) {
    super("No answer came back, so this may have gone through. Check before you try again.", {
      cause,
    });
  }
}

/** The connection failed, or a proxy gave up on Portico. Portico's own 504 has the code `timeout`. */
function isUnanswered(error: unknown): boolean {
  const isFromProxy = hasStatus(error, 502) || (hasStatus(error, 504) && error.code !== "timeout");
  return isFromProxy || error instanceof TypeError;
}

const send = createClient<Operations>("", () => ({ "x-csrf-token": csrfToken }), parseAnswer);

export const api: typeof send = (route, ...rest) =>
  send(route, ...rest).catch((error: unknown) => {
    throw !route.startsWith("GET ") && isUnanswered(error) ? new UnconfirmedWrite(error) : error;
  });

/** The address of a GET operation, for a download link. */
export function urlOf<Key extends Route>(route: Key, input: Input<Key>): string {
  return toRequest(route, input as object).url;
}

export function hasStatus(error: unknown, status: number): error is ApiError {
  return error instanceof ApiError && error.status === status;
}

/** A refusal of fields names them as the API does. This gives `labels` for them, or else plain words. */
function describeFields({ message, details }: ApiError, labels?: Map<string, string>): string {
  const lines = details.map(({ field, message }) => (field ? `${field}: ${message}` : message));
  if (message !== lines.join("; ")) return message;
  return details
    .map(({ field, message }) => {
      if (!field) return message;
      const name = field.split(".").findLast((part) => !/^\d+$/.test(part)) ?? field;
      return `${labels?.get(field) ?? humanize(name)}: ${message}`;
    })
    .join("; ");
}

export function describeError(error: unknown, labels?: Map<string, string>): string {
  if (error instanceof ApiError) return describeFields(error, labels);
  // `fetch` rejects with a bare TypeError when the connection fails.
  if (error instanceof TypeError) return "Portico could not be reached. Check the connection.";
  return error instanceof Error ? error.message : String(error);
}
