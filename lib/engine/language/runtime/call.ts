import { instantiate } from "./classes";
import { Dict } from "./dict";
import { typeError, type Exception } from "./errors";
import { BoundMethod, Builtin, Callable, ClassMethod, ScriptFunction } from "./functions";
import { MAX_DIRECT, StaticMethod } from "./functions";
import { Boxed } from "./instance";
import { isPython, tick } from "./machine";
import { BUILTIN, INT, Obj, Type, typeName, typeOf, type Value } from "./object";
import { didYouMean } from "./spelling";
import { after, type Outcome } from "./suspend";

/** Calls anything callable. The last `names.length` of `args` are passed by those keywords. */
export function call(callee: Value, args: readonly Value[], names?: readonly string[]): Outcome {
  if (callee instanceof Callable) {
    const direct = !names && args.length <= MAX_DIRECT && (callee.direct >> args.length) & 1;
    return enter(callee, direct ? args : bind(callee, args, names));
  }
  if (callee instanceof Type) return instantiate(callee, args, names);
  if (callee instanceof BoundMethod) return callOn(callee.method, callee.receiver, args, names);
  if (callee instanceof StaticMethod) return call(callee.method, args, names);
  const method = typeOf(callee).lookup("__call__");
  if (method !== undefined) return callMember(method, callee, args, names);
  const type = typeName(callee);
  throw typeError(`'${type}' object is not callable`, `invalid call of non-function (${type})`);
}

/** Spreading an array costs more than most calls, so the usual counts are written out. */
function enter(callee: Callable, p: readonly unknown[]): Outcome {
  const self = callee as never;
  if (p.length === 0) return callee.entry(self);
  if (p.length === 1) return callee.entry(self, p[0]);
  if (p.length === 2) return callee.entry(self, p[0], p[1]);
  if (p.length === 3) return callee.entry(self, p[0], p[1], p[2]);
  if (p.length === 4) return callee.entry(self, p[0], p[1], p[2], p[3]);
  if (p.length === 5) return callee.entry(self, p[0], p[1], p[2], p[3], p[4]);
  return callee.entry(self, ...p);
}

/** Calls a method with its receiver first, and joins them in one array only if it must. */
function enterMethod(method: Callable, receiver: Value, p: readonly Value[]): Outcome {
  const self = method as never;
  if (p.length < MAX_DIRECT && (method.direct >> (p.length + 1)) & 1) {
    if (p.length === 0) return method.entry(self, receiver);
    if (p.length === 1) return method.entry(self, receiver, p[0]);
    if (p.length === 2) return method.entry(self, receiver, p[0], p[1]);
    if (p.length === 3) return method.entry(self, receiver, p[0], p[1], p[2]);
    if (p.length === 4) return method.entry(self, receiver, p[0], p[1], p[2], p[3]);
    return method.entry(self, receiver, p[0], p[1], p[2], p[3], p[4]);
  }
  return enter(method, bind(method, withFirst(receiver, p)));
}

/** `[first, ...rest]`, which V8 would build through an iterator. */
export function withFirst(first: Value, rest: readonly Value[]): Value[] {
  const all = new Array<Value>(rest.length + 1);
  all[0] = first;
  for (let i = 0; i < rest.length; i++) all[i + 1] = rest[i]!;
  return all;
}

function callOn(
  method: Value,
  first: Value,
  args: readonly Value[],
  names?: readonly string[],
): Outcome {
  return !names && method instanceof Callable
    ? enterMethod(method, first, args)
    : call(method, withFirst(first, args), names);
}

/** `callee(*args, **kwargs)`. */
export function callWithKeywords(callee: Value, args: readonly Value[], kwargs: Dict): Outcome {
  if (kwargs.size === 0) return call(callee, args);
  return call(callee, [...args, ...kwargs.values()], kwargs.keys() as string[]);
}

/** Whether a class's attribute takes the instance as its first argument. */
export function bindsReceiver(member: Value | undefined): member is Callable {
  return member instanceof ScriptFunction || (member instanceof Builtin && !!member.owner);
}

/** The native methods of str, int and float take the plain value, not a bool or a Boxed. */
export function receiverFor(method: Value, receiver: Value): Value {
  if (typeOf(method) !== BUILTIN || !(method instanceof Builtin)) return receiver;
  if (typeof receiver === "boolean") return method.owner === INT ? Number(receiver) : receiver;
  return receiver instanceof Boxed && method.owner === typeOf(receiver.value)
    ? receiver.value
    : receiver;
}

/** Calls what `lookup` found on the receiver's type. */
export function callMember(
  member: Value,
  receiver: Value,
  args: readonly Value[],
  names?: readonly string[],
): Outcome {
  if (bindsReceiver(member)) {
    if (receiver instanceof Boxed) receiver = receiverFor(member, receiver);
    return callOn(member, receiver, args, names);
  }
  if (member instanceof ClassMethod) return callOn(member.method, typeOf(receiver), args, names);
  if (!(member instanceof Obj && member.type.scripted)) return call(member, args, names);
  const described = callSpecial(member, "__get__", receiver, typeOf(receiver));
  return after(described ?? member, (method) => call(method, args, names), args);
}

