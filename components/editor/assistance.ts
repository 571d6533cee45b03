import type { ReferenceEntry, ScriptFunction, ScriptLanguage } from "@/lib/scripts/schemas";
import { CONNECTION_KINDS } from "@/lib/platform/declarations";
import { cursorContext, type OpenCall, trailingName } from "./cursor-context";
import { CONSTANTS, KEYWORDS } from "./grammar";
import { fullName, moduleBeingImported } from "./imported-names";

/** What the editor knows about: the same table as `help()`, and what this deployment has. */
export interface Vocabulary {
  language: ScriptLanguage;
  reference: readonly ReferenceEntry[];
  connections: readonly { name: string; kind: string }[];
  functions: readonly ScriptFunction[];
}

export interface Suggestion {
  label: string;
  kind: ReferenceEntry["kind"] | "keyword" | "connection" | "parameter" | "word";
  detail?: string;
  doc?: string;
}

const REQUEST_KEY_OPENING = /\breq(uest)?(\[|\.get\()$/;
const VALUE_TYPES = /^(str|string|list|dict|set|bytes)\./;

function entriesOf({ reference, functions }: Vocabulary): ReferenceEntry[] {
  const stars = { normal: "", keyword_only: "", args: "*", kwargs: "**" };
  const own = functions.map(({ name, doc, parameters }) => ({
    name,
    kind: "function" as const,
    signature: `${name}(${parameters.map(({ name, kind }) => stars[kind] + name).join(", ")})`,
    doc: doc ?? "",
  }));
  return [...own, ...reference.filter(({ kind }) => kind !== "request_key")];
}

function toSuggestion({ name, kind, signature, doc }: ReferenceEntry): Suggestion {
  return { label: name.slice(name.lastIndexOf(".") + 1), kind, detail: signature, doc };
}

function unique(suggestions: Suggestion[]): Suggestion[] {
  const seen = new Set<string>();
  return suggestions.filter(({ label }) => !seen.has(label) && seen.add(label));
}

/** What a dotted name refers to. A value's type is unknown, so a method is found by its name. */
function lookUp(name: string, vocabulary: Vocabulary): ReferenceEntry | undefined {
  const entries = entriesOf(vocabulary);
  const exact = entries.find((entry) => entry.name === name);
  if (exact || !name.includes(".")) return exact;
  const member = name.slice(name.lastIndexOf("."));
  return entries.find((entry) => VALUE_TYPES.test(entry.name) && entry.name.endsWith(member));
}

/** Each parameter's place in a signature such as `query(sql, params={"a": 1, "b": 2})`. */
function parametersOf(signature: string): { name: string; start: number; end: number }[] {
  const open = signature.indexOf("(") + 1;
  const list = signature.slice(open, signature.lastIndexOf(")"));
  const parameter = /\*{0,2}(\w+)(?:"[^"]*"|'[^']*'|\([^)]*\)|\[[^\]]*\]|\{[^}]*\}|[^,])*/g;
  return Array.from(list.matchAll(parameter), ({ 0: text, 1: name = "", index }) => ({
    name,
    start: open + index,
    end: open + index + text.length,
  }));
}

interface SignatureHelp {
  signature: string;
  doc: string;
  parameters: ReturnType<typeof parametersOf>;
  active: number;
}

function helpFor(call: OpenCall | undefined, vocabulary: Vocabulary): SignatureHelp | undefined {
  const entry = call && lookUp(call.callee, vocabulary);
  if (!entry?.signature || !call) return undefined;
  const parameters = parametersOf(entry.signature);
  const keyword = /^(\w+)\s*=(?!=)/.exec(call.argument)?.[1];
  const active = keyword
    ? parameters.findIndex(({ name }) => name === keyword)
    : call.argumentIndex;
  return { signature: entry.signature, doc: entry.doc, parameters, active };
}

function withFullName(call: OpenCall | undefined, source: string): OpenCall | undefined {
  return call && { ...call, callee: fullName(call.callee, source) };
}

export function signatureAt(before: string, vocabulary: Vocabulary): SignatureHelp | undefined {
  return helpFor(withFullName(cursorContext(before).call, before), vocabulary);
}

function requestKeys({ reference }: Vocabulary): ReferenceEntry[] {
  return reference.filter(({ kind }) => kind === "request_key");
}

function suggestInString(
  opening: string,
  call: OpenCall | undefined,
  vocabulary: Vocabulary,
): Suggestion[] {
  if (REQUEST_KEY_OPENING.test(opening.slice(-20)))
    return requestKeys(vocabulary).map(toSuggestion);
  const help = helpFor(call, vocabulary);
  if (!call || help?.parameters[help.active]?.name !== "connection") return [];
  return vocabulary.connections
    .filter(({ kind }) => CONNECTION_KINDS.get(call.callee)?.includes(kind))
    .map(({ name, kind }) => ({ label: name, kind: "connection", detail: kind }));
}

/** The entries directly under `prefix`, which is empty or ends in a dot. */
function membersOf(prefix: string, entries: ReferenceEntry[]): Suggestion[] {
  const under = entries.filter(({ name }) => name.startsWith(prefix));
  const pathOf = ({ name }: ReferenceEntry): string[] => name.slice(prefix.length).split(".");
  return [
    ...under.filter((entry) => pathOf(entry).length === 1).map(toSuggestion),
    // `platform.kv` may have no entry of its own.
    ...under
      .filter(({ kind }) => kind !== "method")
      .map((entry) => ({ label: pathOf(entry)[0] ?? "", kind: "module" as const })),
  ];
}

export function suggestionsAt(before: string, vocabulary: Vocabulary): Suggestion[] {
  const { inComment, stringStart, call } = cursorContext(before);
  if (inComment) return [];
  if (stringStart !== undefined)
    return suggestInString(before.slice(0, stringStart), call, vocabulary);

  const typed = trailingName(before);
  if (/^\d/.test(typed) || /["']$/.test(before)) return [];
  const entries = entriesOf(vocabulary);
  const module = moduleBeingImported(before);
  if (module) return unique(membersOf(`${module}.`, entries));
  const prefix = typed.slice(0, typed.lastIndexOf(".") + 1);
  if (prefix) {
    const members = membersOf(fullName(prefix, before), entries);
    const methods = entries.filter(({ name }) => VALUE_TYPES.test(name)).map(toSuggestion);
    return unique(members.length > 0 ? members : methods);
  }

  const parameters =
    call?.argument === typed ? (signatureAt(before, vocabulary)?.parameters ?? []) : [];
  const words = before.slice(0, before.length - typed.length).match(/\b[A-Za-z_]\w+/g) ?? [];
  return unique([
    ...parameters.map(({ name }) => ({ label: `${name}=`, kind: "parameter" as const })),
    ...membersOf("", entries),
    ...[...KEYWORDS[vocabulary.language], ...CONSTANTS].map((label) => ({
      label,
      kind: "keyword" as const,
    })),
    ...words.map((label) => ({ label, kind: "word" as const })),
  ]);
}

/** Describes the word that `before` ends with. */
export function describeAt(before: string, vocabulary: Vocabulary): ReferenceEntry | undefined {
  const { inComment, stringStart } = cursorContext(before);
  if (inComment) return undefined;
  if (stringStart === undefined) return lookUp(fullName(trailingName(before), before), vocabulary);
  if (!REQUEST_KEY_OPENING.test(before.slice(0, stringStart).slice(-20))) return undefined;
  return requestKeys(vocabulary).find(
    ({ name }) => name === `req.${before.slice(stringStart + 1)}`,
  );
}
