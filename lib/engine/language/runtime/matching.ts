/** What `match` asks of a value. Each gives the parts for the inner patterns, or `undefined`. */
import { tryAttribute } from "./attributes";
import { isInstance, nativeBase } from "./classes";
import { Dict } from "./dict";
import { unpack } from "./displays";
import { typeError } from "./errors";
import { nativeLength } from "./iterate";
import {
  BOOL,
  BYTEARRAY,
  BYTES,
  DICT,
  FLOAT,
  FROZENSET,
  INT,
  LIST,
  SET,
  STR,
  TUPLE,
  Type,
  type Value,
} from "./object";
import { after, run, wait, type Outcome, type Steps } from "./suspend";
import { List, Range, Tuple } from "./values";

type Parts = readonly Value[] | undefined;

export function sequenceParts(value: Value, count: number, star: number): Outcome<Parts> {
  if (!(value instanceof List || value instanceof Tuple || value instanceof Range))
    return undefined;
  const size = nativeLength(value)!;
  return (star < 0 ? size === count : size >= count - 1) ? unpack(value, count, star) : undefined;
}

export function mappingParts(value: Value, keys: readonly Value[], wantsRest: boolean): Parts {
  if (!(value instanceof Dict) || !keys.every((key) => value.has(key))) return undefined;
  const parts = keys.map((key) => value.get(key) as Value);
  if (!wantsRest) return parts;
  const rest = value.copy();
  for (const key of keys) rest.delete(key);
  return [...parts, rest];
}

/** `int(n)` and the like bind the value itself. */
const SELF_MATCHING = new Set([
  BOOL,
  BYTEARRAY,
  BYTES,
  DICT,
  FLOAT,
  FROZENSET,
  INT,
  LIST,
  SET,
  STR,
  TUPLE,
]);

export function classParts(
  value: Value,
  type: Value,
  positional: number,
  keywords: readonly string[],
): Outcome<Parts> {
  if (!(type instanceof Type)) throw typeError("called match pattern must be a type");
  return after(isInstance(value, type), (is) =>
    is ? partsOf(value, type, positional, keywords) : undefined,
  );
}

function partsOf(
  value: Value,
  type: Type,
  positional: number,
  keywords: readonly string[],
): Outcome<Parts> {
  const declared = type.lookup("__match_args__");
  const matchesSelf = declared === undefined && SELF_MATCHING.has(nativeBase(type));
  const names = declared instanceof Tuple ? declared.items : matchesSelf ? [null] : [];
  if (positional > names.length) {
    const noun = names.length === 1 ? "sub-pattern" : "sub-patterns";
    throw typeError(
      `${type.name}() accepts ${names.length} positional ${noun} (${positional} given)`,
    );
  }
  return run(readAll(value, [...names.slice(0, positional), ...keywords]), [value]);
}

function* readAll(value: Value, names: readonly Value[]): Steps<Parts> {
  const parts: Value[] = [];
  for (const name of names) {
    const part = typeof name === "string" ? yield* wait(tryAttribute(value, name)) : value;
    if (part === undefined) return undefined;
    parts.push(part);
  }
  return parts;
}
