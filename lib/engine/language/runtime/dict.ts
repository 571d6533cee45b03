/**
 * The ordered hash table behind dicts and sets.
 *
 * Entries lie in insertion order, with a hole where one was deleted. A small table of strings and
 * ints is searched directly and may share its array of keys with others of the same shape; any
 * other has an index.
 */
import { sameOrEqual } from "./compare";
import { hash, primitiveKey } from "./hash";
import { unboxed } from "./instance";
import { charge, tick } from "./machine";
import { DICT, SET, typeOf, type Type, type Value } from "./object";
import { preserve } from "./sharing";
import { finish } from "./suspend";
import { Float, Mutable } from "./values";

export const SMALL_TABLE = 8;
const ENTRY_BYTES = 64;
const NO_KEYS: (Value | undefined)[] = [];

class Index {
  /** Positions of keys that JavaScript can compare by itself. */
  readonly simple: Map<unknown, number>;
  /** Positions of the others, by their hash. */
  buckets: Map<number, number[]> | undefined;
  /** One of those others may equal a plain str or int, by its own `__eq__`. */
  hasOwnRules = false;
  /** A key is a float or a huge int, which may not be its own hash. */
  hasOtherNumbers = false;
  /** No entry lies before this position. */
  first = 0;

  constructor(from?: Index) {
    this.simple = new Map(from?.simple);
    this.hasOwnRules = from?.hasOwnRules ?? false;
    this.hasOtherNumbers = from?.hasOtherNumbers ?? false;
    if (from?.buckets)
      this.buckets = new Map([...from.buckets].map(([code, all]) => [code, [...all]]));
  }
}

export abstract class Table extends Mutable {
  /** By position; `undefined` is a hole. Read it, but change it only through the methods. */
  declare keyAt: (Value | undefined)[];
  declare size: number;
  declare private sharesKeys: boolean;
  declare private index: Index | undefined;

  constructor(type: Type, sharedKeys: readonly Value[] = NO_KEYS as Value[]) {
    super(type);
    this.keyAt = sharedKeys as Value[];
    this.size = sharedKeys.length;
    this.sharesKeys = true;
    this.index = undefined;
  }

  /** The key's position, or -1. */
  find(key: Value): number {
    if (typeof key !== "string" && typeof key !== "number") return this.findOther(key);
    if (this.index !== undefined) return this.findIndexed(this.index, key, key);
    const keys = this.keyAt;
    return keys.indexOf(key);
  }

  has(key: Value): boolean {
    return this.find(key) >= 0;
  }

  /** A new array. */
  keys(): Value[] {
    charge(8 * this.size);
    const keys = this.keyAt;
    return (keys.length === this.size ? keys.slice() : keys.filter(isPresent)) as Value[];
  }

  /** The position of the oldest entry, or -1. */
  firstPosition(): number {
    if (this.size === 0) return -1;
    let position = this.index?.first ?? 0;
    while (this.keyAt[position] === undefined) position++;
    if (this.index) this.index.first = position;
    return position;
  }

  /** The position of the newest entry, or -1. */
  lastPosition(): number {
    return this.keyAt.length - 1;
  }

  clear(): void {
    this.checkMutable("clear");
    this.keyAt = NO_KEYS;
    this.sharesKeys = true;
    this.size = 0;
    this.index = undefined;
  }

  removeAt(position: number): void {
    this.checkMutable("delete from");
    const keys = this.ownKeys();
    if (this.index) this.unindex(this.index, keys[position]!, position);
    keys[position] = undefined;
    this.size--;
    while (keys.length > 0 && keys[keys.length - 1] === undefined) keys.pop();
    if (this.index && this.index.first > keys.length) this.index.first = keys.length;
  }

