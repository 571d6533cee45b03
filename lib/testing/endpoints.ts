import { createHash, randomUUID } from "node:crypto";
import type { ApiCaller } from "./api-caller";

const HIGH_LIMIT = 100_000_000;

/** `handler('return {"json": 1}')` is the source of a `handle` with that body. */
export function handler(...lines: string[]): string {
  return `def handle(req):\n${lines.map((line) => `    ${line}\n`).join("")}`;
}

/**
 * Saves `source` and binds it, by default as a signed-in GET under a new name, with limits that no
 * test meets by accident. `options` holds the binding's fields, and the script's `language`.
 */
export async function publish(
  portico: ApiCaller,
  source: string,
  options: Record<string, any> = {},
) {
  const { language, endpoint: name = `e-${randomUUID().slice(0, 8)}`, ...fields } = options;
  const { id } = await portico.ok("POST", "/portal/scripts", { name, source, language });
  const api = `/portal/scripts/${id}`;
  const binding = {
    endpoint: name,
    auth_mode: "signed_in",
    rate_limit: HIGH_LIMIT,
    caller_rate_limit: HIGH_LIMIT,
    ...fields,
  };
  await portico.ok("PUT", `${api}/endpoint`, binding);
  return {
    id: id as string,
    name: name as string,
    /** The script's path under /api/v1. */
    api,
    path: `/endpoints/${name}`,
    /** Calls it with the administrator's key, with another `key`, or with none for `null`. */
    call(rest = "", init: RequestInit & { key?: string | null } = {}) {
      const { key = binding.auth_mode === "signed_in" ? portico.adminKey : null } = init;
      const headers = { ...(key && { authorization: `Bearer ${key}` }), ...init.headers };
      return portico.fetch(`/endpoints/${name}${rest}`, { ...init, headers });
    },
    save: (next: string) => portico.ok("PUT", `${api}/source`, { source: next }),
    rebind: (changes: object) => portico.ok("PUT", `${api}/endpoint`, { ...binding, ...changes }),
    failures: async (): Promise<any[]> => (await portico.ok("GET", `${api}/endpoint`)).failures,
    refusals: () => portico.ok("GET", `${api}/endpoint/refusals`),
  };
}

function zeroBits(answer: string): number {
  return Math.clz32(createHash("sha256").update(answer).digest().readUInt32BE());
}

/** The first answer, from the counter `from` on, whose hash has as many zero bits as `wanted`. */
export function findAnswer(challenge: string, wanted: (bits: number) => boolean, from = 0): string {
  for (let counter = from; ; counter++) {
    if (wanted(zeroBits(`${challenge}:${counter}`))) return `${challenge}:${counter}`;
  }
}

/** Fetches and solves a proof-of-work challenge, and gives the `X-Bot-Check` value. */
export async function passBotCheck(portico: ApiCaller, endpoint: string): Promise<string> {
  const response = await portico.fetch(`/botcheck/challenge?endpoint=${endpoint}`);
  if (!response.ok) throw new Error(`No challenge for ${endpoint}: ${response.status}`);
  const { challenge, difficulty } = await response.json();
  return findAnswer(challenge, (bits) => bits >= difficulty);
}
