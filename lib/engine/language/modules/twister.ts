/** The Mersenne Twister (MT19937), seeded and read as CPython does, so that a seed gives its numbers. */
import { expectSafeInt, expectWhole } from "../builtins/arguments";
import {
  Float,
  Obj,
  Type,
  builtin,
  charge,
  chargeInt,
  defineConstructor,
  defineMethods,
  defineModule,
  normalizeInt,
  tick,
} from "../runtime";
import type { Int, Value } from "../runtime";

const WORDS = 624;
const MIDDLE = 397;
const TWISTER = new Type("Twister");

/** The seed's 32-bit words, lowest first. */
function wordsOf(seed: Int): number[] {
  const digits = seed.toString(16);
  const words: number[] = [];
  for (let end = digits.length; end > 0; end -= 8)
    words.push(parseInt(digits.slice(Math.max(end - 8, 0), end), 16));
  return words;
}

function seededState(seed: Int): Uint32Array {
  const key = wordsOf(seed);
  tick(WORDS + key.length);
  const state = new Uint32Array(WORDS);
  const spread = (at: number, factor: number): number =>
    Math.imul(state[at - 1]! ^ (state[at - 1]! >>> 30), factor);
  state[0] = 19650218;
  for (let at = 1; at < WORDS; at++) state[at] = spread(at, 1812433253) + at;
  let at = 1;
  const stir = (factor: number, addend: number): void => {
    state[at] = (state[at]! ^ spread(at, factor)) + addend;
    if (++at === WORDS) [state[0], at] = [state[WORDS - 1]!, 1];
  };
  for (let n = 0; n < Math.max(WORDS, key.length); n++)
    stir(1664525, key[n % key.length]! + (n % key.length));
  for (let n = 1; n < WORDS; n++) stir(1566083941, -at);
  state[0] = 0x80000000;
  return state;
}

class Twister extends Obj {
  constructor(
    readonly state: Uint32Array,
    public position = 0,
  ) {
    super(TWISTER);
    charge(state.byteLength);
  }

  word(): number {
    const { state, position } = this;
    this.position = (position + 1) % WORDS;
    const joined = (state[position]! & 0x80000000) | (state[this.position]! & 0x7fffffff);
    let word = (state[position] =
      state[(position + MIDDLE) % WORDS]! ^ (joined >>> 1) ^ (joined & 1 ? 0x9908b0df : 0));
    word ^= word >>> 11;
    word ^= (word << 7) & 0x9d2c5680;
    word ^= (word << 15) & 0xefc60000;
    return (word ^ (word >>> 18)) >>> 0;
  }

  bits(count: number): Int {
    if (count <= 32) return count <= 0 ? 0 : this.word() >>> (32 - count);
    chargeInt(count);
    const words: string[] = [];
    for (let left = count; left > 0; left -= 32)
      words.push(this.bits(Math.min(left, 32)).toString(16).padStart(8, "0"));
    return normalizeInt(BigInt(`0x${words.reverse().join("")}`));
  }
}

defineConstructor(
  TWISTER,
  builtin(
    "Twister(seed)",
    "",
    (seed: Value) => new Twister(seededState(expectWhole(seed, "seed"))),
  ),
);

defineMethods(TWISTER, [
  builtin(
    "fraction()",
    "",
    (twister: Twister) =>
      new Float(((twister.word() >>> 5) * 2 ** 26 + (twister.word() >>> 6)) / 2 ** 53),
  ),
  builtin("bits(count)", "", (twister: Twister, count: Value) =>
    twister.bits(expectSafeInt(count, "getrandbits")),
  ),
  builtin("copy()", "", ({ state, position }: Twister) => new Twister(state.slice(), position)),
]);

export const TWISTER_MODULE = defineModule({
  name: "_twister",
  doc: "",
  only: "python",
  values: { Twister: TWISTER },
});
