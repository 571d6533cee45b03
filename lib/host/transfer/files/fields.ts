// Scripts and tools as flat lists of fields, so that a change on the server is known by its name.
import { plainSource } from "@/lib/scripts/authoring/rehearsal";
import type { ScriptVersion } from "@/lib/scripts/types";
import type { Manifest } from "./manifest";
import { EXISTS, type Fields } from "./seen";

export const SOURCE = "source";

/** `{endpoint: {enabled}}` becomes `endpoint.enabled`. Deeper values stay whole. */
function flatten(parts: object): Fields {
  const fields = Object.entries(parts).flatMap(([name, part]: [string, unknown]) =>
    typeof part === "object" && part !== null && !Array.isArray(part)
      ? Object.entries(part).map(([field, value]): [string, unknown] => [`${name}.${field}`, value])
      : [[name, part] as [string, unknown]],
  );
  return Object.fromEntries(fields.filter(([, value]) => value !== undefined));
}

export function scriptFields(
  { language, source }: Pick<ScriptVersion, "language" | "source">,
  { id: _id, former_names: _formerNames, saved_by: _savedBy, ...manifest }: Manifest,
): Fields {
  return flatten({ ...manifest, [EXISTS]: true, [SOURCE]: [language, plainSource(source)] });
}

/** For an entry of a trigger's own file. */
export function entryFields(declaration: unknown): Fields {
  return declaration === undefined ? {} : flatten({ [EXISTS]: true, declaration });
}
