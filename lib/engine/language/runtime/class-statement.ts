/**
 * The `class` statement and `super()`, for emitted code.
 *
 * A class body keeps its names in variables, as a function does, and makes a dict of them at its
 * end. A script's classes are made on every request, so that is all that most of them pay for. When
 * the metaclass has `__prepare__`, each binding also passes through the mapping that it gave.
 */
import { metaclassFor } from "./ancestry";
import { Super, getAttribute } from "./attributes";
import { callSpecial, callWithKeywords } from "./call";
import { ClassCell, defineClass } from "./classes";
import { Dict } from "./dict";
import { typeError } from "./errors";
import { Cell, type ScriptFunction } from "./functions";
import { toArray } from "./iterate";
import { TYPE, Type, typeName, typeOf, type Value } from "./object";
import { deleteItem, setItem } from "./subscript";
import { after, hold, run, wait, type Outcome, type Steps } from "./suspend";
import { Tuple } from "./values";

function heading({ code }: ScriptFunction): [string, Value][] {
  return [
    ["__module__", code.source.moduleName],
    ["__qualname__", code.qualifiedName],
    ["__doc__", code.doc ?? null],
  ];
}

export function namespaceOf(
  body: ScriptFunction,
  names: readonly string[],
  values: readonly (Value | undefined)[],
  annotations: Dict | undefined,
): Dict {
  const namespace = Dict.from(heading(body));
  if (annotations) namespace.set("__annotations__", annotations);
  values.forEach((value, index) => value !== undefined && namespace.set(names[index]!, value));
  return namespace;
}

/** Binds a name in a prepared namespace, and gives what it then reads as: an enum replaces `auto()`. */
export function bindPrepared(
  namespace: Dict,
  name: string,
  value: Value | undefined,
): Outcome<unknown> {
  if (value === undefined)
    return namespace.has(name) ? after(deleteItem(namespace, name), () => undefined) : undefined;
  return after(setItem(namespace, name, value), () => namespace.get(name));
}

/** `usesCell`: a method needs the class, for `super()` or `__class__`. */
export function buildClass(
  body: ScriptFunction,
  bases: Value[],
  keywords: Dict,
  usesCell: boolean,
): Outcome {
  const cell = new Cell(undefined);
  if (keywords.has("metaclass") || bases.some((base) => typeOf(base) !== TYPE))
    return run(buildByMetaclass(body, bases, keywords, cell, usesCell), [body, bases, keywords]);
  return after(body.entry(body as never, cell), (namespace) =>
    defineClass(TYPE, body.name, bases, namespace as Dict, keywords, cell),
  );
}

/** A base such as `List[int]` is no class, and names those that it stands for. */
function* resolveBases(listed: Value[]): Steps<Tuple> {
  const bases = hold<Value[]>([]);
  for (const base of listed) {
    const entries =
      base instanceof Type ? undefined : callSpecial(base, "__mro_entries__", new Tuple(listed));
    if (entries === undefined) bases.push(base);
    else for (const entry of yield* wait(toArray(yield entries))) bases.push(entry);
  }
  return new Tuple(bases);
}

function* prepare(
  meta: Value,
  name: string,
  bases: Tuple,
  keywords: Dict,
): Steps<Dict | undefined> {
  if (!(meta instanceof Type) || meta.lookup("__prepare__") === undefined) return undefined;
  const made = yield callWithKeywords(
    yield getAttribute(meta, "__prepare__"),
    [name, bases],
    keywords,
  );
  if (made instanceof Dict) return hold(made);
  throw typeError(`${meta.name}.__prepare__() must return a dict, not ${typeName(made)}`);
}

function* buildByMetaclass(
  body: ScriptFunction,
  listed: Value[],
  keywords: Dict,
  cell: Cell,
  usesCell: boolean,
): Steps {
  const bases = yield* resolveBases(listed);
  const wanted = keywords.delete("metaclass") ?? TYPE;
  const meta = hold(wanted instanceof Type ? metaclassFor(wanted, bases.items) : wanted);
  const prepared = yield* prepare(meta, body.name, bases, keywords);
  if (prepared) {
    for (const [name, value] of heading(body))
      if (value !== null) yield setItem(prepared, name, value);
  }
  const own = hold((yield body.entry(body as never, cell, prepared)) as Dict);
  if (own.get("__doc__") === null) own.delete("__doc__");
  if (prepared && own.has("__annotations__"))
    prepared.set("__annotations__", own.get("__annotations__")!);
  const namespace = prepared ?? own;
  if (usesCell) namespace.set("__classcell__", new ClassCell(cell));
  if (meta === TYPE) return yield defineClass(TYPE, body.name, bases.items, namespace, keywords);
  return yield callWithKeywords(meta, [body.name, bases, namespace], keywords);
}

export function makeSuper(owner: Value | undefined, receiver: Value | undefined): Super {
  if (!(owner instanceof Type) || !owner.base || receiver === undefined) {
    throw typeError("super() needs a class and an instance: call it in a method");
  }
  const related =
    typeOf(receiver).isSubtypeOf(owner) ||
    (receiver instanceof Type && receiver.isSubtypeOf(owner));
  if (!related) throw typeError("super(type, obj): obj must be an instance or subtype of type");
  return new Super(owner, receiver);
}
