import { callMember, callSpecial } from "./call";
import { Dict, SetValue, Table } from "./dict";
import { BoundMethod, ScriptFunction } from "./functions";
import { Boxed } from "./instance";
import { shownOrder, usesHashOrder } from "./set-order";
import { error, isException, typeError, valueError, type ExceptionName } from "./errors";
import { charge, machine } from "./machine";
import { expectInt } from "./numbers";
import { ITERATOR, LIST, Obj, Type, typeName, typeOf, type Value } from "./object";
import type { Code } from "./script-code";
import { EMITTED, PENDING, StepsFrame, after, later, shouldPause } from "./suspend";
import type { Outcome, Steps } from "./suspend";
import { textLength } from "./text";
import { Bytes, List, Range, Tuple } from "./values";

export const DONE: unique symbol = Symbol("done");
export type Next = Outcome<Value | typeof DONE>;

export abstract class Iter extends Obj {
  /** It has one holder, which will discard it. temporaries.ts explains. */
  declare temporary?: boolean;
  /** The iterators that it draws from, which are discarded with it. */
  declare sources?: readonly Iter[];
  /** For a generator, that of its function. */
  declare readonly code?: Code;

  abstract next(): Next;
}

/** Marks a call's result as temporary. Only a generator function is sure to keep no reference to it. */
export function madeBy<T>(callee: Value, result: T): T {
  if (!(result instanceof Iter)) return result;
  const definition = callee instanceof BoundMethod ? callee.method : callee;
  if (definition instanceof ScriptFunction && definition.code === result.code)
    result.temporary = true;
  return result;
}

export function iteratorType(name: string, doc?: string): Type {
  return new Type(name, { base: ITERATOR, doc });
}

const SEQUENCE_ITERATOR = iteratorType("list_iterator");
const RANGE_ITERATOR = iteratorType("range_iterator");
const TEXT_ITERATOR = iteratorType("str_iterator");
const BYTES_ITERATOR = iteratorType("bytes_iterator");
const TABLE_ITERATOR = iteratorType("dict_keyiterator");

export class SequenceIter extends Iter {
  declare private readonly sequence: { readonly items: ArrayLike<Value> };
  declare private position: number;

  constructor(sequence: { readonly items: ArrayLike<Value> }) {
    super();
    this.type = SEQUENCE_ITERATOR;
    this.mark = 0;
    this.sequence = sequence;
    this.position = 0;
  }

  next(): Next {
    const { items } = this.sequence;
    return this.position < items.length ? items[this.position++]! : DONE;
  }
}

class RangeIter extends Iter {
  declare private current: number;
  declare private left: number;
  declare private readonly step: number;

  constructor(range: Range) {
    super(RANGE_ITERATOR);
    this.current = range.start;
    this.left = range.length;
    this.step = range.step;
  }

  next(): Next {
    if (this.left <= 0) return DONE;
    const { current } = this;
    this.left--;
    this.current = current + this.step;
    return current;
  }
}

class BytesIter extends Iter {
  private position = 0;

  constructor(private readonly bytes: Bytes) {
    super(BYTES_ITERATOR);
  }

  next(): Next {
    return this.bytes.data[this.position++] ?? DONE;
  }
}

class TextIter extends Iter {
  private offset = 0;

  constructor(private readonly text: string) {
    super(TEXT_ITERATOR);
  }

  next(): Next {
    const { text, offset } = this;
    if (offset >= text.length) return DONE;
    if (text.codePointAt(offset)! <= 0xffff) return text[this.offset++]!;
    return text.slice(offset, (this.offset += 2));
  }
}

/** Over a set or a dict's keys, or with `part` over a dict's values or items. */
export class TableIter extends Iter {
  private position = 0;
  private readonly size: number;

  constructor(
    private readonly table: Table,
    private readonly part: "keys" | "values" | "items" = "keys",
  ) {
    super(TABLE_ITERATOR);
    this.size = table.size;
  }

