import { error } from "./errors";
import { charge } from "./machine";
import { BYTES, FLOAT, LIST, MODULE, Obj, RANGE, SLICE, STRUCT, TUPLE } from "./object";
import type { Type, Value } from "./object";

export class Float extends Obj {
  declare readonly value: number;

  constructor(value: number) {
    super();
    this.type = FLOAT;
    this.value = value;
  }
}

export class Bytes extends Obj {
  declare readonly data: Uint8Array;

  constructor(data: Uint8Array) {
    super(BYTES);
    this.data = data;
  }
}

/** Added to `locks` for good; a running Starlark loop adds 1 until it ends. */
export const FROZEN = 1 << 24;

export class Mutable extends Obj {
  declare locks: number;

  constructor(type: Type) {
    super();
    this.type = type;
    this.mark = 0;
    this.locks = 0;
  }

  /** Call before any change. `verb` completes "cannot … frozen list", as "append to" does. */
  checkMutable(verb: string): void {
    if (this.locks !== 0) throw this.locked(verb);
  }

  private locked(verb: string): unknown {
    const { name } = this.type;
    return this.locks >= FROZEN
      ? error("TypeError", `cannot ${verb} frozen ${name}`)
      : error("RuntimeError", `cannot ${verb} ${name} during iteration`);
  }
}

/** Takes the array as its own. Whoever fills that array charges for it. */
export class List extends Mutable {
  declare items: Value[];

  constructor(items: Value[] = [], type: Type = LIST) {
    super(type);
    this.items = items;
  }

  append(item: Value): void {
    this.checkMutable("append to");
    charge(24);
    this.items.push(item);
  }
}

export class Tuple extends Obj {
  declare readonly items: readonly Value[];

  constructor(items: readonly Value[], type: Type = TUPLE) {
    super();
    this.type = type;
    this.mark = 0;
    this.items = items;
  }
}

export const EMPTY_TUPLE = new Tuple([]);

/** Its bounds are safe integers and its step is not 0. */
export class Range extends Obj {
  declare readonly start: number;
  declare readonly stop: number;
  declare readonly step: number;
  declare readonly length: number;

  constructor(start: number, stop: number, step = 1) {
    super();
    this.type = RANGE;
    this.mark = 0;
    this.start = start;
    this.stop = stop;
    this.step = step;
    this.length = Math.max(0, Math.ceil((stop - start) / step));
  }

  at(index: number): number {
    return this.start + index * this.step;
  }
}

export class Slice extends Obj {
  constructor(
    readonly start: Value,
    readonly stop: Value,
    readonly step: Value,
  ) {
    super(SLICE);
  }
}

/** An immutable record whose fields are read as attributes. */
export class Struct extends Obj {
  constructor(
    readonly fields: ReadonlyMap<string, Value>,
    type: Type = STRUCT,
  ) {
    super(type);
  }
}

export abstract class Module extends Obj {
  constructor(
    readonly name: string,
    readonly doc: string,
  ) {
    super(MODULE);
  }

  abstract get(name: string): Value | undefined;
  abstract names(): string[];
}
