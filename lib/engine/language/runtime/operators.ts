/** The unary and binary operators, and `in`. */
import { callSpecial } from "./call";
import { askBoth, sameOrEqual, truth } from "./compare";
import { Dict, SetValue, Table } from "./dict";
import { typeError, valueError, type Exception } from "./errors";
import { Boxed, unboxed } from "./instance";
import { forEach, isIterable, toArray } from "./iterate";
import { LONG_TEXT, charge, chargeText, isPython, tick } from "./machine";
import * as numbers from "./numbers";
import { asFloat, asInt } from "./numbers";
import { FROZENSET, NOT_IMPLEMENTED, Obj, SET, interned, typeName, typeOf } from "./object";
import type { Int, Value } from "./object";
import { PENDING, after, safepoint, type Outcome } from "./suspend";
import { searchText } from "./search";
import { Bytes, Float, List, Range, Tuple } from "./values";

interface Operator {
  /** As in `__add__`, `__radd__` and `__iadd__`. */
  readonly name: string;
  readonly ints?: (a: Int, b: Int) => Outcome;
  readonly floats?: (a: number, b: number) => number;
  readonly bools?: (a: boolean, b: boolean) => boolean;
  readonly sets?: (a: SetValue, b: SetValue) => Value[];
  readonly others?: (a: Value, b: Value) => Value | undefined;
}

const without = (a: SetValue, b: SetValue): Value[] => a.keys().filter((item) => !b.has(item));

const OPERATORS = {
  "+": { name: "add", ints: numbers.addInts, floats: (a, b) => a + b, others: concatenate },
  "-": { name: "sub", ints: numbers.subtractInts, floats: (a, b) => a - b, sets: without },
  "*": {
    name: "mul",
    ints: numbers.multiplyInts,
    floats: (a, b) => a * b,
    others: (a, b) => repeat(a, b) ?? repeat(b, a),
  },
  "/": {
    name: "truediv",
    ints: (a, b) => new Float(numbers.divideInts(a, b)),
    floats: numbers.divideFloats,
  },
  "//": { name: "floordiv", ints: numbers.floorDivideInts, floats: numbers.floorDivideFloats },
  "%": { name: "mod", ints: numbers.moduloInts, floats: numbers.moduloFloats },
  "**": { name: "pow", ints: numbers.powerInts, floats: numbers.powerFloats },
  "@": { name: "matmul" },
  "<<": { name: "lshift", ints: numbers.shiftLeft },
  ">>": { name: "rshift", ints: numbers.shiftRight },
  "&": {
    name: "and",
    ints: numbers.andInts,
    bools: (a, b) => a && b,
    sets: (a, b) => a.keys().filter((item) => b.has(item)),
  },
  "|": {
    name: "or",
    ints: numbers.orInts,
    bools: (a, b) => a || b,
    sets: (a, b) => a.keys().concat(b.keys()),
    others: (a, b) => (a instanceof Dict && b instanceof Dict ? a.copy().update(b) : undefined),
  },
  "^": {
    name: "xor",
    ints: numbers.xorInts,
    bools: (a, b) => a !== b,
    sets: (a, b) => without(a, b).concat(without(b, a)),
  },
} satisfies Record<string, Operator>;

export type BinaryOperator = keyof typeof OPERATORS;

function nativeBinary(operator: Operator, a: Value, b: Value): Outcome | undefined {
  if (a instanceof Boxed || b instanceof Boxed)
    return nativeBinary(operator, unboxed(a), unboxed(b));
  const x = asInt(a);
  const y = asInt(b);
  if (x !== undefined && y !== undefined) {
    const logical = typeof a === "boolean" && typeof b === "boolean" ? operator.bools : undefined;
    return logical ? logical(x === 1, y === 1) : operator.ints?.(x, y);
  }
  if ((x !== undefined || a instanceof Float) && (y !== undefined || b instanceof Float)) {
    return operator.floats && new Float(operator.floats(asFloat(a)!, asFloat(b)!));
  }
  if (operator.sets && a instanceof SetValue && b instanceof SetValue) {
    return SetValue.from(operator.sets(a, b), a.type.isSubtypeOf(FROZENSET) ? FROZENSET : SET);
  }
  return operator.others?.(a, b);
}