  next(): Next {
    const { table } = this;
    if (table.size !== this.size) {
      const what = table instanceof Dict ? "dictionary" : "Set";
      throw error("RuntimeError", `${what} changed size during iteration`);
    }
    while (this.position < table.keyAt.length) {
      const key = table.keyAt[this.position++];
      if (key === undefined) continue;
      if (this.part === "keys") return key;
      const value = (table as Dict).valueAt[this.position - 1]!;
      return this.part === "values" ? value : new Tuple([key, value]);
    }
    return DONE;
  }
}

/** Over a set that is shown in CPython's order. */
class SmallSetIter extends SequenceIter {
  private readonly size: number;

  constructor(private readonly set: SetValue) {
    super({ items: shownOrder(set) });
    this.size = set.size;
  }

  override next(): Next {
    if (this.set.size !== this.size)
      throw error("RuntimeError", "Set changed size during iteration");
    return super.next();
  }
}

/** Over an object with `__next__`, or with only `__getitem__`. */
class ProtocolIter extends Iter {
  private index = 0;

  constructor(
    readonly target: Value,
    private readonly method: Value,
    private readonly end: ExceptionName,
  ) {
    super(ITERATOR);
  }

  next(): Next {
    const ended = (thrown: unknown): typeof DONE => {
      if (isException(thrown, this.end)) return DONE;
      throw thrown;
    };
    try {
      const args = this.end === "IndexError" ? [this.index++] : [];
      const item = callMember(this.method, this.target, args);
      return item === PENDING ? later((value) => value, this, ended) : item;
    } catch (thrown) {
      return ended(thrown);
    }
  }
}

let emitted: Value = null;

/** In the steps of `lazy`: `yield emit(item)` hands out the next item. */
export function emit(item: Value): typeof EMITTED {
  emitted = item;
  return EMITTED;
}

class LazyIter extends Iter {
  private running = false;

  constructor(
    type: Type,
    private readonly frame: StepsFrame,
  ) {
    super(type);
  }

  next(): Next {
    if (this.running) throw valueError(`${this.type.name} already executing`);
    this.running = true;
    try {
      const result = this.frame.resume(null);
      if (result !== PENDING) return this.settle(result);
    } catch (thrown) {
      this.abandon(thrown);
    }
    return later(this.settle.bind(this), this, this.abandon.bind(this));
  }

  private settle(result: unknown): Value | typeof DONE {
    const item = result === EMITTED ? emitted : DONE;
    this.running = false;
    emitted = null;
    return item;
  }

  private abandon(thrown: unknown): never {
    this.running = false;
    throw thrown;
  }
}

/** An iterator written as steps, such as `map`. `held` is what they keep alive from the start. */
export function lazy(type: Type, steps: Steps<unknown>, held: unknown[] = []): Iter {
  return new LazyIter(type, new StepsFrame(steps, held));
}

export function nativeIterator(value: Value): Iter | undefined {
  if (value instanceof List || value instanceof Tuple) return new SequenceIter(value);
  if (value instanceof Range) return new RangeIter(value);
  if (value instanceof Iter) return value;
  if (value instanceof SetValue && usesHashOrder(value)) return new SmallSetIter(value);
  if (value instanceof Table) return new TableIter(value);
  if (!machine.dialect.stringsIterate) return undefined;
  if (typeof value === "string") return new TextIter(value);
  if (value instanceof Boxed) return nativeIterator(value.value);
  return value instanceof Bytes ? new BytesIter(value) : undefined;
}

/** The native iterator, unless the value's class has its own idea. */
function plainIterator(value: Value): Iter | undefined {
  const type = typeOf(value);
  const ownIdea = type.base?.base !== undefined && !(value instanceof Iter);
  return ownIdea && type.lookup("__iter__") !== undefined ? undefined : nativeIterator(value);
}

