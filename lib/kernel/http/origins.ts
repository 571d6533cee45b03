import { z } from "zod";

const LOOPBACK_NAMES = new Set(["localhost", "127.0.0.1", "[::1]"]);

function isOrigin(text: string): boolean {
  if (!URL.canParse(text) || text.includes("*")) return false;
  const url = new URL(text);
  return /^https?:$/.test(url.protocol) && url.href === `${url.origin}/`;
}

/** Stored as a browser sends it: in lower case, with no default port and no trailing slash. */
export const origin = z
  .string()
  .trim()
  .refine(isOrigin, {
    error: "Give one origin, such as https://www.example.com, with no path and no wildcard",
    abort: true,
  })
  .overwrite((text) => (isOrigin(text) ? new URL(text).origin : text));

export function isLoopbackName(hostname: string): boolean {
  return LOOPBACK_NAMES.has(hostname);
}

/** Whether two addresses have one origin, taking `localhost` and `127.0.0.1` as the same host. */
export function isSameServer(one: URL, other: URL): boolean {
  if (one.protocol !== other.protocol || one.port !== other.port) return false;
  return one.hostname === other.hostname || [one.hostname, other.hostname].every(isLoopbackName);
}
