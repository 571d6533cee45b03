/** The reference table, read from the records that define the functions themselves. */
import type { DialectName } from "../dialects";
import {
  Builtin,
  ClassMethod,
  Module,
  Property,
  StaticMethod,
  Type,
  isInternalName,
} from "../runtime";
import type { NativeModule, Value } from "../runtime";

export interface ReferenceEntry {
  /** `len`, `str.split`, `json` or `json.encode`. */
  name: string;
  kind: "function" | "method" | "type" | "module" | "constant";
  /** `split(sep=None, maxsplit=-1)`, or only the last part of the name for what is not called. */
  signature: string;
  doc: string;
}

export interface Catalog {
  readonly builtins: readonly (Builtin | Type)[];
  readonly modules: readonly NativeModule[];
}

function isPublic(name: string): boolean {
  return !isInternalName(name);
}

export function typeEntries(type: Type, name: string, dialect: DialectName): ReferenceEntry[] {
  const constructor = type.constructors[dialect];
  const doc = [type.doc, constructor?.doc].filter(Boolean).join(" ");
  const entries: ReferenceEntry[] = [
    { name, kind: "type", signature: constructor?.header ?? type.name, doc },
  ];
  for (const [key, member] of type.members[dialect]) {
    const wrapped =
      member instanceof StaticMethod || member instanceof ClassMethod ? member.method : member;
    const declared = wrapped instanceof Property ? wrapped.getter : wrapped;
    if (!isPublic(key) || !(declared instanceof Builtin)) continue;
    const isRead = member instanceof Property;
    entries.push({
      name: `${name}.${key}`,
      kind: isRead ? "constant" : "method",
      signature: isRead ? key : declared.header,
      doc: declared.doc,
    });
  }
  return entries;
}

function valueEntries(value: Value, name: string, dialect: DialectName): ReferenceEntry[] {
  // A submodule is listed as a module of its own.
  if (value instanceof Module) return [];
  if (value instanceof Type) return typeEntries(value, name, dialect);
  if (value instanceof Builtin)
    return [{ name, kind: "function", signature: value.header, doc: value.doc }];
  return [{ name, kind: "constant", signature: name.slice(name.lastIndexOf(".") + 1), doc: "" }];
}

/** A `class`, or a `def` at the top level or in a class, with its one-line docstring. */
const DEFINITION = /^( {4})?(class|def) (\w+)(?:\(([^]*?)\))?:\n(?: +"""(.*)"""\n)?/gm;
const ASSIGNMENT = /^(\w+) = (?:\w+\.)?(\w*)/gm;

function tidyParameters(parameters: string): string {
  return parameters
    .replace(/\s+/g, " ")
    .trim()
    .replace(/^(self|cls)(, \/)?(, |$)/, "")
    .replace(/=_[A-Z]+/g, "=...")
    .replace(/,$/, "");
}

/** The members of a module that is written in Python, by its own headers and docstrings. */
function sourceEntries(module: string, source: string): ReferenceEntry[] {
  const entries: ReferenceEntry[] = [];
  let owner: { key: string; entry: ReferenceEntry } | undefined;
  for (const [, nested, keyword, key = "", parameters = "", doc = ""] of source.matchAll(
    DEFINITION,
  )) {
    const signature = `${key}(${tidyParameters(parameters)})`;
    if (!nested) {
      const kind = keyword === "class" ? "type" : "function";
      const entry: ReferenceEntry = {
        name: `${module}.${key}`,
        kind,
        signature: kind === "type" ? key : signature,
        doc,
      };
      owner = kind === "type" ? { key, entry } : undefined;
      entries.push(entry);
      const inherited = owner
        ? entries.filter(({ name }) => name.startsWith(`${module}.${parameters}.`))
        : [];
      if (!isPublic(parameters))
        entries.push(
          ...inherited.map((one) => ({ ...one, name: one.name.replace(parameters, key) })),
        );
    } else if (owner && key === "__init__")
      owner.entry.signature = signature.replace(key, owner.key);
    else if (owner && doc) {
      const isRead = new RegExp(`@property\\n +def ${key}\\(`).test(source);
      entries.push({
        name: `${owner.entry.name}.${key}`,
        kind: isRead ? "constant" : "method",
        signature: isRead ? key : signature,
        doc,
      });
    }
  }
  for (const [, key = "", aliased] of source.matchAll(ASSIGNMENT)) {
    const original = entries.find(
      ({ name, kind }) =>
        (kind === "function" || kind === "method") && name.endsWith(`.${aliased}`),
    );
    const signature = original?.signature.replace(/^\w+/, key) ?? key;
    entries.push({
      name: `${module}.${key}`,
      kind: original ? "function" : "constant",
      signature,
      doc: original?.doc ?? "",
    });
  }
  return entries.filter(({ name }) => name.split(".").every(isPublic));
}

export function moduleEntries(module: NativeModule, dialect: DialectName): ReferenceEntry[] {
  const { name, doc, source = "" } = module.definition;
  const natives = [...module.members[dialect]].filter(([key]) => isPublic(key));
  return [
    { name, kind: "module", signature: name, doc },
    ...natives.flatMap(([key, value]) => valueEntries(value, `${name}.${key}`, dialect)),
    ...sourceEntries(name, source),
  ];
}

export function catalogEntries(
  { builtins, modules }: Catalog,
  dialect: DialectName,
): ReferenceEntry[] {
  const has = (only: DialectName | undefined): boolean => (only ?? dialect) === dialect;
  return [
    ...builtins
      .filter((value) => (value instanceof Type ? value.constructors[dialect] : has(value.only)))
      .flatMap((value) => valueEntries(value, value.name, dialect)),
    ...modules
      .filter(({ name, definition }) => isPublic(name) && has(definition.only))
      .flatMap((module) => moduleEntries(module, dialect)),
  ];
}