/** Calls a dunder method of the receiver's type; `undefined` when it has none. */
export function callSpecial(receiver: Value, name: string, ...args: Value[]): Outcome | undefined {
  const member = typeOf(receiver).lookup(name);
  return member === undefined ? undefined : callMember(member, receiver, args);
}

export function isCallable(value: Value): boolean {
  if (value instanceof Callable || value instanceof BoundMethod) return true;
  return value instanceof Type || typeOf(value).lookup("__call__") !== undefined;
}

const NO_NAMES: readonly string[] = [];

function bind(callee: Callable, args: readonly Value[], keywords = NO_NAMES): unknown[] {
  const { names, positional, positionalOnly, optional, varargs, kwargs } = callee.signature;
  const given = args.length - keywords.length;
  if (given > positional && !varargs) throw tooMany(callee, given);
  const bound = new Array<unknown>(names.length + (varargs ? 1 : 0) + (kwargs ? 1 : 0));
  for (let i = 0; i < given && i < positional; i++) bound[i] = args[i];
  const extra = kwargs ? new Dict() : undefined;
  for (let i = 0; i < keywords.length; i++) {
    const keyword = keywords[i]!;
    if (names.length > 64) tick(names.length >> 4);
    // Keywords most often come in the order of the parameters.
    const next = given + i;
    const isInOrder = next >= positionalOnly && next < names.length && names[next] === keyword;
    const index = isInOrder ? next : names.indexOf(keyword, positionalOnly);
    if (index < 0 ? extra?.has(keyword) : bound[index] !== undefined) {
      throw repeated(callee, keyword);
    }
    if (index >= 0) bound[index] = args[given + i];
    else if (extra) extra.set(keyword, args[given + i]!);
    else throw unexpected(callee, keyword);
  }
  for (let i = 0; i < names.length; i++) {
    if (bound[i] === undefined && !optional[i]) throw missing(callee, bound, given);
  }
  if (varargs) bound[names.length] = args.slice(Math.min(positional, given), given);
  if (extra) bound[bound.length - 1] = extra;
  return bound;
}

function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

function title(callee: Callable): string {
  if (callee instanceof ScriptFunction) {
    return isPython() ? `${callee.code.qualifiedName}()` : `function ${callee.name}`;
  }
  return isPython() ? `${callee.name}()` : `${callee.name}:`;
}

/** The counts that a caller would recognise: a native method's receiver is not among them. */
function arity(callee: Callable, given: number): { least: number; most: number; got: number } {
  const { positional, optional } = callee.signature;
  const hidden = callee instanceof Builtin && callee.owner ? 1 : 0;
  const least = optional.slice(0, positional).filter((is) => !is).length;
  return { least: least - hidden, most: positional - hidden, got: given - hidden };
}

function tooMany(callee: Callable, given: number): Exception {
  const { least, most, got } = arity(callee, given);
  const accepted = plural(most, "positional argument");
  const range = least === most ? accepted : `from ${least} to ${most} positional arguments`;
  const atMost = least === most ? "" : "at most ";
  const accepts = callee.signature.names.length === 0 ? "no arguments" : atMost + accepted;
  return typeError(
    `${title(callee)} takes ${range} but ${got} ${got === 1 ? "was" : "were"} given`,
    callee instanceof Builtin
      ? `${title(callee)} got ${plural(got, "argument")}, want ${atMost}${most}`
      : `${title(callee)} accepts ${accepts} (${got} given)`,
  );
}

function repeated(callee: Callable, keyword: string): Exception {
  return typeError(
    `${title(callee)} got multiple values for argument '${keyword}'`,
    `${title(callee)} got multiple values for parameter "${keyword}"`,
  );
}

function unexpected(callee: Callable, keyword: string): Exception {
  const { names, positionalOnly } = callee.signature;
  const hint = didYouMean(keyword, names.slice(positionalOnly));
  const got = callee instanceof Builtin ? "" : " got an";
  return typeError(
    names.includes(keyword)
      ? `${title(callee)} got some positional-only arguments passed as keyword arguments: '${keyword}'`
      : `${title(callee)} got an unexpected keyword argument '${keyword}'`,
    `${title(callee)}${got} unexpected keyword argument "${keyword}"${hint}`,
  );
}

function missing(callee: Callable, bound: readonly unknown[], given: number): Exception {
  const { names, optional, positional, positionalOnly } = callee.signature;
  const absent = names.filter((_, i) => bound[i] === undefined && !optional[i]);
  const byPosition = absent.filter((name) => names.indexOf(name) < positional);
  const listed = (byPosition.length > 0 ? byPosition : absent).map((name) => `'${name}'`);
  const kind = `required ${byPosition.length > 0 ? "positional" : "keyword-only"} argument`;
  const list = new Intl.ListFormat("en").format(listed);
  let starlark = `missing ${plural(absent.length, "argument")} (${absent.join(", ")})`;
  if (callee instanceof Builtin) {
    const { least, most, got } = arity(callee, given);
    starlark =
      names.indexOf(absent[0]!) < positionalOnly
        ? `got ${plural(got, "argument")}, want ${least === most ? "" : "at least "}${least}`
        : `missing argument for ${absent[0]}`;
  }
  return typeError(
    `${title(callee)} missing ${plural(listed.length, kind)}: ${list}`,
    `${title(callee)} ${starlark}`,
  );
}