  /** Adds a key that `find` did not find, and gives its position. */
  protected insert(key: Value): number {
    charge(ENTRY_BYTES);
    if (this.keyAt.length > 2 * this.size + SMALL_TABLE) this.compact();
    const keys = this.ownKeys();
    const simple = typeof key === "string" || typeof key === "number";
    if (this.index === undefined && (!simple || keys.length >= SMALL_TABLE)) this.buildIndex();
    if (this.index !== undefined) addToIndex(this.index, key, keys.length);
    this.size++;
    return keys.push(key) - 1;
  }

  protected copyContents(): void {
    for (const field of ["keyAt", "size", "sharesKeys", "index"]) preserve(this, field);
    charge(ENTRY_BYTES * this.size);
    this.keyAt = this.keyAt.slice();
    this.sharesKeys = false;
    this.index &&= new Index(this.index);
  }

  override share(): void {
    super.share();
    // Set now, so that `copyKeysFrom` changes nothing.
    this.sharesKeys = true;
  }

  protected compact(): void {
    this.keyAt = this.keyAt.filter(isPresent);
    this.buildIndex();
  }

  protected copyKeysFrom(other: Table): boolean {
    if (other.index || other.keyAt.length !== other.size) return false;
    this.keyAt = other.keyAt;
    this.size = other.size;
    other.sharesKeys = true;
    return true;
  }

  private ownKeys(): (Value | undefined)[] {
    if (this.sharesKeys) {
      this.keyAt = this.keyAt.slice();
      this.sharesKeys = false;
    }
    return this.keyAt;
  }

  private buildIndex(): void {
    const index = new Index();
    this.keyAt.forEach((key, position) => key !== undefined && addToIndex(index, key, position));
    this.index = index;
  }

  private findIndexed(index: Index, key: Value, simple: unknown): number {
    return index.simple.get(simple) ?? (index.hasOwnRules ? this.findHashed(key, hash(key)) : -1);
  }

  private findOther(key: Value): number {
    const simple = primitiveKey(key);
    if (simple !== undefined) {
      if (this.index) return this.findIndexed(this.index, key, simple);
      return this.keyAt.indexOf(simple as Value);
    }
    const code = hash(key);
    const position = this.findHashed(key, code);
    return position < 0 && hasOwnRules(key) ? this.findPlainEqual(key, code) : position;
  }

  private findHashed(key: Value, code: number): number {
    return this.index?.buckets?.get(code)?.find((position) => this.holdsAt(position, key)) ?? -1;
  }

  /** An int is its own hash. Strings are not indexed by theirs, so a kind of str looks at each. */
  private findPlainEqual(key: Value, code: number): number {
    if (typeof unboxed(key) === "string") {
      tick(this.keyAt.length >> 2);
      return this.keyAt.findIndex(
        (other, at) => typeof other === "string" && hash(other) === code && this.holdsAt(at, key),
      );
    }
    const position = this.index ? (this.index.simple.get(code) ?? -1) : this.keyAt.indexOf(code);
    if (position >= 0 && this.holdsAt(position, key)) return position;
    if (!this.index?.hasOtherNumbers) return -1;
    tick(this.keyAt.length >> 2);
    return this.keyAt.findIndex(
      (other, at) => isOtherNumber(other) && hash(other) === code && this.holdsAt(at, key),
    );
  }

  private holdsAt(position: number, key: Value): boolean {
    tick();
    const candidate = this.keyAt[position];
    return candidate !== undefined && finish(sameOrEqual(candidate, key));
  }

  private unindex(index: Index, key: Value, position: number): void {
    const simple = primitiveKey(key);
    if (simple !== undefined) return void index.simple.delete(simple);
    const code = hash(key);
    const rest = index.buckets?.get(code)?.filter((other) => other !== position) ?? [];
    if (rest.length > 0) index.buckets?.set(code, rest);
    else index.buckets?.delete(code);
  }
}

function isPresent(key: Value | undefined): boolean {
  return key !== undefined;
}

function isOtherNumber(key: Value | undefined): key is Float | bigint {
  return typeof key === "bigint" || key instanceof Float;
}

function hasOwnRules(key: Value): boolean {
  return typeOf(key).lookup("__hash__") !== undefined;
}