/** Each operator's name, and what the core types do for it with no dunder method asked. */
export function nativeOperators(): [
  name: string,
  apply: (a: Value, b: Value) => Outcome | undefined,
][] {
  return Object.values(OPERATORS).map((operator: Operator) => [
    operator.name,
    (a, b) => nativeBinary(operator, a, b),
  ]);
}

/** An operator with its dunder methods. All have one shape, so that V8 reads them quickly. */
interface Dispatch extends Operator {
  readonly plain: string;
  readonly reflected: string;
  readonly inPlace: string;
}

const DISPATCH = new Map(
  Object.entries<Operator>(OPERATORS).map(([symbol, operator]): [string, Dispatch] => {
    const { name, ints, floats, bools, sets, others } = operator;
    const [plain, reflected, inPlace] = ["", "r", "i"].map((kind) =>
      interned(`__${kind}${name}__`),
    ) as [string, string, string];
    return [symbol, { name, ints, floats, bools, sets, others, plain, reflected, inPlace }];
  }),
);

/** Whether its class may have operators of its own: it is a subclass, or comes from a module. */
function hasOwnOperators(value: Value): boolean {
  if (typeof value !== "object" || value === null) return false;
  const { type } = value;
  return type.module !== undefined || type.base?.base !== undefined;
}

/** `a + b` and the like. `shown` is the operator as an error should name it. */
export function binary(
  symbol: BinaryOperator,
  a: Value,
  b: Value,
  shown: string = symbol,
): Outcome {
  if (symbol === "%" && typeof a === "string") return callSpecial(a, "__mod__", b) as Outcome;
  const operator = DISPATCH.get(symbol)!;
  if (!hasOwnOperators(a) && !hasOwnOperators(b)) {
    const result = nativeBinary(operator, a, b);
    if (result !== undefined) return safepoint(result);
  }
  const answer = askBoth(a, b, operator.plain, operator.reflected);
  return answer === PENDING || answer === NOT_IMPLEMENTED
    ? unlessAnswered(answer, operator, a, b, shown)
    : answer;
}

function unlessAnswered(
  asked: Outcome,
  operator: Operator,
  a: Value,
  b: Value,
  shown: string,
): Outcome {
  return after(asked, (answer) => {
    const result = answer === NOT_IMPLEMENTED ? nativeBinary(operator, a, b) : answer;
    if (result === undefined) throw unsupported(shown, a, b);
    return result;
  });
}

/** As CPython names the types that it writes in C, such as `decimal.Decimal`. */
function fullTypeName(value: Value): string {
  const { scripted, module } = typeOf(value);
  return module && !scripted ? `${module}.${typeName(value)}` : typeName(value);
}

function unsupported(symbol: string, a: Value, b: Value): Exception {
  const [left, right] = [fullTypeName(a), fullTypeName(b)];
  const isSequence = (x: Value): boolean =>
    typeof x === "string" || x instanceof List || x instanceof Tuple;
  const shown = symbol === "**" ? "** or pow()" : symbol;
  let message = `unsupported operand type(s) for ${shown}: '${left}' and '${right}'`;
  if (symbol[0] === "+" && isSequence(a)) {
    message = `can only concatenate ${left} (not "${right}") to ${left}`;
  } else if (/^\*=?$/.test(symbol) && (isSequence(a) || isSequence(b))) {
    message = `can't multiply sequence by non-int of type '${isSequence(a) ? right : left}'`;
  }
  return typeError(message, `unknown binary op: ${left} ${symbol.replace("=", "")} ${right}`);
}

/** `a + b`, with the commonest cases first. */
export function add(a: Value, b: Value): Outcome {
  if (typeof a === "string" && typeof b === "string") {
    chargeText(a.length + b.length);
    return safepoint(a + b);
  }
  if (a instanceof Float && b instanceof Float) return new Float(a.value + b.value);
  return binary("+", a, b);
}

export function subtract(a: Value, b: Value): Outcome {
  return a instanceof Float && b instanceof Float
    ? new Float(a.value - b.value)
    : binary("-", a, b);
}

export function multiply(a: Value, b: Value): Outcome {
  const x = plainNumber(a);
  const y = plainNumber(b);
  return x === undefined || y === undefined || (typeof a === "number" && typeof b === "number")
    ? binary("*", a, b)
    : new Float(x * y);
}

export function divide(a: Value, b: Value): Outcome {
  const x = plainNumber(a);
  const y = plainNumber(b);
  return x === undefined || !y ? binary("/", a, b) : new Float(x / y);
}

