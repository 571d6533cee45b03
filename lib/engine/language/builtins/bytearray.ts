import {
  BYTEARRAY,
  ByteArray,
  Bytes,
  List,
  Slice,
  Tuple,
  after,
  asInt,
  binary,
  builtin,
  charge,
  defineConstructor,
  defineMethods,
  defineStatics,
  error,
  itemPosition,
  sliceIndexes,
  tick,
  typeError,
  typeName,
  unboxed,
  valueError,
} from "../runtime";
import type { Builtin, Outcome, Value } from "../runtime";
import { expectBytes, optionalInt, position, type Optional } from "./arguments";
import { BYTES_METHODS, expectByte, fromHex, pythonBytes } from "./bytes";

const NOTHING = new Uint8Array();

/** Bytes share their data freely, so a bytearray never takes theirs as its own. */
function copyOf({ data }: Bytes): ByteArray {
  charge(data.length + 96);
  return new ByteArray(new Uint8Array(data));
}

function asArrays(result: Value): Value {
  if (result instanceof Bytes) return copyOf(result);
  if (result instanceof List) return new List(result.items.map(asArrays));
  return result instanceof Tuple ? new Tuple(result.items.map(asArrays)) : result;
}

/** A method of bytes, giving bytearrays where that gives bytes. */
function shared({ header, doc, implementation }: Builtin): Builtin {
  const onBytes = implementation as (...args: Optional[]) => Outcome;
  return builtin(header, doc, (...args: Optional[]) => after(onBytes(...args), asArrays), "python");
}

function oneByte(value: Value): Uint8Array {
  const byte = asInt(value);
  if (byte !== undefined && (byte < 0 || byte > 255))
    throw valueError("byte must be in range(0, 256)");
  return Uint8Array.of(expectByte(value, 0));
}

/** The bytes in a bytes-like value or an iterable of ints. */
function contentOf(source: Value): Outcome<Bytes> {
  if (source instanceof Bytes) return source;
  if (typeof unboxed(source) !== "object")
    throw typeError(`expected bytes or an iterable of ints, not ${typeName(source)}`);
  return pythonBytes(source, undefined, undefined);
}

function splice(
  array: ByteArray,
  start: number,
  count: number,
  inserted: Uint8Array = NOTHING,
): null {
  array.splice(start, count, inserted);
  return null;
}

function assignSlice(array: ByteArray, slice: Slice, { data }: Bytes): null {
  const indexes = sliceIndexes(slice, array.data.length);
  if (indexes.step === 1) return splice(array, indexes.start, indexes.length, data);
  if (data.length !== indexes.length)
    throw valueError(
      `attempt to assign bytes of size ${data.length} to extended slice of size ${indexes.length}`,
    );
  tick(data.length >> 4);
  new Uint8Array(data).forEach((byte, i) => (array.data[indexes.at(i)] = byte));
  return null;
}

function setItem(array: ByteArray, index: Value, value: Value): Outcome {
  if (index instanceof Slice)
    return after(contentOf(value), (content) => assignSlice(array, index, content), array);
  array.data.set(oneByte(value), itemPosition(array, index, array.data.length));
  return null;
}

function deleteItem(array: ByteArray, index: Value): null {
  const size = array.data.length;
  if (!(index instanceof Slice)) return splice(array, itemPosition(array, index, size), 1);
  const { start, step, length } = sliceIndexes(index, size);
  if (step === 1) return splice(array, start, length);
  const picked = (n: number): boolean => Number.isInteger(n) && n >= 0 && n < length;
  tick(size >> 2);
  return splice(
    array,
    0,
    size,
    array.data.filter((_, i) => !picked((i - start) / step)),
  );
}

function pop(array: ByteArray, index: Optional): number {
  const size = array.data.length;
  const at = optionalInt(index, "pop", -1);
  const byte = array.data.at(at);
  if (byte === undefined)
    throw error("IndexError", size === 0 ? "pop from empty bytearray" : "pop index out of range");
  splice(array, at < 0 ? at + size : at, 1);
  return byte;
}

function remove(array: ByteArray, value: Value): null {
  tick(array.data.length >> 6);
  const at = array.data.indexOf(oneByte(value)[0]!);
  if (at < 0) throw valueError("value not found in bytearray");
  return splice(array, at, 1);
}

function insert(array: ByteArray, index: Value, value: Value): null {
  const at = position(index, array.data.length, 0, "insert");
  return splice(array, Math.min(at, array.data.length), 0, oneByte(value));
}

function reverse({ data }: ByteArray): null {
  tick(data.length >> 6);
  data.reverse();
  return null;
}

defineConstructor(
  BYTEARRAY,
  builtin(
    'bytearray(source=b"", encoding=None, errors=None)',
    "Encoded text, ints as bytes, or so many zeros.",
    (source: Optional, encoding: Optional, errors: Optional) =>
      after(pythonBytes(source, encoding, errors), copyOf),
    "python",
  ),
);

defineMethods(BYTEARRAY, [
  ...BYTES_METHODS.map(shared),
  builtin("append(item, /)", "Adds a byte at the end.", (array: ByteArray, item: Value) =>
    splice(array, array.data.length, 0, oneByte(item)),
  ),
  builtin("extend(iterable, /)", "Adds bytes at the end.", (array: ByteArray, source: Value) =>
    after(contentOf(source), ({ data }) => splice(array, array.data.length, 0, data), array),
  ),
  builtin("insert(index, item, /)", "Inserts a byte before a position.", insert),
  builtin(
    "pop(index=-1, /)",
    "Removes and returns the byte at a position, by default the last.",
    pop,
  ),
  builtin("remove(value, /)", "Removes the first byte equal to value.", remove),
  builtin("clear()", "Removes every byte.", (array: ByteArray) =>
    splice(array, 0, array.data.length),
  ),
  builtin("reverse()", "Reverses in place.", reverse),
  builtin("copy()", "A copy.", copyOf),
  builtin("__setitem__(index, value, /)", "", setItem),
  builtin("__delitem__(index, /)", "", deleteItem),
  builtin("__iadd__(other, /)", "", (array: ByteArray, other: Value) => {
    array.splice(array.data.length, 0, expectBytes(other, "+="));
    return array;
  }),
  builtin("__imul__(count, /)", "", (array: ByteArray, count: Value) =>
    after(binary("*", new Bytes(array.data), optionalInt(count, "*=", 0)), (made) => {
      array.splice(0, array.data.length, (made as Bytes).data);
      return array;
    }),
  ),
]);

defineStatics(BYTEARRAY, [
  builtin("fromhex(string, /)", "Reads pairs of hexadecimal digits.", (text: Value) =>
    copyOf(fromHex(text)),
  ),
]);

for (const members of Object.values(BYTEARRAY.members)) members.set("__hash__", null);
