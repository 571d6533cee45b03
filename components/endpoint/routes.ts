import type { ScriptFunction } from "@/lib/scripts/schemas";
import type { BindingFields } from "@/lib/triggers/endpoints/binding";
import type { RouteSettings } from "@/lib/triggers/endpoints/route-settings";

/** A binding's routes, or what its methods and path come to. */
export function routesOf({ routes, methods, path }: BindingFields): RouteSettings[] {
  return routes ?? methods.map((method) => ({ method, path, function: "handle" }));
}

/** The functions that can be called with `req` alone, those that look like handlers first. */
export function possibleHandlers(functions: readonly ScriptFunction[]): string[] {
  const callable = functions.filter(
    ({ parameters: [first, ...rest] }) =>
      (first?.kind === "normal" || first?.kind === "args") &&
      !rest.some(({ required }) => required),
  );
  return [...new Set([...callable.filter(looksLikeHandler), ...callable])].map(({ name }) => name);
}

export function looksLikeHandler({ name, parameters }: ScriptFunction): boolean {
  return name === "handle" || /^_?req(uest)?$/.test(parameters[0]?.name ?? "");
}
