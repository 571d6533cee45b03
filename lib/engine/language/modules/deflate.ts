/**
 * The streams and checksums behind zlib.py.
 *
 * pako is used because Node's zlib cannot be stepped synchronously, and writes other bytes than the
 * zlib that CPython links. Each step takes and gives a few kilobytes. The loop around it is in
 * Python, so a bomb meets the time and memory limits as it unfolds.
 */
import type { Z_FlushMode, Z_Strategy, ZStream } from "pako";
import { expectBytes, expectSafeInt, expectWhole, isGiven } from "../builtins/arguments";
import type { Optional } from "../builtins/arguments";
import { bytesOf } from "../builtins/text/codecs";
import { Obj, Tuple, Type, builtin, charge, defineMethods, defineModule, tick } from "../runtime";
import { valueError, type Steps, type Value } from "../runtime";
import { onDemand } from "./on-demand";

const pako = onDemand<typeof import("pako")>("pako");
const zlib = onDemand<typeof import("node:zlib")>("node:zlib");

const STEP_INPUT = 16 * 1024;
const STEP_OUTPUT = 64 * 1024;
const DEFLATED = 8;
const STREAM = new Type("Stream");

const whole = (value: Value): number => expectSafeInt(value, "zlib");

/** The memory walk finds zlib's tables through `state`. */
class Stream extends Obj {
  readonly state: ZStream = new (pako().ZStream)();

  constructor(readonly compresses: boolean) {
    super(STREAM);
    charge(compresses ? 300_000 : 50_000);
  }

  /** Gives the output, the new offset in `data`, zlib's status and message, and whether it is full. */
  step(data: Buffer, offset: number, flush: number, room: number): Tuple {
    const { state } = this;
    const { zlibDeflate, zlibInflate } = pako();
    state.input = data.subarray(offset, offset + STEP_INPUT);
    // Most steps are small, and should not each clear a large buffer.
    const likely = 4096 + 16 * state.input.length;
    state.output = new Uint8Array(
      Math.max(Math.min(room, this.compresses ? Infinity : likely, STEP_OUTPUT), 0),
    );
    state.next_in = state.next_out = 0;
    state.avail_in = state.input.length;
    state.avail_out = state.output.length;
    const status = (this.compresses ? zlibDeflate : zlibInflate)(state, flush as Z_FlushMode);
    tick(100 + state.next_in + state.next_out);
    const output = bytesOf(state.output.subarray(0, state.next_out));
    state.input = state.output = new Uint8Array();
    return new Tuple([output, offset + state.next_in, status, state.msg, state.avail_out === 0]);
  }
}

defineMethods(STREAM, [
  builtin(
    "step(data, offset, flush, room=None)",
    "",
    (stream: Stream, data: Value, offset: Value, flush: Value, room: Optional) =>
      stream.step(
        expectBytes(data, "zlib"),
        whole(offset),
        whole(flush),
        isGiven(room) ? whole(room) : Infinity,
      ),
  ),
  builtin("set_dictionary(data)", "", ({ state, compresses }: Stream, data: Value) => {
    const dictionary = expectBytes(data, "zlib");
    tick(dictionary.length);
    const { zlibDeflateSetDictionary, zlibInflateSetDictionary } = pako();
    return (compresses ? zlibDeflateSetDictionary : zlibInflateSetDictionary)(state, dictionary);
  }),
]);

function started(stream: Stream, status: number): Stream {
  if (status !== 0) throw valueError("Invalid initialization option");
  return stream;
}

function deflater(level: Value, wbits: Value, memory: Value, strategy: Value): Stream {
  const stream = new Stream(true);
  const tuning = [whole(wbits), whole(memory), whole(strategy) as Z_Strategy] as const;
  // The legacy hash is the one that gives zlib's own bytes.
  const status = pako().zlibDeflateInit2(stream.state, whole(level), DEFLATED, ...tuning, true);
  return started(stream, status);
}

function inflater(wbits: Value): Stream {
  const stream = new Stream(false);
  return started(stream, pako().zlibInflateInit2(stream.state, whole(wbits)));
}

function adler32(data: Buffer, sum: number): number {
  let [low, high] = [sum & 0xffff, sum >>> 16];
  for (const byte of data) high += low += byte;
  return (high % 65521) * 0x10000 + (low % 65521);
}

function checksum(name: string, initial: number, add: (data: Buffer, sum: number) => number) {
  return builtin(
    `${name}(data, value=${initial}, /)`,
    "A 32-bit checksum of bytes. value is the checksum of what came before them.",
    function* (data: Value, value: Optional): Steps {
      const bytes = expectBytes(data, name);
      const given = value === undefined ? initial : expectWhole(value, name);
      let sum = Number(BigInt.asUintN(32, BigInt(given)));
      for (let at = 0; at < bytes.length; at += STEP_OUTPUT) {
        const part = bytes.subarray(at, at + STEP_OUTPUT);
        sum = add(part, sum);
        tick(part.length >> 4);
        yield null;
      }
      return sum;
    },
  );
}

export const DEFLATE_MODULE = defineModule({
  name: "_deflate",
  doc: "",
  only: "python",
  functions: [
    builtin("deflater(level, wbits, memory, strategy)", "", deflater),
    builtin("inflater(wbits)", "", inflater),
    checksum("crc32", 0, (data, sum) => zlib().crc32(data, sum)),
    checksum("adler32", 1, adler32),
  ],
});