function plainNumber(value: Value): number | undefined {
  return typeof value === "number" ? value : value instanceof Float ? value.value : undefined;
}

/** The lengths of the strings that `+=` made last, by their low bits. */
const growing = new Int32Array(64);

/**
 * `text += more`. JavaScript does not copy the text, and charging for all of it at each turn of a
 * loop would have memory measured over and over, so a string that keeps growing pays for its growth.
 */
function appendText(text: string, more: string): Outcome {
  const total = text.length + more.length;
  if (total >= LONG_TEXT && growing[text.length & 63] === text.length) {
    growing[text.length & 63] = 0;
    charge(more.length + 32);
  } else chargeText(total);
  growing[total & 63] = total;
  return safepoint(text + more);
}

/** `a += b` and the like. */
export function inPlace(symbol: BinaryOperator, a: Value, b: Value): Outcome {
  if (typeof a === "string" && typeof b === "string" && symbol === "+") return appendText(a, b);
  if (typeof a !== "object" || a === null || a instanceof Float) {
    return binary(symbol, a, b, SHOWN_IN_PLACE.get(symbol));
  }
  const custom = callSpecial(a, DISPATCH.get(symbol)!.inPlace, b);
  if (custom === undefined) return nativeInPlace(symbol, a, b);
  return after(custom, (answer) => (answer === NOT_IMPLEMENTED ? binary(symbol, a, b) : answer));
}

const SHOWN_IN_PLACE = new Map(Object.keys(OPERATORS).map((symbol) => [symbol, `${symbol}=`]));

function nativeInPlace(symbol: BinaryOperator, a: Value, b: Value): Outcome {
  if (a instanceof List && symbol === "+" && (isPython() || isIterable(b))) {
    a.checkMutable("apply += to");
    return after(toArray(b), (items) => {
      for (const item of items) a.items.push(item);
      return safepoint(a);
    });
  }
  if (a instanceof Dict && b instanceof Dict && symbol === "|") {
    a.checkMutable("apply |= to");
    return a.update(b);
  }
  const mutableSet = a instanceof SetValue && a.type.isSubtypeOf(SET) && b instanceof SetValue;
  if (mutableSet && isPython() && (symbol === "|" || symbol === "-")) {
    for (const item of b.keys()) void (symbol === "|" ? a.add(item) : a.delete(item));
    return a;
  }
  const result = binary(symbol, a, b, SHOWN_IN_PLACE.get(symbol));
  if (!isPython() || !(mutableSet || a instanceof List)) return result;
  return after(result, (made) => replaceContents(a, made));
}

function replaceContents(target: List | SetValue, made: Value): Value {
  if (target instanceof List && made instanceof List) {
    target.checkMutable("assign to");
    target.items = made.items;
  } else if (target instanceof SetValue && made instanceof SetValue) {
    target.clear();
    for (const item of made.keys()) target.add(item);
  } else return made;
  return target;
}

function concatenate(a: Value, b: Value): Value | undefined {
  if (typeof a === "string" && typeof b === "string") {
    chargeText(a.length + b.length);
    return a + b;
  }
  if ((a instanceof List && b instanceof List) || (a instanceof Tuple && b instanceof Tuple)) {
    charge(8 * (a.items.length + b.items.length) + 64);
    const items = a.items.concat(b.items);
    return a instanceof List ? new List(items) : new Tuple(items);
  }
  if (!(a instanceof Bytes && b instanceof Bytes)) return undefined;
  charge(a.data.length + b.data.length);
  const data = new Uint8Array(a.data.length + b.data.length);
  data.set(a.data);
  data.set(b.data, a.data.length);
  return a.like(data);
}

function repeat(sequence: Value, times: Value): Value | undefined {
  const int = asInt(times);
  if (int === undefined) return undefined;
  const count = Math.min(Math.max(0, Number(int)), Number.MAX_SAFE_INTEGER);
  if (typeof sequence === "string") {
    chargeText(sequence.length * count);
    return sequence && sequence.repeat(count);
  }
  if (sequence instanceof Bytes) {
    const size = sequence.data.length * count;
    charge(size);
    return sequence.like(size === 0 ? new Uint8Array() : Buffer.alloc(size, sequence.data));
  }
  if (!(sequence instanceof List || sequence instanceof Tuple)) return undefined;
  const source = sequence.items;
  const size = source.length * count;
  charge(8 * size + 64);
  const items = new Array<Value>(size);
  if (source.length === 1) items.fill(source[0]!);
  else for (let i = 0; i < size; i++) items[i] = source[i % source.length]!;
  return sequence instanceof List ? new List(items) : new Tuple(items);
}

