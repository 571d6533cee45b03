import { Builtin, NativeModule } from "@/lib/language";
import type { ReferenceEntry, ScriptLanguage } from "../schemas";
import { REQUEST_KEYS } from "./build-request";
import { PREDECLARED } from "./predeclared";
import { RUN, RUN_FIELDS } from "./run-object";

function entriesOf(module: NativeModule): ReferenceEntry[] {
  const members = [...module.members.starlark].flatMap(([key, member]): ReferenceEntry[] => {
    if (member instanceof NativeModule) return entriesOf(member);
    if (!(member instanceof Builtin)) return [];
    const name = `${module.name}.${key}`;
    return [{ name, kind: "function", signature: member.header, doc: member.doc }];
  });
  return [{ name: module.name, kind: "module", doc: module.doc }, ...members];
}

/** Everything that a managed script can name, read from the definitions themselves. */
export function scriptReference(language: ScriptLanguage): ReferenceEntry[] {
  const modules = Object.values(PREDECLARED).filter((value) => value instanceof NativeModule);
  const entries: ReferenceEntry[] = [
    ...modules.flatMap(entriesOf),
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
  return entries;
}
