import { randomUUID } from "node:crypto";

let prefixMadeAt = 0;
let prefix = "";

/**
 * A version 7 UUID, which begins with the time. The audit log indexes every request's id, and ids
 * in order touch one page of that index where random ones touch them all.
 */
export function newRequestId(): string {
  const now = Date.now();
  if (now !== prefixMadeAt) {
    const time = now.toString(16).padStart(12, "0");
    prefix = `${time.slice(0, 8)}-${time.slice(8)}-7`;
    prefixMadeAt = now;
  }
  return prefix + randomUUID().slice(prefix.length);
}
