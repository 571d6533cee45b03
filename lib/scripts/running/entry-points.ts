import type { ScriptFunction, ScriptKind } from "../schemas";

/** The functions that Portico calls by name, and how many arguments it gives each. */
const ENTRY_POINTS = new Map([
  ["handle", { count: 1, signature: "handle(req)" }],
  ["main", { count: 0, signature: "main()" }],
]);

export function kindOf(functions: readonly ScriptFunction[]): ScriptKind {
  return functions.some(({ name }) => ENTRY_POINTS.has(name)) ? "script" : "library";
}

export function signatureOf(name: string, takesRequest = false): string {
  if (takesRequest) return `${name}(req)`;
  return ENTRY_POINTS.get(name)?.signature ?? `${name}()`;
}

/** False for a `handle`, a `main` or a route's function that cannot be called as Portico calls it. */
export function hasUsableSignature(
  { name, parameters }: ScriptFunction,
  takesRequest = false,
): boolean {
  const count = takesRequest ? 1 : ENTRY_POINTS.get(name)?.count;
  if (count === undefined) return true;
  const positional = parameters.filter(({ kind }) => kind === "normal" || kind === "args");
  const given = positional.slice(0, count);
  return (
    given.length === count && parameters.every((each) => !each.required || given.includes(each))
  );
}

export function defines(
  functions: readonly ScriptFunction[],
  name: string,
  takesRequest = false,
): boolean {
  return functions.some((each) => each.name === name && hasUsableSignature(each, takesRequest));
}
