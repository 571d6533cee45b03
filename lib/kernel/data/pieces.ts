/**
 * Cuts a large value into small ones, and puts them together again.
 *
 * The functions that encode and convert values are quick because they are plain recursion or
 * native code, and for the same reason they cannot pause. So none of them is written a second time
 * for large values. The value is cut instead, and the usual function is applied to each part.
 *
 * `{"rows": [a, b, c]}` might become: open `{}`, open `[]` under "rows", add `[a, b]`, add `[c]`,
 * close, close. A part always has the type of the container that is open.
 */
import { type Data, type DataRecord, WholeFloat } from "./data";
import { ExactDecimal } from "./decimal";
import type { Work } from "./slices";

export type Piece =
  [kind: "open", empty: Data, key?: Data] | [kind: "add", part: Data] | [kind: "close"];

/** About a millisecond of work, for the slowest of conversions. */
export const PIECE_WEIGHT = 2_000;
/** Text and bytes cost far less than values do. A multiple of 3, so that base64 parts join up. */
const CHARACTERS_PER_WEIGHT = 48;
const PIECE_LENGTH = PIECE_WEIGHT * CHARACTERS_PER_WEIGHT;
/** An int beyond this takes much longer to write than other values. */
const LONG_INT = 10n ** 100n;
const LONG_INT_WEIGHT = 100;

/**
 * The number of values in `value`, where long text counts as several. It stops once past `limit`,
 * and adds the containers that it was then inside to `unfinished`.
 */
function weigh(value: unknown, limit: number, unfinished?: Set<unknown>): number {
  if (typeof value === "string") return 1 + value.length / CHARACTERS_PER_WEIGHT;
  if (typeof value === "bigint") return value > LONG_INT || value < -LONG_INT ? LONG_INT_WEIGHT : 1;
  if (typeof value !== "object" || value === null) return 1;
  let weight = 1;
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length && weight <= limit; index++) {
      weight += weigh(value[index], limit - weight, unfinished);
    }
  } else if (value instanceof Uint8Array) {
    return 1 + value.length / CHARACTERS_PER_WEIGHT;
  } else if (value instanceof ExactDecimal) {
    // It cannot be cut, so it must never count as large by itself.
    return Math.min(1 + value.text.length / CHARACTERS_PER_WEIGHT, PIECE_WEIGHT / 2);
  } else if (value instanceof Map) {
    for (const [key, item] of value) {
      weight += weigh(key, limit - weight) + weigh(item, limit - weight, unfinished);
      if (weight > limit) break;
    }
  } else if (!(value instanceof WholeFloat || value instanceof Date)) {
    for (const key in value) {
      const item = (value as DataRecord)[key];
      weight += key.length / CHARACTERS_PER_WEIGHT + weigh(item, limit - weight, unfinished);
      if (weight > limit) break;
    }
  } else return 1;
  if (weight > limit) unfinished?.add(value);
  return weight;
}

/** Takes no longer than a value of that weight would. */
export function isLarge(value: unknown, weight = PIECE_WEIGHT): boolean {
  return weigh(value, weight) > weight;
}

function isText(value: unknown): value is string | Uint8Array {
  return typeof value === "string" || value instanceof Uint8Array;
}

function opening(empty: Data, key: Data | undefined): Piece {
  return key === undefined ? ["open", empty] : ["open", empty, key];
}

class Cutter {
  /** Weighing these again, at each level of a deep value, would take quadratic time. */
  private readonly knownLarge = new Set<unknown>();

  constructor(private readonly cutsText: boolean) {}

  *cut(value: Data, key?: Data): Generator<Piece, void, void> {
    if (isText(value)) {
      yield opening(typeof value === "string" ? "" : new Uint8Array(), key);
      yield* cutText(value);
    } else if (Array.isArray(value)) {
      yield opening([], key);
      yield* this.cutEntries(value.entries(), (batch) => batch.map(([, item]) => item), false);
    } else if (value instanceof Map) {
      yield opening(new Map(), key);
      yield* this.cutEntries(value.entries(), (batch) => new Map(batch));
    } else {
      yield opening({}, key);
      const entries = Object.entries(value as DataRecord);
      yield* this.cutEntries(entries, (batch) => Object.fromEntries(batch) as DataRecord);
    }
    yield ["close"];
  }