const UNARY_METHODS = { "-": "__neg__", "+": "__pos__", "~": "__invert__" } as const;
export type UnaryOperator = keyof typeof UNARY_METHODS;

export function unary(symbol: UnaryOperator, value: Value): Outcome {
  if (value instanceof Boxed && value.type.lookup(UNARY_METHODS[symbol]) === undefined)
    value = value.value;
  const int = value instanceof Boxed ? undefined : asInt(value);
  if (int !== undefined)
    return symbol === "+" ? int : numbers.subtractInts(symbol === "-" ? 0 : -1, int);
  if (value instanceof Float && symbol !== "~")
    return symbol === "-" ? new Float(-value.value) : value;
  const custom = callSpecial(value, UNARY_METHODS[symbol]);
  if (custom !== undefined) return custom;
  throw typeError(
    `bad operand type for unary ${symbol}: '${typeName(value)}'`,
    `unknown unary op: ${symbol} ${typeName(value)}`,
  );
}

/** `item in container`. */
export function contains(container: Value, item: Value): Outcome<boolean> {
  if (container instanceof Table && !container.type.scripted) return container.has(item);
  const custom =
    typeof container === "string" ? undefined : callSpecial(container, "__contains__", item);
  return custom === undefined ? nativeContains(container, item) : after(custom, truth);
}

export function nativeContains(container: Value, item: Value): Outcome<boolean> {
  if (container instanceof Table) return container.has(item);
  if (typeof container === "string") {
    item = unboxed(item);
    if (typeof item === "string") return after(searchText(container, item), isFound);
    throw typeError(`'in <string>' requires string as left operand, not ${typeName(item)}`);
  }
  if (container instanceof Boxed) return nativeContains(container.value, item);
  if (container instanceof Bytes) return bytesContain(container.data, item);
  // A Decimal, or an instance with `__eq__`, is compared with each number in turn.
  if (
    container instanceof Range &&
    (!isPython() || asFloat(item) !== undefined || !(item instanceof Obj))
  )
    return rangeContains(container, item);
  if (typeof item === "string" && (container instanceof List || container instanceof Tuple)) {
    tick((container.items.length >> 2) * (1 + (item.length >> 8)));
    if (container.items.includes(item)) return true;
    if (!container.items.some((other) => typeOf(other).scripted)) return false;
  }
  if (!isIterable(container)) {
    throw typeError(
      `argument of type '${typeName(container)}' is not iterable`,
      `unknown binary op: ${typeName(item)} in ${typeName(container)}`,
    );
  }
  const found = forEach(container, (other) => after(sameOrEqual(other, item), trueOrNothing), item);
  return after(found, Boolean);
}

function isFound(offset: number): boolean {
  return offset >= 0;
}

function trueOrNothing(same: boolean): true | undefined {
  return same || undefined;
}

function bytesContain(data: Uint8Array, item: Value): Outcome<boolean> {
  tick(data.length >> 6);
  const haystack = Buffer.from(data.buffer, data.byteOffset, data.length);
  if (item instanceof Bytes) {
    const needle = Buffer.from(item.data).toString("latin1");
    return after(searchText(haystack.toString("latin1"), needle), isFound);
  }
  const byte = asInt(item);
  if (byte === undefined) {
    throw typeError(
      `a bytes-like object is required, not '${typeName(item)}'`,
      `'in bytes' requires bytes or int as left operand, not ${typeName(item)}`,
    );
  }
  if (byte >= 0 && byte <= 255) return haystack.includes(Number(byte));
  throw valueError("byte must be in range(0, 256)", `int in bytes: ${byte} out of range`);
}

function rangeContains(range: Range, item: Value): boolean {
  const number = typeof unboxed(item) === "object" ? asFloat(item) : asInt(item);
  if (number === undefined && !isPython()) {
    throw typeError(`'in <range>' requires integer as left operand, not ${typeName(item)}`);
  }
  const index = (Number(number) - range.start) / range.step;
  return Number.isInteger(index) && index >= 0 && index < range.length;
}
