import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { WholeFloat } from "./data";
import { dictOf } from "./dict";
import { decodeData, encodeData } from "./encoding";
import { sameData } from "./equal";
import {
  makingPlain,
  parseJson,
  parsingJson,
  stringifyingJson,
  stringifyJson,
  toPlain,
} from "./json";
import { Assembler, isLarge, PIECE_WEIGHT, piecesOf } from "./pieces";
import { sizeOf } from "./size";
import { atOnce, inSlices } from "./slices";

const SEEDED = { seed: 20, numRuns: 300 };
const key = fc.oneof(fc.string(), fc.constantFrom("$", "__proto__", "10", "2", "constructor"));

function dataOf(leaves) {
  return fc.letrec((tie) => ({
    data: fc.oneof(
      { maxDepth: 4 },
      leaves,
      fc.array(tie("data"), { maxLength: 4 }),
      fc
        .uniqueArray(fc.tuple(key, tie("data")), { selector: ([name]) => name, maxLength: 4 })
        .map(dictOf),
    ),
  })).data;
}

const float = (value) => (Number.isSafeInteger(value) ? new WholeFloat(value) : value);
const jsonLeaves = fc.oneof(
  fc.constantFrom(null, true, false),
  fc.string({ unit: "binary" }),
  fc.maxSafeInteger(),
  fc.bigInt({ min: 2n ** 53n, max: 2n ** 200n }),
  fc.double({ noNaN: true, noDefaultInfinity: true }).map(float),
);

describe("JSON", () => {
  it.each([
    '{"id":9007199254740993,"x":1.0}',
    '{"b":1,"10":2,"2":3,"a":4}',
    '{"__proto__":{"admin":true}}',
    '[-0.0,0.1,1e+300,-12345678901234567890123,"\\u0000\\ud800é😀"]',
  ])("echoes %s", (text) => {
    expect(stringifyJson(parseJson(text))).toBe(text);
  });

  it("reads back whatever it writes, and agrees with JSON.parse", () => {
    fc.assert(
      fc.property(dataOf(jsonLeaves), (data) => {
        const text = stringifyJson(data);
        expect(parseJson(text)).toEqual(data);
        expect(toPlain(data)).toEqual(JSON.parse(text));
        expect(sizeOf(data, Infinity)).toBeLessThanOrEqual(text.length + 1);
      }),
      SEEDED,
    );
  });

  it("reads a short text, which may take the native way, as it reads a long one", () => {
    const number = fc.stringMatching(/^-?(0|[1-9][09]{0,18})(\.[059]{1,18})?([eE][-+]?[0-9])?$/);
    const name = fc.constantFrom("a", "2", "10", "\\u0031", "__proto__", "\\u005f_proto__", "1.0");
    const pairs = fc.array(fc.tuple(name, number), { maxLength: 2 });
    fc.assert(
      fc.property(pairs, (fields) => {
        const text = `{"z":0${fields.map(([key, value]) => `,"${key}" :${value}`).join("")}}`;
        expect(encodeData(parseJson(text))).toBe(encodeData(parseJson(text.padEnd(10_000))));
      }),
      { ...SEEDED, numRuns: 3_000 },
    );
  });

  it("skips a byte order mark, and has no negative integer zero", () => {
    expect(parseJson('\ufeff {"a": -0}\r\n')).toEqual({ a: 0 });
  });

  it.each([
    ["", "Expected a value but the text ends at line 1, column 1"],
    ['{"a": 1,\n}', 'Expected a key in double quotes but found "}" at line 2, column 1'],
    ["[1 2]", 'Expected "," or "]" but found "2" at line 1, column 4'],
    ["01", "Expected the end of the text"],
    ['"a\nb"', "line break or control character"],
    ['"\\x"', "invalid escape"],
    ['"abc', "never closed"],
    ["NaN", "Expected a value"],
    ["1e999", "too large"],
    ["9".repeat(5000), "too large"],
    ["[".repeat(100_000), "Nested more than 200 deep"],
  ])("refuses bad text %#", (text, message) => {
    expect(() => parseJson(text)).toThrow(SyntaxError);
    expect(() => parseJson(text)).toThrow(message);
  });

  it("takes nesting up to the limit", () => {
    const text = "[".repeat(200) + "]".repeat(200);
    expect(stringifyJson(parseJson(text))).toBe(text);
  });

  it("writes ordinary objects as JSON.stringify does", () => {
    const value = {
      at: new Date(0),
      gone: undefined,
      list: [undefined, {}, []],
      inner: { a: 1.5 },
    };
    expect(stringifyJson(value)).toBe(JSON.stringify(value));
    expect(stringifyJson(value, { indent: 2 })).toBe(JSON.stringify(value, null, 2));
  });

  it("names what JSON cannot hold, unless asked to be lenient", () => {
    const bytes = new TextEncoder().encode("hi");
    expect(() => stringifyJson([bytes])).toThrow("bytes");
    expect(() => stringifyJson([NaN])).toThrow("nan");
    expect(() => stringifyJson(new Map([[[1], 2]]))).toThrow("tuple");
    expect(stringifyJson([bytes, -Infinity], { lenient: true })).toBe('["aGk=","-inf"]');
    expect(stringifyJson(new Map([[1, 2]]))).toBe('{"1":2}');
  });
});

