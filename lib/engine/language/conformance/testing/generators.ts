/** Generators of source text that is valid in both dialects, unless it says otherwise. */
import fc from "fast-check";

export const pick = (...choices: string[]) => fc.constantFrom(...choices);

/** A template whose holes are generators: source`${int} + ${int}`. */
export function source(texts: TemplateStringsArray, ...holes: fc.Arbitrary<unknown>[]) {
  return fc.tuple(...holes).map((parts) => String.raw(texts, ...parts));
}

export const words = (text: string) => pick(...text.split(" "));
export const maybe = (text: fc.Arbitrary<unknown>) => fc.oneof(fc.constant(""), text.map(String));
export const between = (min: number, max: number) => fc.integer({ min, max });
export const joined = (item: fc.Arbitrary<unknown>, maxLength: number, separator = ", ") =>
  fc.array(item, { maxLength }).map((items) => items.join(separator));

/** Small, large, and close to where the representation of an int changes. */
export const int = fc
  .oneof(
    between(-20, 20),
    fc.integer(),
    fc
      .tuple(fc.constantFrom(31n, 32n, 53n, 64n), fc.bigInt(-2n, 2n), fc.constantFrom(1n, -1n))
      .map(([bits, near, sign]) => sign * (2n ** bits + near)),
    fc.bigInt(-(10n ** 30n), 10n ** 30n),
  )
  .map((value) => `(${value})`);

/** Any finite float, and the short decimals and exact ties that rounding is tested by. */
export const float = fc
  .oneof(
    fc.double({ noNaN: true, noDefaultInfinity: true }),
    fc
      .tuple(between(-999_999, 999_999), between(-8, 8))
      .map(([digits, exponent]) => Number(`${digits}e${exponent}`)),
    between(-4000, 4000).map((sixteenths) => sixteenths / 16),
  )
  .map((value) => `(${Object.is(value, -0) ? "-0.0" : value.toExponential()})`);

export const number = fc.oneof(int, float);

export function textOf(alphabet: string | string[], maxLength = 10) {
  return fc
    .array(fc.constantFrom(...alphabet), { maxLength })
    .map((chars) => JSON.stringify(chars.join("")));
}

export const text = textOf("aab  AB,1_\n\t'\"\\é世😀");
export const bound = fc.oneof(between(-12, 12).map(String), pick("None"));

export const { json } = fc.letrec<{ json: string }>((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(number, text, words("None True False")),
    source`[${joined(tie("json"), 4)}]`,
    source`dict([${joined(source`(${fc.oneof(textOf("ab", 1), textOf("012", 2), text)}, ${tie("json")})`, 11)}])`,
  ),
}));
