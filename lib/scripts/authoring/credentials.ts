import type { Finding } from "../schemas";

/** Formats that are never anything but a credential. */
const CREDENTIALS: [what: string, pattern: RegExp][] = [
  ["a private key", /-----BEGIN (?:[A-Z0-9]{1,12} ){0,3}PRIVATE KEY(?: BLOCK)?-----/],
  ["an AWS access key", /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/],
  ["a Google Cloud key", /\bAIza[\w-]{35}|\bya29\.[\w-]{30}|\bGOCSPX-[\w-]{28}/],
  ["an Azure storage key", /\bAccountKey=[A-Za-z0-9+/]{86}==/],
  ["a GitHub token", /\bgh[pousr]_[A-Za-z0-9]{36}|\bgithub_pat_\w{22}/],
  ["a GitLab token", /\bglpat-[\w-]{20}/],
  ["a Slack token", /\bxox[abprs]-\d{6,20}-[A-Za-z0-9-]{10}/],
  ["a Stripe key", /\b[rs]k_live_[A-Za-z0-9]{20}/],
];

/** Where a source holds a credential. The findings never repeat it. */
export function findCredentials(source: string): Finding[] {
  return CREDENTIALS.flatMap(([what, pattern]): Finding[] => {
    const index = source.search(pattern);
    if (index === -1) return [];
    const lines = source.slice(0, index).split(/\r\n?|\n/);
    const column = [...(lines.at(-1) ?? "")].length + 1;
    const message = `This looks like ${what}. Store it under Admin > Secrets and use it through a connection.`;
    return [{ severity: "error", line: lines.length, column, message }];
  });
}
