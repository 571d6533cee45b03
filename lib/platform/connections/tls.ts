import type { TlsSettings } from "./schemas";

export const CONNECT_TIMEOUT_MS = 10_000;

export function tlsOptions({ mode, ca }: TlsSettings): {
  rejectUnauthorized: boolean;
  ca: string | undefined;
} {
  return { rejectUnauthorized: mode !== "unverified", ca: ca ?? undefined };
}