/** Wraps what `__iter__` gave, or what `next()` is given. */
export function asIterator(value: Value): Iter {
  if (value instanceof Iter) return value;
  const method = typeOf(value).lookup("__next__");
  if (method !== undefined) return new ProtocolIter(value, method, "StopIteration");
  throw typeError(`'${typeName(value)}' object is not an iterator`);
}

export function isIterable(value: Value): boolean {
  if (nativeIterator(value)) return true;
  return (typeOf(value).lookup("__iter__") ?? typeOf(value).lookup("__getitem__")) !== undefined;
}

export function iterate(value: Value): Outcome<Iter> {
  if (value instanceof List && value.type === LIST) return new SequenceIter(value);
  const plain = plainIterator(value);
  if (plain) return plain;
  const method = typeOf(value).lookup("__iter__");
  if (method !== undefined)
    return after(callMember(method, value, []), (made) => asIterator(madeBy(method, made)));
  const byIndex = typeOf(value).lookup("__getitem__");
  if (byIndex !== undefined) return new ProtocolIter(value, byIndex, "IndexError");
  const type = typeName(value);
  const hint = typeof value === "string" || value instanceof Bytes ? " (use .elems())" : "";
  throw typeError(`'${type}' object is not iterable`, `${type} value is not iterable${hint}`);
}

/**
 * Visits each item until `visit` gives something other than `undefined`, which is then the result.
 * It pauses when the time slice is used. `held` is what `visit` accumulates into.
 */
export function forEach<R = never>(
  iterable: Value,
  visit: (item: Value) => Outcome<R | undefined | void>,
  held?: unknown,
): Outcome<R | undefined> {
  return after(iterate(iterable), (iterator) => {
    const roots = [iterator, held];
    const afterVisit = (result: R | undefined | void): Outcome<R | undefined> =>
      result === undefined ? loop() : result;
    const afterNext = (item: Value | typeof DONE): Outcome<R | undefined> =>
      item === DONE ? undefined : after(visit(item), afterVisit, roots);
    const loop = (): Outcome<R | undefined> => {
      do {
        const item = iterator.next();
        if (item === DONE) return undefined;
        if (item === PENDING) return later(afterNext, roots);
        const result = visit(item);
        if (result === PENDING) return later(afterVisit, roots);
        if (result !== undefined) return result;
      } while (!shouldPause());
      return later(loop, roots);
    };
    return loop();
  });
}

/** The items in a new array, charged for. */
export function toArray(iterable: Value): Outcome<Value[]> {
  if ((iterable instanceof List || iterable instanceof Tuple) && !iterable.type.scripted) {
    charge(8 * iterable.items.length);
    return iterable.items.slice();
  }
  if (iterable instanceof Range) charge(8 * iterable.length);
  const itemBytes = iterable instanceof Range ? 0 : 16;
  const items: Value[] = [];
  const collect = (item: Value): void => {
    charge(itemBytes);
    items.push(item);
  };
  return after(forEach(iterable, collect, items), () => items);
}

export function nativeLength(value: Value): number | undefined {
  if (typeof value === "string") return textLength(value);
  if (value instanceof List || value instanceof Tuple) return value.items.length;
  if (value instanceof Table) return value.size;
  if (value instanceof Bytes) return value.data.length;
  if (value instanceof Boxed) return nativeLength(value.value);
  return value instanceof Range ? value.length : undefined;
}

/** `len(value)`. */
export function length(value: Value): Outcome<number> {
  if (typeof value === "string") return textLength(value);
  if (value instanceof List && value.type === LIST) return value.items.length;
  const known = nativeLength(value);
  if (known !== undefined && !typeOf(value).scripted) return known;
  const answer = callSpecial(value, "__len__");
  if (answer !== undefined) return after(answer, checkLength);
  if (known !== undefined) return known;
  const type = typeName(value);
  throw typeError(`object of type '${type}' has no len()`, `len: value of type ${type} has no len`);
}

function checkLength(answer: Value): number {
  const count = expectInt(answer, "len");
  if (count < 0) throw valueError("__len__() should return >= 0");
  return count;
}
