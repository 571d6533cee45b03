/** The builtins that ask about values: their types, attributes and hashes. */
import {
  Boxed,
  Bytes,
  Dict,
  Float,
  List,
  Obj,
  Struct,
  after,
  attributeNames,
  builtin,
  charge,
  deleteAttribute,
  getAttribute,
  hash,
  addressOf,
  isCallable,
  isInstance,
  isInt,
  isSubclass,
  normalizeInt,
  setAttribute,
  tick,
  tryAttribute,
  typeError,
  typeName,
} from "../runtime";
import type { Int, Outcome, Value } from "../runtime";
import { expectText, wrongType, type Optional } from "./arguments";
import { decompose } from "./format/float-digits";

/** Fixed by Starlark's specification: Java's hash of a string, and FNV-1a of bytes. */
function starlarkHash(value: Value): number {
  if (value instanceof Bytes) {
    tick(value.data.length >> 4);
    return value.data.reduce((code, byte) => Math.imul(code ^ byte, 0x01000193), 0x811c9dc5) >>> 0;
  }
  if (typeof value !== "string") throw wrongType(value, "hash", "string or bytes", "");
  tick(value.length >> 4);
  let code = 0;
  for (let i = 0; i < value.length; i++) code = (Math.imul(code, 31) + value.charCodeAt(i)) | 0;
  return code;
}

const HASH_BITS = 61;
const HASH_MODULUS = (1n << BigInt(HASH_BITS)) - 1n;

/** CPython hashes a number to its remainder by a Mersenne prime, in which 2 ** 61 is 1. */
function pythonHash(value: Value): Int {
  if (value instanceof Boxed && value.type.lookup("__hash__") === undefined)
    return pythonHash(value.value);
  let signed: bigint;
  if (isInt(value)) signed = BigInt(value);
  else if (value instanceof Float && Number.isFinite(value.value)) {
    const { mantissa, exponent } = decompose(Math.abs(value.value));
    signed =
      (value.value < 0 ? -mantissa : mantissa) <<
      BigInt(((exponent % HASH_BITS) + HASH_BITS) % HASH_BITS);
  } else return hash(value);
  const code = signed % HASH_MODULUS;
  return code === -1n ? -2 : normalizeInt(code);
}

function getattr(target: Value, name: Value, fallback: Optional): Outcome {
  const attribute = expectText(name, "getattr");
  if (fallback === undefined) return getAttribute(target, attribute);
  return after(tryAttribute(target, attribute), (found) =>
    found === undefined ? fallback : found,
  );
}

function vars(target: Value): Outcome {
  return after(tryAttribute(target, "__dict__"), (attributes) => {
    if (attributes === undefined) throw typeError("vars() argument must have __dict__ attribute");
    return attributes;
  });
}

function dir(target: Value): List {
  const names = attributeNames(target);
  charge(8 * names.length);
  return new List(names);
}

export const REFLECTION_BUILTINS = [
  builtin("type(x, /)", "The name of a value's type.", typeName, "starlark"),
  builtin(
    "struct(**fields)",
    "An immutable record whose fields are read as attributes.",
    (fields: Dict) => new Struct(new Map(fields.entries() as [string, Value][])),
    "starlark",
  ),
  builtin(
    "hash(x, /)",
    "The hash of a string or bytes, which is the same in every run.",
    starlarkHash,
    "starlark",
  ),
  builtin("hash(x, /)", "An int that is the same for equal values.", pythonHash, "python"),
  builtin("dir(x, /)", "The names of a value's attributes and methods.", dir),
  builtin(
    "getattr(x, name, default=..., /)",
    "The attribute with a name, or the default.",
    getattr,
  ),
  builtin(
    "hasattr(x, name, /)",
    "Whether a value has an attribute.",
    (target: Value, name: Value) =>
      after(tryAttribute(target, expectText(name, "hasattr")), (found) => found !== undefined),
  ),
  builtin(
    "setattr(x, name, value, /)",
    "Sets the attribute with a name.",
    (target: Value, name: Value, value: Value) =>
      after(setAttribute(target, expectText(name, "setattr"), value), () => null),
    "python",
  ),
  builtin(
    "delattr(x, name, /)",
    "Deletes the attribute with a name.",
    (target: Value, name: Value) =>
      after(deleteAttribute(target, expectText(name, "delattr")), () => null),
    "python",
  ),
  builtin(
    "isinstance(x, class_or_tuple, /)",
    "Whether a value is of a class, or of one in a tuple.",
    isInstance,

    "python",
  ),
  builtin(
    "issubclass(cls, class_or_tuple, /)",
    "Whether a class derives from another, or from one in a tuple.",
    isSubclass,

    "python",
  ),
  builtin("callable(x, /)", "Whether a value can be called.", isCallable, "python"),
  builtin("vars(x, /)", "An object's own attributes, as a dict.", vars, "python"),
  builtin(
    "id(x, /)",
    "An int that tells one object from the others.",
    (value: Value) => (value instanceof Obj ? addressOf(value) : (hash(value) % 2 ** 48) * 2 + 1),
    "python",
  ),
];
