import { write } from "../builtins/output";
import type { Loader } from "../loader";
import {
  BoundMethod,
  Builtin,
  Module,
  NativeModule,
  ScriptFunction,
  Type,
  builtin,
  machine,
  tick,
  tryAttribute,
  typeOf,
  valueError,
  wait,
} from "../runtime";
import type { Steps, Value } from "../runtime";
import { didYouMean } from "../runtime/spelling";
import {
  catalogEntries,
  moduleEntries,
  typeEntries,
  type Catalog,
  type ReferenceEntry,
} from "./entries";

function describe(
  { signature, doc }: Pick<ReferenceEntry, "signature" | "doc">,
  indent = "",
): string {
  return `${indent}${signature}\n${doc && `${doc.replace(/^[ \t]*/gm, `${indent}    `)}\n`}`;
}

function parentOf(name: string): string {
  return name.slice(0, Math.max(name.lastIndexOf("."), 0));
}

/** The entry with a name, and those directly inside it. */
function page(entries: readonly ReferenceEntry[], name: string): string | undefined {
  const entry = entries.find((one) => one.name === name);
  if (!entry) return undefined;
  const members = entries
    .filter((one) => parentOf(one.name) === name)
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  const owner = entry.kind === "module" ? "" : parentOf(name);
  const heading = describe({ ...entry, signature: (owner && `${owner}.`) + entry.signature });
  return (
    heading +
    (members.length > 0 ? "\n" : "") +
    members.map((member) => describe(member, "  ")).join("")
  );
}

function overview(entries: readonly ReferenceEntry[]): string {
  const names = (wanted: (entry: ReferenceEntry) => boolean): string =>
    entries
      .filter(wanted)
      .map(({ name }) => name)
      .sort()
      .join(", ");
  return [
    `Builtins: ${names(({ name, kind }) => kind !== "module" && !name.includes("."))}`,
    `Modules: ${names(({ kind }) => kind === "module")}`,
    'For more, pass a value or a name: help(len), help("str.split"), help("json").\n',
  ].join("\n");
}

function topicPage(entries: readonly ReferenceEntry[], topic: string): string {
  if (["", "builtins", "modules"].includes(topic)) return overview(entries);
  const found = page(entries, topic);
  if (found !== undefined) return found;
  const hint = didYouMean(
    topic,
    entries.map(({ name }) => name),
  );
  throw valueError(`help: no topic "${topic.slice(0, 100)}"${hint}; help() lists them`);
}

function* docOf(value: Value): Steps<string> {
  const doc =
    value instanceof ScriptFunction ? value.code.doc : yield* wait(tryAttribute(value, "__doc__"));
  return typeof doc === "string" ? doc.trim() : "";
}

function* functionPage(definition: ScriptFunction, indent = ""): Steps<string> {
  const { names, optional, positional, varargs, kwargs } = definition.signature;
  const parameters = names.map((name, index) => (optional[index] ? `${name}=...` : name));
  if (varargs || positional < names.length)
    parameters.splice(positional, 0, varargs ? "*args" : "*");
  if (kwargs) parameters.push("**kwargs");
  return describe(
    { signature: `${definition.name}(${parameters.join(", ")})`, doc: yield* docOf(definition) },
    indent,
  );
}

function* classPage(type: Type): Steps<string> {
  let text = `${describe({ signature: `class ${type.name}`, doc: yield* docOf(type) })}\n`;
  for (const [name, member] of [...type.members.python]) {
    const isShown = name === "__init__" || !name.startsWith("_");
    if (isShown && member instanceof ScriptFunction) text += yield* functionPage(member, "  ");
  }
  return text;
}

/** A library that the task has imported, or a module that its host supplies. */
function moduleOfTask(name: string): Module | undefined {
  const loader = machine.meter.modules as Loader | undefined;
  const found = loader?.imported.get(name) ?? loader?.predeclared(name);
  return found instanceof Module ? found : undefined;
}

function* modulePage(module: Module): Steps<string> {
  let text = `${describe({ signature: module.name, doc: module.doc })}\n`;
  for (const name of module.names().sort()) {
    const member = module.get(name);
    if (name.startsWith("_")) continue;
    if (member instanceof ScriptFunction) text += yield* functionPage(member, "  ");
    else
      text += describe(
        member instanceof Builtin
          ? { signature: member.header, doc: member.doc }
          : { signature: name, doc: "" },
        "  ",
      );
  }
  return text;
}

function* valuePage(entries: readonly ReferenceEntry[], value: Value): Steps<string> {
  const dialect = machine.dialect.name;
  if (typeof value === "string") {
    const module = moduleOfTask(value);
    return module ? yield* valuePage(entries, module) : topicPage(entries, value);
  }
  if (value instanceof BoundMethod) return yield* valuePage(entries, value.method);
  if (value instanceof ScriptFunction) return yield* functionPage(value);
  if (value instanceof Builtin) return describe({ signature: value.header, doc: value.doc });
  if (value instanceof Module) {
    const known = page(
      value instanceof NativeModule ? moduleEntries(value, dialect) : entries,
      value.name,
    );
    return known ?? (yield* modulePage(value));
  }
  const type = value instanceof Type ? value : typeOf(value);
  if (!type.scripted) return page(typeEntries(type, type.name, dialect), type.name)!;
  return page(entries, `${type.module}.${type.name}`) ?? (yield* classPage(type));
}

/** `catalog` is a function because `help` is itself in it. */
export function helpBuiltin(catalog: () => Catalog): Builtin {
  return builtin(
    "help(topic=None, /)",
    'Prints the manual for a value, or for a name such as "json" or "str.split".',
    function* (topic: Value | undefined) {
      const entries = catalogEntries(catalog(), machine.dialect.name);
      tick(entries.length);
      return yield* write(yield* valuePage(entries, topic ?? ""));
    },
  );
}
