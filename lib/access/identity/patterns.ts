/** The pattern for every declared tool, whatever its name and provider. */
export const DECLARED_TOOLS = "@declared";

/** What personas and keys know a tool by. */
export interface ToolIdentity {
  name: string;
  /** `platform` for the built-in tools, `files` for tool files, and anything else when declared. */
  providerId: string;
}

/** `*` stands for any run of characters. No regular expression is built, so none can backtrack. */
export function matchesPattern(pattern: string, text: string): boolean {
  if (!pattern.includes("*")) return pattern === text;
  const [first = "", ...middle] = pattern.split("*");
  const last = middle.pop() ?? "";
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const part of middle) {
    const found = text.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  return text.length - last.length >= position && text.endsWith(last);
}

export function matchesTool(pattern: string, { name, providerId }: ToolIdentity): boolean {
  if (pattern === DECLARED_TOOLS) return providerId !== "platform" && providerId !== "files";
  // A pattern without a provider is not tried on one, or `kv_*` would match all of `kv_tools`.
  return matchesPattern(pattern, pattern.includes(":") ? `${providerId}:${name}` : name);
}