  private *cutEntries(
    entries: Iterable<[Data, Data]>,
    join: (batch: [Data, Data][]) => Data,
    hasKeys = true,
  ): Generator<Piece, void, void> {
    let batch: [Data, Data][] = [];
    let batchWeight = 0;
    for (const entry of entries) {
      const [key, item] = entry;
      const weight = this.weightOf(item);
      const isCut = weight > PIECE_WEIGHT && (this.cutsText || !isText(item));
      if (!isCut) {
        batch.push(entry);
        batchWeight += weight + (hasKeys ? weigh(key, PIECE_WEIGHT) : 0);
      }
      if (batch.length > 0 && (isCut || batchWeight >= PIECE_WEIGHT)) {
        yield ["add", join(batch)];
        [batch, batchWeight] = [[], 0];
      }
      if (isCut) yield* this.cut(item, hasKeys ? key : undefined);
    }
    if (batch.length > 0) yield ["add", join(batch)];
  }

  private weightOf(item: Data): number {
    if (typeof item === "object" && this.knownLarge.delete(item)) return Infinity;
    return weigh(item, PIECE_WEIGHT, this.knownLarge);
  }
}

function* cutText(text: string | Uint8Array): Generator<Piece, void, void> {
  for (let start = 0, end; start < text.length; start = end) {
    end = start + PIECE_LENGTH;
    if (typeof text !== "string") yield ["add", text.subarray(start, end)];
    else {
      // The two halves of a character stay together.
      if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end++;
      yield ["add", text.slice(start, end)];
    }
  }
}

/** Takes a container, a string or bytes. Unless `cutsText`, those inside a container stay whole. */
export function piecesOf(value: Data, { cutsText = false } = {}): Generator<Piece, void, void> {
  return new Cutter(cutsText).cut(value);
}

interface Opened {
  empty: Data;
  key: Data | undefined;
  /** A list's items, the parts of a string or of bytes, or a dict. */
  content: Data[] | Map<Data, Data> | Record<string, Data>;
}

function put({ content }: Opened, key: Data | undefined, value: Data): void {
  if (Array.isArray(content)) content.push(value);
  else if (content instanceof Map) content.set(key as Data, value);
  else if (key !== "__proto__") content[key as string] = value;
  else Object.defineProperty(content, key, { value, enumerable: true, writable: true });
}

function addPart(opened: Opened, part: Data): void {
  if (isText(part)) put(opened, undefined, part);
  else if (Array.isArray(part)) (opened.content as Data[]).push(...(part as Data[]));
  else {
    const entries = part instanceof Map ? part : Object.entries(part as DataRecord);
    for (const [key, item] of entries as Iterable<[Data, Data]>) put(opened, key, item);
  }
}

function closed({ empty, content }: Opened): Data {
  if (typeof empty === "string") return (content as string[]).join("");
  if (!(empty instanceof Uint8Array)) return content;
  const parts = content as Uint8Array[];
  const whole = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  parts.reduce((at, part) => (whole.set(part, at), at + part.length), 0);
  return whole;
}

/** Puts one value together from its pieces, and takes them as its own. */
export class Assembler {
  private readonly open: Opened[] = [];

  /** Gives the value once its last piece is in. */
  take(piece: Piece): Data | undefined {
    if (piece[0] === "open") {
      const [, empty, key] = piece;
      this.open.push({ empty, key, content: isText(empty) ? [] : (empty as Opened["content"]) });
      return undefined;
    }
    if (piece[0] === "add") return void addPart(this.open.at(-1) as Opened, piece[1]);
    const finished = this.open.pop() as Opened;
    const parent = this.open.at(-1);
    return parent ? void put(parent, finished.key, closed(finished)) : closed(finished);
  }
}

/** Applies a conversion that keeps a value's nesting to each of its pieces. */
export function* convertInPieces(
  value: Data,
  convert: (part: Data) => unknown,
  convertKey: (key: Data) => Data,
): Work<unknown> {
  if (isText(value) || !isLarge(value)) return convert(value);
  const assembler = new Assembler();
  let whole: Data | undefined;
  for (const piece of piecesOf(value)) {
    if (piece[0] !== "close") piece[1] = convert(piece[1]) as Data;
    if (piece[0] === "open" && piece[2] !== undefined) piece[2] = convertKey(piece[2]);
    whole = assembler.take(piece);
    yield;
  }
  return whole;
}
