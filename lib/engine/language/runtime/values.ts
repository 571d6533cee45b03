import { error } from "./errors";
import { charge, tick } from "./machine";
import { BYTEARRAY, BYTES, FLOAT, LIST, MODULE, Obj, RANGE, SLICE, STRUCT, TUPLE } from "./object";
import type { Type, Value } from "./object";
import { SHARED, journal, preserve } from "./sharing";

export class Float extends Obj {
  declare readonly value: number;

  constructor(value: number) {
    super();
    this.type = FLOAT;
    this.value = value;
  }
}

export class Bytes extends Obj {
  /** Only a ByteArray's ever changes. Copy it to keep it past the call that was given it. */
  declare data: Uint8Array;
  constructor(data: Uint8Array, type: Type = BYTES) {
    super(type);
    this.data = data;
  }

  /** What an operation on this gives, with new data: bytes, or a bytearray. */
  like(data: Uint8Array): Bytes {
    return new Bytes(data);
  }
}

/** Whatever reads bytes reads this too. Its data is the start of a buffer that it alone holds. */
export class ByteArray extends Bytes {
  constructor(data: Uint8Array, type: Type = BYTEARRAY) {
    super(data.length === data.buffer.byteLength ? data : new Uint8Array(data), type);
  }

  override like(data: Uint8Array): Bytes {
    return new ByteArray(data);
  }

  /** Replaces `count` bytes at `start`. The buffer has room to spare, so appending is cheap. */
  splice(start: number, count: number, inserted: Uint8Array): void {
    const { data } = this;
    const size = data.length - count + inserted.length;
    const added = inserted.buffer === data.buffer ? new Uint8Array(inserted) : inserted;
    let { buffer } = data;
    if (size > buffer.byteLength || size < buffer.byteLength >> 2) {
      charge(size + (size >> 2) + 16);
      buffer = new ArrayBuffer(size + (size >> 2) + 16);
      new Uint8Array(buffer).set(data.subarray(0, start));
    }
    tick((size - start) >> 8);
    this.data = new Uint8Array(buffer, 0, size);
    if (start + count < data.length)
      this.data.set(data.subarray(start + count), start + added.length);
    this.data.set(added, start);
  }
}

/** Added to `locks` for good; a running Starlark loop adds 1 until it ends. */
export const FROZEN = 1 << 24;

/** In `locks` while the contents are those of all tasks, so that a write takes the slow way. */
const COPY_FIRST = 1 << 23;

export abstract class Mutable extends Obj {
  declare locks: number;

  constructor(type: Type) {
    super();
    this.type = type;
    this.mark = 0;
    this.locks = 0;
  }

  /**
   * Call before any change, and read the contents only after it: it may replace them with a copy.
   * `verb` completes "cannot … frozen list", as "append to" does.
   */
  checkMutable(verb: string): void {
    if (this.locks === 0) return;
    this.unshare();
    if (this.locks !== 0) throw this.locked(verb);
  }

  share(): void {
    if (this.locks < FROZEN) this.locks |= COPY_FIRST;
  }

  /** Makes the contents, and `locks`, the running task's own. */
  unshare(): void {
    if ((this.locks & COPY_FIRST) === 0) return;
    preserve(this, "locks");
    preserve(this, "mark");
    if (this.type.scripted) preserve(this, "attributes");
    this.locks -= COPY_FIRST;
    this.mark = 0;
    this.copyContents();
  }

  /** Must `preserve` each field that a change may write to. */
  protected abstract copyContents(): void;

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

  protected copyContents(): void {
    preserve(this, "items");
    charge(8 * this.items.length);
    this.items = this.items.slice();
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
  /** What the running task has assigned to its attributes. */
  private patches: Map<string, Value> | undefined = undefined;

  constructor(
    readonly name: string,
    readonly doc: string,
  ) {
    super(MODULE);
  }

  get(name: string): Value | undefined {
    const patch = this.patches?.get(name);
    return patch === undefined ? this.member(name) : patch;
  }

  names(): string[] {
    const names = this.memberNames();
    return this.patches ? [...new Set([...names, ...this.patches.keys()])] : names;
  }

  /** `module.name = value`. Says whether the module allows it. */
  assign(name: string, value: Value): boolean {
    charge(64);
    if (this.mark === SHARED && preserve(this, "patches")) this.patches = new Map(this.patches);
    (this.patches ??= new Map()).set(name, value);
    this.notePatch();
    return true;
  }

  protected notePatch(): void {
    if (this.mark === SHARED) journal().patched = true;
  }

  protected abstract member(name: string): Value | undefined;
  protected abstract memberNames(): string[];
}