function addToIndex(index: Index, key: Value, position: number): void {
  const simple = typeof key === "string" ? key : primitiveKey(key);
  index.hasOtherNumbers ||= isOtherNumber(key);
  if (simple !== undefined) return void index.simple.set(simple, position);
  const code = hash(key);
  index.hasOwnRules ||= hasOwnRules(key);
  const bucket = (index.buckets ??= new Map<number, number[]>()).get(code);
  if (bucket) bucket.push(position);
  else index.buckets.set(code, [position]);
}

/** Its methods check for freezing and charge for memory by themselves. */
export class Dict extends Table {
  /** By position, as `keyAt`. */
  declare valueAt: Value[];

  /** `sharedKeys`: a few distinct strings, in an array that nobody will change. They get no index. */
  constructor(type: Type = DICT, sharedKeys?: readonly string[], values: Value[] = []) {
    super(type, sharedKeys);
    this.valueAt = values;
  }

  static from(entries: Iterable<readonly [Value, Value]>): Dict {
    const dict = new Dict();
    for (const [key, value] of entries) dict.set(key, value);
    return dict;
  }

  get(key: Value): Value | undefined {
    const position = this.find(key);
    return position < 0 ? undefined : this.valueAt[position];
  }

  set(key: Value, value: Value): void {
    this.checkMutable("insert into");
    let position = this.find(key);
    if (position < 0) position = this.insert(key);
    this.valueAt[position] = value;
  }

  /** Gives the value that was removed. */
  delete(key: Value): Value | undefined {
    this.checkMutable("delete from");
    const position = this.find(key);
    if (position < 0) return undefined;
    const value = this.valueAt[position];
    this.removeAt(position);
    return value;
  }

  override removeAt(position: number): void {
    super.removeAt(position);
    this.valueAt[position] = null;
    this.valueAt.length = this.keyAt.length;
  }

  override clear(): void {
    super.clear();
    this.valueAt = [];
  }

  /** A new array. */
  values(): Value[] {
    charge(8 * this.size);
    return this.valueAt.filter((_, position) => this.keyAt[position] !== undefined);
  }

  /** A new array. */
  entries(): [Value, Value][] {
    tick(this.size);
    const entries: [Value, Value][] = [];
    this.forEach((value, key) => entries.push([key, value]));
    return entries;
  }

  forEach(visit: (value: Value, key: Value) => void): void {
    for (let position = 0; position < this.keyAt.length; position++) {
      const key = this.keyAt[position];
      if (key !== undefined) visit(this.valueAt[position]!, key);
    }
  }

  update(other: Dict): this {
    this.checkMutable("insert into");
    tick(other.size);
    if (this.size === 0 && this.keyAt === NO_KEYS && this.copyKeysFrom(other)) {
      charge(ENTRY_BYTES + 8 * other.size);
      this.valueAt = other.valueAt.slice();
    } else other.forEach((value, key) => this.set(key, value));
    return this;
  }

  copy(): Dict {
    return new Dict().update(this);
  }

  protected override copyContents(): void {
    super.copyContents();
    preserve(this, "valueAt");
    this.valueAt = this.valueAt.slice();
  }

  protected override compact(): void {
    this.valueAt = this.values();
    super.compact();
  }
}

/** A set, or with the type FROZENSET a frozenset. */
export class SetValue extends Table {
  constructor(type: Type = SET) {
    super(type);
  }

  static from(items: Iterable<Value>, type: Type = SET): SetValue {
    const set = new SetValue(type);
    for (const item of items) set.add(item);
    return set;
  }

  add(item: Value): void {
    this.checkMutable("insert into");
    tick();
    if (this.find(item) < 0) this.insert(item);
  }

  delete(item: Value): boolean {
    this.checkMutable("delete from");
    const position = this.find(item);
    if (position >= 0) this.removeAt(position);
    return position >= 0;
  }

  isSubsetOf(other: Table): boolean {
    return this.size <= other.size && this.keys().every((item) => other.has(item));
  }
}
