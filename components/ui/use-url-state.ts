import { useSearchParams } from "next/navigation";

/** `push` makes a step that the Back button undoes, as for opening an entry. */
type Update<Name extends string> = (
  changes: Partial<Record<Name, string>>,
  mode?: "push" | "replace",
) => void;

/**
 * State that lives in the address, so that it can be reloaded and shared. A value that equals its
 * default is left out.
 */
export function useUrlState<Name extends string>(
  defaults: Record<Name, string>,
): [Record<Name, string>, Update<Name>] {
  const params = useSearchParams();
  const names = Object.keys(defaults) as Name[];
  const state = Object.fromEntries(names.map((name) => [name, params.get(name) ?? defaults[name]]));

  function update(changes: Partial<Record<Name, string>>, mode = "replace"): void {
    const url = new URL(location.href);
    for (const name of names) {
      const value = changes[name];
      if (value === defaults[name]) url.searchParams.delete(name);
      else if (value !== undefined) url.searchParams.set(name, value);
    }
    // Next.js follows the History API, with no round trip to the server.
    history[mode === "push" ? "pushState" : "replaceState"](null, "", url);
  }

  return [state as Record<Name, string>, update];
}
