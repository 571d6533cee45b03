/** `repr`, `str` and `format`. */
import { MAX_NESTING } from "../limits";
import { callMember, callSpecial } from "./call";
import { Dict, SetValue } from "./dict";
import { Exception, isException, typeError, valueError } from "./errors";
import { BoundMethod, Builtin, ScriptFunction } from "./functions";
import { addressOf } from "./hash";
import { Boxed, unboxed } from "./instance";
import { charge, chargeText, isPython, machine, tick } from "./machine";
import { tooDeep } from "./nesting";
import { roughBits } from "./numbers";
import { ELLIPSIS, NOT_IMPLEMENTED, Obj, SET, Type, typeName, type Value } from "./object";
import { escapeCodePoint, quoteBytes, quoteText } from "./quote";
import { shownOrder } from "./set-order";
import { after, hold, run, type Outcome, type Steps } from "./suspend";
import { ByteArray, Bytes, Float, List, Module, Range, Slice, Struct, Tuple } from "./values";

/** The shortest digits that read back as the same float, laid out as the dialect does. */
export function floatRepr(value: number): string {
  if (Number.isNaN(value)) return "nan";
  if (!Number.isFinite(value)) return value < 0 ? "-inf" : isPython() ? "inf" : "+inf";
  if (value === 0) return Object.is(value, -0) ? "-0.0" : "0.0";
  const size = Math.abs(value);
  if (size >= 1e-4 && size < 10 ** machine.dialect.scientificFrom) {
    return Number.isInteger(value) ? `${value}.0` : `${value}`;
  }
  return value.toExponential().replace(/e([+-])(\d)$/, "e$10$2");
}

const PYTHON_INT_DIGITS = 4300;

function bigintRepr(value: bigint): string {
  const digits = roughBits(value) * 0.302;
  tick(digits);
  charge(digits);
  const text = isPython() && digits > 2 * PYTHON_INT_DIGITS ? undefined : value.toString();
  if (text && (!isPython() || text.length - Number(value < 0n) <= PYTHON_INT_DIGITS)) return text;
  throw valueError(`Exceeds the limit (${PYTHON_INT_DIGITS} digits) for integer string conversion`);
}

function expectText(method: string): (answer: Value) => string {
  return (answer) => {
    const text = unboxed(answer);
    if (typeof text === "string") return text;
    throw typeError(`${method} returned non-string (type ${typeName(answer)})`);
  };
}

export function repr(value: Value): Outcome<string> {
  if (typeof value === "number") return `${value}`;
  if (typeof value === "string") return quoteText(value);
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "bigint") return bigintRepr(value);
  if (value === null) return "None";
  if (value instanceof Float) return floatRepr(value.value);
  const custom = callSpecial(value, "__repr__");
  return custom === undefined ? nativeRepr(value) : after(custom, expectText("__repr__"));
}

export function str(value: Value): Outcome<string> {
  if (typeof value === "string") return value;
  if (!(value instanceof Obj) || value instanceof Float) return repr(value);
  const custom = callSpecial(value, "__str__");
  if (custom !== undefined) return after(custom, expectText("__str__"));
  return value instanceof Boxed && typeof value.value === "string" ? value.value : repr(value);
}

export function ascii(value: Value): Outcome<string> {
  return after(repr(value), (text) => {
    charge(text.length);
    return text.replace(/[^\0-\x7f]/gu, (character) => escapeCodePoint(character.codePointAt(0)!));
  });
}

/** `format(value, spec)`, and an f-string's field. Each type's `__format__` reads the spec. */
export function format(value: Value, spec: string): Outcome<string> {
  if (spec === "" && !(value instanceof Obj)) return str(value);
  // With no spec, the native `__format__` of a subclass is its `str`.
  if (spec === "" && value instanceof Boxed && value.type.lookup("__format__") instanceof Builtin)
    return str(value);
  const custom = callSpecial(value, "__format__", spec);
  if (custom !== undefined) return after(custom, expectText("__format__"));
  if (spec === "") return str(value);
  throw typeError(`unsupported format string passed to ${typeName(value)}.__format__`);
}

/** What BaseException's `__str__` gives. */
export function exceptionMessage(exception: Exception): Outcome<string> {
  const { args } = exception;
  if (args.length !== 1) return args.length === 0 ? "" : repr(new Tuple(args));
  return isPython() && isException(exception, "KeyError") ? repr(args[0]!) : str(args[0]!);
}

export function qualifiedName(type: Type): string {
  return type.module ? `${type.module}.${type.name}` : type.name;
}

function isContainer(value: Value): value is Obj {
  return (
    value instanceof List ||
    value instanceof Tuple ||
    value instanceof Dict ||
    value instanceof SetValue ||
    value instanceof Struct ||
    value instanceof Slice ||
    value instanceof Exception
  );
}