describe("encoded data", () => {
  it("loses nothing", () => {
    const leaves = fc.oneof(jsonLeaves, fc.uint8Array(), fc.constantFrom(NaN, Infinity, '{"$":'));
    fc.assert(
      fc.property(dataOf(leaves), (data) => {
        const back = decodeData(encodeData(data));
        expect(back).toEqual(data);
        expect(sameData(back, data)).toBe(true);
        expect(stringifyJson(back, { lenient: true })).toBe(stringifyJson(data, { lenient: true }));
      }),
      SEEDED,
    );
  });

  it("does not take a script's own dict for a tag", () => {
    const data = { $: ["int", "5"] };
    expect(decodeData(encodeData(data))).toEqual(data);
  });

  it("keeps the form that stored rows have", () => {
    const data = [2n ** 64n, new WholeFloat(1), new Uint8Array([1]), new Map([[1, 2]])];
    expect(encodeData(data)).toBe(
      '[{"$":["int","18446744073709551616"]},{"$":["float","1"]},{"$":["bytes","AQ=="]},{"$":["map",[[1,2]]]}]',
    );
  });
});

it("compares values by type and content, and dicts in any order", () => {
  expect(sameData({ a: 1, b: [2] }, { b: [2], a: 1 })).toBe(true);
  expect(sameData({ a: 1 }, { a: 1, b: 2 })).toBe(false);
  expect(sameData(1, new WholeFloat(1))).toBe(false);
});

it("stops measuring a value that repeats itself", () => {
  let value: any = ["x"];
  for (let doubling = 0; doubling < 60; doubling++) value = [value, value];
  expect(sizeOf(value, 1000)).toBeGreaterThan(1000);
});

describe("a large value", () => {
  const repeated = (count, item) => Array.from({ length: count }, (_, index) => item(index));
  const anyLeaf = fc.oneof(jsonLeaves, fc.uint8Array());
  /** Small values, with large ones of every type in among them. */
  const large = dataOf(
    fc.oneof(
      anyLeaf,
      anyLeaf.map((leaf) => repeated(2_100, () => leaf)),
      fc
        .tuple(key, anyLeaf)
        .map(([name, leaf]) => dictOf(repeated(2_100, (at) => [name + (at || ""), leaf]))),
      fc.constantFrom("é" + "😀".repeat(50_000), new Uint8Array(100_001).fill(251)),
    ),
  ).filter((data) => isLarge(data));

  it("gives in pieces what it gives whole", () => {
    const lenient = { lenient: true };
    fc.assert(
      fc.property(large, (data) => {
        const text = stringifyJson(data, lenient);
        expect(atOnce(stringifyingJson(data, lenient)) === text).toBe(true);
        expect(stringifyJson(atOnce(parsingJson(text))) === text).toBe(true);
        expect(JSON.stringify(atOnce(makingPlain(parseJson(text))))).toBe(
          JSON.stringify(JSON.parse(text)),
        );
        const assembler = new Assembler();
        let whole;
        for (const piece of piecesOf(data, { cutsText: true })) {
          expect(isLarge(piece, 2 * PIECE_WEIGHT + 10)).toBe(false);
          whole = assembler.take(decodeData(encodeData(piece)));
        }
        expect(encodeData(whole) === encodeData(data)).toBe(true);
      }),
      { seed: 20, numRuns: 25 },
    );
  });

  it("is written no further than its limit", () => {
    const endless = Array(100_000).fill(Array(100_000).fill(0.5));
    expect(atOnce(stringifyingJson(endless, { maxLength: 100 })).length).toBeLessThan(20_000);
  });

  it("leaves the thread to others while it is parsed, and still says where it is wrong", async () => {
    let turns = 0;
    const timer = setInterval(() => turns++, 0);
    const parsing = inSlices(parsingJson(`[${"[0],".repeat(500_000)}\n]`));
    await expect(parsing).rejects.toThrow('Expected a value but found "]" at line 2, column 1');
    clearInterval(timer);
    expect(turns).toBeGreaterThan(1);
  });
});
