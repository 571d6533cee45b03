/** Measures the memory that a suspended task holds, by walking everything that it can reach. */
import { Dict, SMALL_TABLE, Table } from "./dict";
import { Exception } from "./errors";
import { Builtin, Cell, ScriptFunction } from "./functions";
import { Boxed, Instance } from "./instance";
import { LONG_TEXT, type Meter } from "./machine";
import { roughBits } from "./numbers";
import { Obj, Type } from "./object";
import { SHARED } from "./sharing";
import { Frame } from "./suspend";
import { ByteArray, Float, List, Tuple } from "./values";

/** What V8 spends on an object with a few fields, and on an array besides its items. */
const OBJECT_BYTES = 48;
const INDEX_ENTRY_BYTES = 40;
const CLASS_BYTES = 1024;
const SAMPLED_CHARACTERS = 8;

/** Something that all tasks share, such as a compiled program, and that none is charged for. */
export class Shared {}

let lastMark = 0;

/** The long strings of one length. */
interface TextGroup {
  readonly fingerprints: Set<number>;
  references: number;
}

/** Takes the same time at any length. Comparing a string whole, at each reference, takes minutes. */
function fingerprint(text: string): number {
  let hash = 0;
  for (let i = 0; i < SAMPLED_CHARACTERS; i++) {
    const at = Math.floor(((text.length - 1) * i) / (SAMPLED_CHARACTERS - 1));
    hash = (Math.imul(hash, 31) + text.charCodeAt(at)) | 0;
  }
  return hash;
}

class Census {
  bytes = 0;
  private readonly mark = ++lastMark;
  private readonly pending: object[] = [];
  private readonly seen = new Set<object>();
  private readonly texts = new Map<number, TextGroup>();

  /** Stops early once past `limit`. */
  walk(roots: unknown, limit: number): void {
    this.add(roots);
    for (let next; this.bytes <= limit && (next = this.pending.pop());) this.expand(next);
  }

  /**
   * Strings have no identity, so those that look alike may be one string or many copies. They
   * count as copies only as far as the task has allocated enough to have made them.
   */
  settleTexts(meter: Meter): void {
    const held = new Map<number, number>();
    let unexplained = 0;
    for (const [length, { fingerprints, references }] of this.texts) {
      const distinct = fingerprints.size;
      const repeated = references - distinct;
      const made = meter.longTexts?.get(length) ?? 0;
      const copies = Math.max(0, Math.min(repeated, made - distinct));
      held.set(length, distinct + copies);
      this.bytes += copies * length;
      unexplained += (repeated - copies) * length;
    }
    meter.longTexts = held;
    meter.largeBytes = Math.min(meter.largeBytes, unexplained);
    this.bytes += meter.largeBytes;
  }

  private add(value: unknown): void {
    if (typeof value === "string") this.addText(value);
    else if (typeof value === "bigint") this.bytes += 16 + roughBits(value) / 8;
    else if (value instanceof Float) this.bytes += OBJECT_BYTES;
    else if (value instanceof Obj) {
      if (value.mark === this.mark || value.mark === SHARED) return;
      this.pending.push(value);
      value.mark = this.mark;
    } else if (typeof value === "object" && value !== null && !this.seen.has(value)) {
      this.seen.add(value);
      this.pending.push(value);
    }
  }

  private addText(text: string): void {
    const { length } = text;
    if (length < LONG_TEXT) return void (this.bytes += length > 1 ? length + 16 : 0);
    let group = this.texts.get(length);
    if (!group) {
      group = { fingerprints: new Set(), references: 0 };
      this.texts.set(length, group);
    }
    group.references++;
    const known = group.fingerprints.size;
    if (group.fingerprints.add(fingerprint(text)).size > known) this.bytes += length;
  }

  private addItems(items: readonly unknown[]): void {
    this.bytes += OBJECT_BYTES + 8 * items.length;
    for (let i = 0; i < items.length; i++) if (typeof items[i] !== "number") this.add(items[i]);
  }

  private expand(holder: object): void {
    if (holder instanceof Obj) return this.expandValue(holder);
    if (Array.isArray(holder)) this.addItems(holder);
    else if (ArrayBuffer.isView(holder)) this.bytes += 2 * OBJECT_BYTES + holder.byteLength;
    else if (holder instanceof Frame) this.addItems([holder.roots()]);
    else if (holder instanceof Cell) this.addItems([holder.value]);
    else if (holder instanceof Map) this.addItems([...holder.keys(), ...holder.values()]);
    else if (holder instanceof Set) this.addItems([...holder]);
    else if (!(holder instanceof Shared)) this.addItems(Object.values(holder));
  }

  private expandValue(value: Obj): void {
    if (value instanceof Builtin) return;
    if (value instanceof Type && !value.scripted) return;
    this.bytes += OBJECT_BYTES;
    if (value instanceof Type) this.bytes += CLASS_BYTES;
    if (value.type.scripted) this.add(value.type);
    this.add(value.attributes);
    if (value instanceof List || value instanceof Tuple) this.addItems(value.items);
    else if (value instanceof Table) this.expandTable(value);
    else if (value instanceof Boxed) this.addItems([value.value, ...value.slots]);
    else if (value instanceof ByteArray)
      this.bytes += 2 * OBJECT_BYTES + value.data.buffer.byteLength;
    else if (value instanceof Instance) this.addItems(value.slots);
    else if (value instanceof ScriptFunction)
      this.addItems([value.globals, ...value.cells, ...value.defaults]);
    else if (value instanceof Exception) {
      this.bytes += OBJECT_BYTES * value.trace.length;
      this.addItems([value.args, value.cause, value.context, value.explanation]);
    } else this.addItems(Object.values(value));
  }

  private expandTable(table: Table): void {
    if (table instanceof Dict) this.addItems(table.valueAt);
    if (table.size > SMALL_TABLE) this.bytes += INDEX_ENTRY_BYTES * table.size;
    // The short keys of a record are nearly always the same strings as those of the next record.
    const isRecord = table instanceof Dict && table.size <= 8 * SMALL_TABLE;
    this.bytes += 8 * table.keyAt.length;
    for (const key of table.keyAt)
      if (!isRecord || typeof key !== "string" || key.length > 32) this.add(key);
  }
}

/** About how many bytes the roots keep alive; exact only in whether that is past the limit. */
export function heldBytes(roots: unknown, meter: Meter): number {
  const census = new Census();
  census.walk(roots, meter.memoryLimit);
  census.settleTexts(meter);
  return census.bytes;
}