export function nativeRepr(value: Obj): Outcome<string> {
  if (value instanceof Boxed) return repr(value.value);
  return isContainer(value) ? run(new Writer().text(value), [value]) : leafRepr(value);
}

function leafRepr(value: Obj): string {
  if (value instanceof ByteArray) return `${value.type.name}(${quoteBytes(value.data)})`;
  if (value instanceof Bytes) return quoteBytes(value.data);
  if (value instanceof Range) {
    const { start, stop, step } = value;
    if (step !== 1) return `range(${start}, ${stop}, ${step})`;
    return start === 0 && !isPython() ? `range(${stop})` : `range(${start}, ${stop})`;
  }
  if (value instanceof Type) return `<class '${qualifiedName(value)}'>`;
  if (value instanceof Module) return `<module ${quoteText(value.name)}>`;
  if (value instanceof Builtin) return `<built-in function ${value.name}>`;
  if (value instanceof BoundMethod && value.method instanceof Builtin) {
    const kind = isPython() ? "object" : "value";
    return `<built-in method ${value.method.name} of ${typeName(value.receiver)} ${kind}>`;
  }
  if (value instanceof BoundMethod && value.method instanceof ScriptFunction) {
    const receiver =
      value.receiver instanceof Obj ? leafRepr(value.receiver) : typeName(value.receiver);
    return `<bound method ${value.method.code.qualifiedName} of ${receiver}>`;
  }
  if (value === NOT_IMPLEMENTED) return "NotImplemented";
  if (value === ELLIPSIS) return "Ellipsis";
  if (value instanceof ScriptFunction)
    return `<function ${value.code.qualifiedName}${address(value)}>`;
  return objectRepr(value);
}

function address(value: Obj): string {
  return isPython() ? ` at 0x${addressOf(value).toString(16).padStart(12, "0")}` : "";
}

/** What `object.__repr__` gives. */
export function objectRepr(value: Obj): string {
  return `<${qualifiedName(value.type)} object${address(value)}>`;
}

/** Writes nested containers, marking where one contains itself. */
class Writer {
  private readonly parts: string[] = [];
  private readonly open: Obj[] = [];
  private size = 0;

  *text(value: Obj): Steps<string> {
    hold(this.parts);
    yield* this.container(value);
    chargeText(this.size);
    return this.parts.join("");
  }

  private put(part: string): void {
    charge(8);
    this.size += part.length;
    this.parts.push(part);
  }

  private *items(
    opening: string,
    items: readonly Value[],
    closing: string,
    labels?: Value[],
  ): Steps<void> {
    this.put(opening);
    for (let i = 0; i < items.length; i++) {
      if (i > 0) this.put(", ");
      if (labels) yield* this.label(labels[i]!, opening === "{");
      const item = items[i]!;
      if (!isContainer(item)) this.put((yield repr(item)) as string);
      else yield* this.nested(item);
    }
    this.put(closing);
  }

  private *label(label: Value, isKey: boolean): Steps<void> {
    this.put(isKey ? `${(yield repr(label)) as string}: ` : `${label as string} = `);
  }

  private *nested(value: Obj): Steps<void> {
    const method = value.type.lookup("__repr__");
    if (method === undefined) yield* this.container(value);
    else this.put(expectText("__repr__")(yield callMember(method, value, [])));
  }

  private *container(value: Obj): Steps<void> {
    if (this.open.includes(value)) {
      return this.put(value instanceof List ? "[...]" : value instanceof Dict ? "{...}" : "(...)");
    }
    if (this.open.push(value) > MAX_NESTING + 1) throw tooDeep();
    yield* this.contents(value);
    this.open.pop();
  }

  private contents(value: Obj): Steps<void> {
    const { name } = value.type;
    if (value instanceof List) return this.items("[", value.items, "]");
    if (value instanceof Tuple)
      return this.items("(", value.items, value.items.length === 1 ? ",)" : ")");
    if (value instanceof Dict) return this.items("{", value.values(), "}", value.keys());
    if (value instanceof Exception) return this.items(`${name}(`, value.args, ")");
    if (value instanceof Slice)
      return this.items("slice(", [value.start, value.stop, value.step], ")");
    if (value instanceof Struct) {
      const names = [...value.fields.keys()].sort();
      return this.items(
        `${name}(`,
        names.map((field) => value.fields.get(field)!),
        ")",
        names,
      );
    }
    const items = shownOrder(value as SetValue);
    if (!isPython()) return this.items("set([", items, "])");
    if (items.length === 0) return this.items(`${name}(`, items, ")");
    return value.type === SET ? this.items("{", items, "}") : this.items(`${name}({`, items, "})");
  }
}
