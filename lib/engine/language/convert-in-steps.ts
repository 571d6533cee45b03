/**
 * The conversions of convert.ts, for values that may be too large to convert in one slice.
 *
 * A small value takes the plain way. A large one is walked here, with pauses, and each small value
 * inside it takes the plain way.
 */
import type { Data } from "@/lib/kernel/data/data";
import { DictBuilder } from "@/lib/kernel/data/dict";
import { isLarge, PIECE_WEIGHT, piecesOf } from "@/lib/kernel/data/pieces";
import { sizeOf } from "@/lib/kernel/data/size";
import { Importer, MAX_DEPTH, exportValue, fromData, standInFor, tooDeep } from "./convert";
import { Dict, FROZEN, Instance, List, Range, SetValue, Struct, Tuple } from "./runtime";
import { hold, machine, outOfMemory, run, shouldPause, tick } from "./runtime";
import type { Obj, Outcome, Steps, Value } from "./runtime";

function* importLarge(data: Data, locks: number): Steps {
  const importer = new Importer(locks);
  const open = hold<(List | Dict)[]>([]);
  const put = (container: List | Dict, key: Data, value: Value): void => {
    if (container instanceof List) container.items.push(value);
    else container.set(importer.key(key, open.length), value);
  };
  let closed: List | Dict | undefined;
  for (const piece of piecesOf(data)) {
    const parent = open.at(-1);
    if (piece[0] === "open") {
      if (open.length >= MAX_DEPTH) throw tooDeep();
      const container = Array.isArray(piece[1]) ? new List([]) : new Dict();
      if (parent) put(parent, piece[2] ?? null, container);
      open.push(container);
    } else if (piece[0] === "close") (closed = open.pop()!).locks = locks;
    else {
      const part = importer.value(piece[1], open.length);
      if (parent instanceof List) parent.items.push(...(part as List).items);
      else (part as Dict).forEach((item, key) => parent!.set(key, item));
      tick(PIECE_WEIGHT);
    }
    if (open.length > 0 && shouldPause()) yield null;
  }
  return closed!;
}

export function fromDataInSteps(data: Data, options?: { readonly frozen?: boolean }): Outcome {
  const isContainer = typeof data === "object" && !(data instanceof Uint8Array);
  if (!isContainer || !isLarge(data)) return fromData(data, options);
  return run(importLarge(data, options?.frozen ? FROZEN : 0));
}

/** What is left of `room` once the values inside this one are counted. It stops below zero. */
function roomAfter(value: Value | undefined, room: number): number {
  if (typeof value !== "object" || value === null) return room - 1;
  if (value instanceof Dict) return roomAfterAll(value.valueAt, room);
  if (value instanceof List || value instanceof Tuple) return roomAfterAll(value.items, room);
  if (value instanceof Instance) return roomAfterAll(value.slots, room);
  if (value instanceof SetValue) return roomAfterAll(value.keyAt, room);
  if (value instanceof Struct) return roomAfterAll([...value.fields.values()], room);
  return room - (value instanceof Range ? value.length + 1 : 1);
}

function roomAfterAll(items: readonly (Value | undefined)[], room: number): number {
  let left = room - 1;
  if (items.length > left) return -1;
  for (let i = 0; i < items.length && left >= 0; i++) left = roomAfter(items[i], left);
  return left;
}

function* itemsIn(value: Obj): Generator<Value> {
  if (value instanceof Range) for (let i = 0; i < value.length; i++) yield value.at(i);
  else if (value instanceof SetValue) yield* value.keys();
  else yield* (value as List | Tuple).items;
}

class LargeExport {
  private size = 0;
  private copiedBytes = 0;

  constructor(
    private readonly maxSize: number,
    private readonly tooLarge: () => unknown,
  ) {}

  /** Gives `undefined` for a value that has to be walked. */
  small(value: Value, depth: number): Data | undefined {
    const room = roomAfter(value, PIECE_WEIGHT);
    tick(PIECE_WEIGHT - room);
    return room < 0 ? undefined : this.whole(value, depth);
  }

  *large(value: Obj, depth: number): Steps<Data> {
    if (depth > MAX_DEPTH) throw tooDeep();
    if (value instanceof Struct) return yield* this.dict(Dict.from(value.fields), depth + 1);
    if (value instanceof Dict) return yield* this.dict(value, depth + 1);
    const standIn = value.type.scripted ? standInFor(value) : undefined;
    if (standIn !== undefined) {
      return standIn instanceof Dict
        ? yield* this.dict(standIn, depth + 2)
        : this.whole(standIn, depth);
    }
    const isList = [List, Tuple, SetValue, Range].some((kind) => value instanceof kind);
    if (!isList) return this.whole(value, depth);
    const items: Data[] = [];
    for (const item of itemsIn(value)) {
      const data = this.small(item, depth + 1);
      items.push(data === undefined ? yield* this.large(item as Obj, depth + 1) : data);
      this.size++;
      if (shouldPause()) yield null;
    }
    return items;
  }

  private *dict(dict: Dict, depth: number): Steps<Data> {
    const builder = new DictBuilder();
    for (let i = 0; i < dict.keyAt.length; i++) {
      const [key, item] = [dict.keyAt[i], dict.valueAt[i] as Value];
      if (key === undefined) continue;
      const data = this.small(item, depth);
      const name = this.whole(key, depth);
      builder.set(name, data === undefined ? yield* this.large(item as Obj, depth) : data);
      this.size += 2;
      if (shouldPause()) yield null;
    }
    return builder.dict;
  }

  private whole(value: Value, depth: number): Data {
    const { allowance, meter } = machine;
    const data = exportValue(value, depth);
    this.size += sizeOf(data, this.maxSize - this.size);
    if (this.size > this.maxSize) throw this.tooLarge();
    // The script does not hold the copy, so no census counts it. It gets what one operation may use.
    this.copiedBytes += 8 + allowance - machine.allowance;
    if (this.copiedBytes > 2 * meter.memoryLimit) throw outOfMemory();
    return data;
  }
}

/** Throws what `tooLarge` gives as soon as the data's `sizeOf` is past `maxSize`. */
export function toDataInSteps(
  value: Value,
  maxSize: number,
  tooLarge: () => unknown,
): Outcome<Data> {
  const exporter = new LargeExport(maxSize, tooLarge);
  const data = exporter.small(value, 1);
  return data === undefined ? run(exporter.large(value as Obj, 1), [value]) : data;
}
