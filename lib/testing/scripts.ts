import type { ApiCaller } from "./api-caller";

let count = 0;

interface ScriptOptions {
  name?: string;
  language?: "starlark" | "python";
  project?: string;
  description?: string;
  /** The owner's API key. Default: the administrator's. */
  key?: string;
}

/** Removes the indentation that a template string has in a test, and its first line break. */
export function dedent(source: string): string {
  if (!source.startsWith("\n")) return source;
  const indent = /^\n+( *)/.exec(source)![1]!;
  return source.replaceAll(`\n${indent}`, "\n").slice(1).trimEnd() + "\n";
}

/** Creates a script over REST, with a name of its own unless given one, and returns it. */
export function createScript(portico: ApiCaller, source: string, options: ScriptOptions = {}) {
  const { key, name = `script-${++count}`, ...fields } = options;
  return portico.ok(
    "POST",
    "/portal/scripts",
    { name, source: dedent(source), ...fields },
    { key },
  );
}

/** Saves a new version. It returns the whole answer, since a test may expect a refusal. */
export function saveScript(
  portico: ApiCaller,
  id: string,
  source: string,
  { key, ...fields }: { key?: string; [field: string]: unknown } = {},
) {
  const body = { source: dedent(source), ...fields };
  return portico.api("PUT", `/portal/scripts/${id}/source`, body, { key });
}
