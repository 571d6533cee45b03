/** Writes script values as JSON, by starlark-go's rules or by CPython's. */
import { ExactDecimal } from "@/lib/kernel/data/decimal";
import { sortItems } from "../../builtins/sort";
import { repeated, replaced } from "../../builtins/text/pieces";
import { MAX_NESTING } from "../../limits";
import {
  Boxed,
  Bytes,
  Dict,
  Exception,
  Float,
  List,
  Obj,
  Struct,
  Tuple,
  charge,
  chargeText,
  error,
  finish,
  floatRepr,
  isIterable,
  repr,
  run,
  tick,
  toArray,
  typeError,
  typeName,
  unboxed,
  valueError,
} from "../../runtime";
import type { Value } from "../../runtime";
import { Decimal, toText } from "../decimal/number";

export interface Style {
  /** Starlark's rules: keys must be strings, and any iterable is an array. */
  readonly starlark: boolean;
  readonly sortKeys: boolean;
  readonly skipKeys: boolean;
  readonly asciiOnly: boolean;
  readonly nonFinite: boolean;
  readonly comma: string;
  readonly colon: string;
  /** Puts each item on its own line. */
  readonly indent: string | undefined;
  /** Starts each line after the first. */
  readonly prefix: string;
}

const NEEDS_ESCAPE = /[^ !#-[\]-~]/;
/** Text is gathered in pieces of about this length, each flattened so that it is held compactly. */
const PIECE = 1 << 14;

export function tooDeep(open: readonly Value[], value: Value, starlark: boolean): Exception {
  if (open.includes(value))
    return valueError(starlark ? "cycle in JSON structure" : "Circular reference detected");
  return error("RecursionError", `JSON is nested more than ${MAX_NESTING} deep`);
}

export function notSerializable(value: Value): Exception {
  return typeError(`Object of type ${typeName(value)} is not JSON serializable`);
}

export class JsonWriter {
  private readonly pieces: string[] = [];
  private out = "";
  private readonly open: Obj[] = [];
  /** The index or key being written in each open container, for errors. */
  private readonly path: Value[] = [];
  private readonly keyTexts = new Map<string, string>();
  private lastSorted: { keys: unknown; positions: readonly Value[] } | undefined;

  constructor(private readonly style: Style) {}

  document(value: Value): string {
    this.value(value);
    const { pieces, out } = this;
    chargeText(pieces.reduce((size, piece) => size + piece.length, out.length));
    return pieces.length === 0 ? out : pieces.concat(out).join("");
  }

  /** Where the writer was when it failed, as starlark-go says it. */
  place(): string {
    const steps = this.open.slice(0, 20).map((container, depth) => {
      const step = this.path[depth];
      if (step === undefined) return "";
      if (container instanceof Struct) return `in field .${step as string}: `;
      return container instanceof Dict
        ? `in dict key ${finish(repr(step))}: `
        : `at ${typeName(container)} index ${step as number}: `;
    });
    return steps.join("");
  }

  private quote(text: string): string {
    if (text.length > PIECE) charge(text.length);
    if (!NEEDS_ESCAPE.test(text)) return `"${text}"`;
    const quoted = JSON.stringify(this.style.starlark ? text.toWellFormed() : text);
    if (!this.style.asciiOnly) return quoted;
    return replaced(
      quoted,
      /[\x7f-\uffff]/g,
      (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
    );
  }

  private float(value: number): string {
    if (Number.isFinite(value)) return floatRepr(value);
    if (this.style.nonFinite) return String(value);
    const python = "Out of range float values are not JSON compliant";
    throw valueError(
      this.style.starlark ? `cannot encode non-finite float ${floatRepr(value)}` : python,
    );
  }

  private scalar(value: Value): string | undefined {
    if (typeof value === "string") return this.quote(value);
    if (typeof value === "bigint") return finish(repr(value));
    if (typeof value !== "object" || value === null) return `${value}`;
    if (value.type.scripted && value instanceof Boxed) return this.scalar(value.value);
    if (value instanceof Decimal) {
      const exact = new ExactDecimal(toText(value));
      return exact.numeral ?? this.float(exact.float);
    }
    return value instanceof Float ? this.float(value.value) : undefined;
  }

  private value(value: Value): void {
    const text = this.scalar(value);
    if (text === undefined) this.container(value as Obj);
    else this.out += text;
    if (this.out.length > PIECE) {
      charge(this.out.length);
      // Reading a character makes V8 flatten the string.
      this.out.charCodeAt(0);
      this.pieces.push(this.out);
      this.out = "";
    }
  }

  private container(value: Obj): void {
    const { open, style } = this;
    if (open.length >= MAX_NESTING || (style.starlark && open.includes(value)))
      throw tooDeep(open, value, style.starlark);
    tick();
    open.push(value);
    if (value instanceof Dict) this.object(value);
    else if (value instanceof List || value instanceof Tuple) this.array(value.items);
    else if (value instanceof Struct) this.object(Dict.from(value.fields));
    else if (!style.starlark) throw notSerializable(value);
    else if (isIterable(value) && !(value instanceof Bytes)) this.array(finish(toArray(value)));
    else throw typeError(`cannot encode ${typeName(value)} as JSON`);
    open.pop();
    this.path.length = open.length;
  }

  private lineBreak(depth: number): string {
    const { indent, prefix } = this.style;
    return indent === undefined ? "" : `\n${prefix}${repeated(indent, depth)}`;
  }

  private array(items: readonly Value[]): void {
    const depth = this.open.length;
    const line = items.length > 0 ? this.lineBreak(depth) : "";
    const between = this.style.comma + line;
    this.out += "[";
    for (let i = 0; i < items.length; i++) {
      this.path[depth - 1] = i;
      this.out += i > 0 ? between : line;
      this.value(items[i]!);
    }
    this.out += line ? `${this.lineBreak(depth - 1)}]` : "]";
  }

  private object(dict: Dict): void {
    const depth = this.open.length;
    const line = dict.size > 0 ? this.lineBreak(depth) : "";
    const between = this.style.comma + line;
    const order = this.style.sortKeys ? this.sortedPositions(dict) : undefined;
    let before = line;
    this.out += "{";
    for (let i = 0; i < (order ?? dict.keyAt).length; i++) {
      const position = order ? (order[i] as number) : i;
      const key = dict.keyAt[position];
      const label = key === undefined ? undefined : this.label(key);
      if (label === undefined) continue;
      this.path[depth - 1] = key!;
      this.out += before + label;
      this.value(dict.valueAt[position]!);
      before = between;
    }
    this.out += line ? `${this.lineBreak(depth - 1)}}` : "}";
  }

  private sortedPositions(dict: Dict): readonly Value[] {
    if (this.lastSorted?.keys === dict.keyAt) return this.lastSorted.positions;
    const keys = dict.keys();
    const stray = this.style.starlark
      ? keys.find((key) => typeof unboxed(key) !== "string")
      : undefined;
    if (stray !== undefined) throw typeError(`dict has ${typeName(stray)} key, want string`);
    const sorted = finish(run(sortItems(keys, undefined, undefined, "json")));
    this.lastSorted = { keys: dict.keyAt, positions: sorted.map((key) => dict.find(key)) };
    return this.lastSorted.positions;
  }

  /** A key with its colon, or nothing for one that is skipped. */
  private label(given: Value): string | undefined {
    const key = unboxed(given);
    if (typeof key === "string") {
      let text = this.keyTexts.get(key);
      if (text !== undefined) return text;
      text = this.quote(key) + this.style.colon;
      if (this.keyTexts.size < 256) this.keyTexts.set(key, text);
      return text;
    }
    const text = this.scalar(key);
    if (text !== undefined) return `"${text}"${this.style.colon}`;
    if (!this.style.skipKeys)
      throw typeError(`keys must be str, int, float, bool or None, not ${typeName(key)}`);
  }
}
