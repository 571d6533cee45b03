/** Floats as IEEE 754's 2, 4 and 8 bytes, most significant first, for struct.py. */
import { expectBytes } from "../builtins/arguments";
import { bytesOf } from "../builtins/text/codecs";
import { Float, asFloat, builtin, defineModule, error, type Value } from "../runtime";

const HALF_INFINITY = 0x7c00;

function halfBits(value: number): number {
  if (Number.isNaN(value)) return 0x7e00;
  const sign = value < 0 || Object.is(value, -0) ? 0x8000 : 0;
  const size = Math.abs(value);
  let exponent = -14;
  while (exponent < 16 && size >= 2 ** (exponent + 1)) exponent++;
  // Adding 2 ** 52 leaves no room for a fraction, so the processor rounds it, half to even.
  const units = size / 2 ** (exponent - 10) + 2 ** 52 - 2 ** 52;
  return sign | Math.min((exponent + 14) * 1024 + units, HALF_INFINITY);
}

function halfValue(bits: number): number {
  const [exponent, fraction] = [(bits >> 10) & 31, bits & 1023];
  if (exponent === 31 && fraction > 0) return NaN;
  const finite = (exponent > 0 ? 1024 + fraction : fraction) * 2 ** (Math.max(exponent, 1) - 25);
  return (bits & 0x8000 ? -1 : 1) * (exponent === 31 ? Infinity : finite);
}

function read(data: Buffer): number {
  if (data.length === 2) return halfValue(data.readUInt16BE());
  if (data.length === 4) return data.readFloatBE();
  if (data.length === 8) return data.readDoubleBE();
  throw error("ValueError", "a float has 2, 4 or 8 bytes");
}

function write(given: Value, size: Value): Value {
  const value = asFloat(given) ?? NaN;
  const data = Buffer.alloc(size === 2 || size === 4 ? size : 8);
  if (size === 2) data.writeUInt16BE(halfBits(value));
  else if (size === 4) data.writeFloatBE(value);
  else data.writeDoubleBE(value);
  if (Number.isFinite(value) && !Number.isFinite(read(data)))
    throw error("OverflowError", `float too large to pack with ${size === 2 ? "e" : "f"} format`);
  return bytesOf(data);
}

export const FLOATS_MODULE = defineModule({
  name: "_floats",
  doc: "",
  only: "python",
  functions: [
    builtin("float_bytes(value, size)", "", write),
    builtin("float_of(data)", "", (data: Value) => new Float(read(expectBytes(data, "unpack")))),
  ],
});
