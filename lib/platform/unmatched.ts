/*
 * An entry of an allowlist, a key or a persona may name what does not exist yet, so it is stored.
 * More often it is a slip, which would allow or deny nothing in silence. This file is safe in a
 * browser, so that a form warns while someone types, by the rules that the server's warnings use.
 */
import { DECLARED_TOOLS, matchesPattern, matchesTool } from "@/lib/access/identity/patterns";
import type { Actor } from "@/lib/kernel/base/actor";
import { allowlistAdmits, type Listable, serverListAdmits } from "./allowlist";

/** Everything that an entry could name, whether or not it is turned on. */
export interface KnownNames {
  endpoints: string[];
  connections: string[];
  tools: Listable[];
}

const LISTS = {
  endpoints: {
    noun: "endpoint",
    matches: (entry, { endpoints }) => endpoints.includes(entry),
  },
  connections: {
    noun: "connection",
    matches: (entry, { connections }) =>
      entry === "*" || connections.some((name) => matchesPattern(entry, name)),
  },
  tools: {
    noun: "tool",
    matches: (entry, { tools }) =>
      entry === DECLARED_TOOLS || tools.some((tool) => matchesTool(entry, tool)),
  },
  keyMutations: {
    noun: "tool",
    matches: (entry, { tools }) => tools.some((tool) => allowlistAdmits([entry], tool)),
  },
  serverMutations: {
    noun: "tool",
    matches: (entry, { tools }) => tools.some((tool) => serverListAdmits([entry], tool)),
  },
} satisfies Record<string, { noun: string; matches(entry: string, known: KnownNames): boolean }>;

export type ListKind = keyof typeof LISTS;

const ENTRIES_NAMED = 10;

/** A sentence that names the entries which match nothing, if there are any. */
export function whyUnmatched(
  kind: ListKind,
  entries: readonly string[] | null | undefined,
  known: KnownNames,
): string | undefined {
  const { noun, matches } = LISTS[kind];
  const unmatched = entries?.filter((entry) => !matches(entry, known)) ?? [];
  if (unmatched.length === 0) return undefined;
  const named = unmatched.slice(0, ENTRIES_NAMED).map((entry) => `"${entry}"`);
  const rest = unmatched.length - named.length;
  const sentence = `No ${noun} matches ${named.join(", ")}${rest > 0 ? ` or ${rest} more` : ""}.`;
  const meant = kind.endsWith("Mutations") && known.tools.find((it) => unmatched.includes(it.name));
  return meant ? `${sentence} For ${meant.name}, write ${meant.target}.` : sentence;
}

/** One sentence for each of a key's lists that has such entries. */
export function reachWarnings(reach: Actor["reach"] | null, known: KnownNames): string[] {
  return [
    whyUnmatched("endpoints", reach?.endpoints, known),
    whyUnmatched("tools", reach?.tools, known),
    whyUnmatched("keyMutations", reach?.mutationAllowlist, known),
  ].filter((warning) => warning !== undefined);
}
