import { expect, it } from "vitest";
import { ExactDecimal } from "./decimal";
import { decodeData, encodeData } from "./encoding";
import { stringifyingJson, stringifyJson } from "./json";
import { atOnce } from "./slices";

it.each([
  ["19.90", "19.90"],
  ["-0.00", "-0.00"],
  ["1.5E+3", "1500"],
  ["0E+3", "0"],
  ["0E-8", "0.00000000"],
  ["-1.20E-7", "-0.000000120"],
  ["1E+999999", "1E+999999"],
])("writes %s in JSON as %s, and stores it as it is", (text, json) => {
  const value = [new ExactDecimal(text)];
  expect(stringifyJson(value)).toBe(`[${json}]`);
  expect(decodeData(encodeData(value))).toStrictEqual(value);
});

it.each([
  ["sNaN1", NaN],
  ["-Infinity", -Infinity],
])("writes %s as it would the float", (text, float) => {
  const lenient = { lenient: true };
  expect(stringifyJson(new ExactDecimal(text), lenient)).toBe(stringifyJson(float, lenient));
  expect(() => stringifyJson(new ExactDecimal(text))).toThrow("JSON has no form for the Decimal");
});

it("keeps a very long one whole when its container is cut up", () => {
  const text = `1.${"7".repeat(200_000)}`;
  const long = new ExactDecimal(text);
  expect(atOnce(stringifyingJson([long, long, long]))).toBe(`[${text},${text},${text}]`);
});

it("refuses a stored one that is no number", () => {
  expect(() => decodeData('{"$":["decimal","1,\\"admin\\":true"]}')).toThrow("not a number");
});
