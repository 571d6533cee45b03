import { NativeModule } from "@/lib/engine/language";
import { languageReference, moduleEntries } from "@/lib/engine/language/reference";
import type { ReferenceEntry, ScriptLanguage } from "../schemas";
import { REQUEST_KEYS } from "./request";
import { GROUP_MODULES } from "./platform-module";
import { PREDECLARED } from "./predeclared";
import { RUN, RUN_FIELDS } from "./run-object";

/** Everything that a managed script can name, read from the definitions themselves. */
export function scriptReference(language: ScriptLanguage): ReferenceEntry[] {
  const modules = [...Object.values(PREDECLARED), ...Object.values(GROUP_MODULES)].filter(
    (value) => value instanceof NativeModule,
  );
  const entries: ReferenceEntry[] = [
    ...modules.flatMap((module) => moduleEntries(module, language)),
    { name: "run", kind: "module", doc: RUN.type.doc ?? "" },
  ];
  for (const { name, doc } of RUN_FIELDS)
    entries.push({ name: `run.${name}`, kind: "constant", doc });
  for (const [key, doc] of REQUEST_KEYS)
    entries.push({ name: `req.${key}`, kind: "request_key", doc });
  if (language === "python") {
    entries.push({
      name: "PlatformError",
      kind: "type",
      doc: "What a failed platform call raises.",
    });
  }
  return [...entries, ...languageReference(language)];
}
