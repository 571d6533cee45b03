import { type Data, WholeFloat } from "./data";
import { ExactDecimal } from "./decimal";

/**
 * Data as text, with nothing lost: for storage, and between processes.
 *
 * The text is JSON. What JSON would change is written as `{"$": [tag, payload]}`, and so is a
 * record that has a `$` of its own. Stored rows depend on these tags.
 */
type Tagged =
  | ["int" | "float" | "decimal" | "bytes", string]
  | ["map", [unknown, unknown][]]
  | ["record", [string, unknown][]];

type Fields = Record<string, unknown>;

/** Takes `Data`, or ordinary objects that hold it. Fields that are `undefined` are left out. */
export function encodeData(value: Data | object): string {
  return JSON.stringify(tag(value));
}

/** `Shape` is the caller's word for what it encoded; it is not checked. */
export function decodeData<Shape = Data>(text: string): Shape {
  const parsed: unknown = JSON.parse(text);
  return (text.includes('{"$":') ? untag(parsed) : parsed) as Shape;
}

function tagged(...pair: Tagged): Fields {
  return { $: pair };
}

/** Copies only the containers that hold something to tag, which most do not. */
function tag(value: unknown): unknown {
  if (typeof value === "object") return value === null ? null : tagObject(value);
  if (typeof value === "bigint") return tagged("int", value.toString());
  if (typeof value === "number" && !Number.isFinite(value)) return tagged("float", String(value));
  return value;
}

function tagObject(value: object): unknown {
  if (Array.isArray(value)) return tagList(value);
  if (value instanceof Uint8Array) {
    const bytes = Buffer.from(value.buffer, value.byteOffset, value.length);
    return tagged("bytes", bytes.toString("base64"));
  }
  if (value instanceof WholeFloat) {
    return tagged("float", Object.is(value.value, -0) ? "-0" : String(value.value));
  }
  if (value instanceof ExactDecimal) return tagged("decimal", value.text);
  if (value instanceof Map) {
    return tagged(
      "map",
      Array.from(value, ([key, item]) => [tag(key), tag(item)]),
    );
  }
  return tagRecord(value as Fields);
}

function tagList(list: unknown[]): unknown[] {
  let copy: unknown[] | undefined;
  for (let index = 0; index < list.length; index++) {
    const item = tag(list[index]);
    if (item !== list[index]) (copy ??= list.slice())[index] = item;
  }
  return copy ?? list;
}

function tagRecord(record: Fields): Fields {
  let copy: Fields | undefined;
  for (const key in record) {
    const item = tag(record[key]);
    if (item !== record[key]) (copy ??= { ...record })[key] = item;
  }
  const fields = copy ?? record;
  return fields.$ === undefined ? fields : tagged("record", Object.entries(fields));
}

/** Changes `value` in place: it was parsed a moment ago, and nothing else holds it. */
function untag(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) value[index] = untag(value[index]);
    return value;
  }
  const fields = value as Fields;
  if (fields.$ !== undefined) return revive(fields.$ as Tagged);
  for (const key in fields) {
    const item = fields[key];
    if (typeof item === "object") fields[key] = untag(item);
  }
  return fields;
}

function revive([kind, payload]: Tagged): unknown {
  switch (kind) {
    case "int":
      return BigInt(payload);
    case "float":
      return Number.isInteger(Number(payload)) ? new WholeFloat(Number(payload)) : Number(payload);
    case "decimal":
      return ExactDecimal.parse(payload);
    case "bytes":
      // A copy, since a small Buffer shares its memory with others.
      return new Uint8Array(Buffer.from(payload, "base64"));
    case "map":
      return new Map(payload.map(([key, item]) => [untag(key), untag(item)]));
    case "record":
      return Object.fromEntries(payload.map(([key, item]) => [key, untag(item)]));
  }
}
