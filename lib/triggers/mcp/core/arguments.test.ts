import { describe, expect, test } from "vitest";
import type { DataRecord } from "@/lib/kernel/data/data";
import { parseJson, stringifyJson } from "@/lib/kernel/data/json";
import { decodeArguments } from "./arguments";
import { validatorFor } from "@/lib/triggers/json-schema/validator";

const tool = {
  name: "sample",
  description: "",
  inputSchema: {
    type: "object",
    required: ["text"],
    properties: {
      text: { type: "string" },
      count: { type: "integer" },
      ratio: { type: "number" },
      flag: { type: "boolean" },
      note: { type: ["string", "null"] },
      zips: { type: "array", items: { type: "string" } },
      key: { type: ["integer", "string"] },
      size: { enum: ["s", "m"] },
      code: { type: "string", pattern: "^(a+)+$" },
      ids: { type: "array", items: { type: "integer" }, uniqueItems: true },
      filter: { anyOf: [{ $ref: "#/$defs/filter" }, { type: "null" }] },
    },
    $defs: { filter: { type: "object", properties: { a: { type: "integer" } }, required: ["a"] } },
  },
};

async function decode(fields: string): Promise<string> {
  const decoded = await decodeArguments(tool, parseJson(`{"text":"123",${fields}}`) as DataRecord);
  return stringifyJson(decoded).replace(/^\{"text":"123",?|\}$/g, "");
}

test.each([
  ['"count":"5"', '"count":5'],
  ['"count":5.0', '"count":5'],
  ['"count":"9007199254740993"', '"count":9007199254740993'],
  ['"ratio":1.0', '"ratio":1.0'],
  ['"flag":"true"', '"flag":true'],
  ['"filter":"{\\"a\\":1}"', '"filter":{"a":1}'],
  ['"filter":{"a":"1","2":0,"1":0}', '"filter":{"a":1,"2":0,"1":0}'],
  ['"ids":"[1,\\"2\\"]"', '"ids":[1,2]'],
  ['"note":10115', '"note":"10115"'],
  ['"note":90071992547409931', '"note":"90071992547409931"'],
  ['"note":12.5', '"note":"12.5"'],
  ['"note":2.0', '"note":"2.0"'],
  ['"note":true', '"note":"true"'],
  ['"zips":[10115,"01067"]', '"zips":["10115","01067"]'],
  ['"key":7', '"key":7'],
  ['"key":7.5', '"key":"7.5"'],
  ['"count":null', ""],
  ['"note":null', '"note":null'],
])("%s is decoded to %s", async (sent, decoded) => {
  expect(await decode(sent)).toBe(decoded);
});

test.each([
  ['"count":"five"', "count must be integer"],
  ['"count":"1.5"', "count must be integer"],
  ['"note":[5]', "note must be string"],
  ['"size":"l"', 'size must be one of ["s","m"]'],
  ['"filter":{}', "filter.a is required"],
  ['"ids":[1,1]', "ids must not repeat an item"],
  ['"other":1', "other is not an argument of this tool (it takes: text, count"],
  ['"__proto__":1', "is not an argument"],
  [`"code":"${"a".repeat(200)}!"`, "code must match pattern"],
])("%s is refused by name", async (sent, message) => {
  const args = Object.fromEntries(Object.entries(JSON.parse(`{"text":"x",${sent}}`)));
  await expect(decodeArguments(tool, args as DataRecord)).rejects.toThrow(message);
});

test("a required argument may be neither left out nor null", async () => {
  await expect(decodeArguments(tool, {})).rejects.toThrow("text is required");
  await expect(decodeArguments(tool, { text: null })).rejects.toThrow("text must be string");
});

test("text that would keep a pattern busy is refused, and the next call is not", async () => {
  await expect(decode(`"code":"${"a".repeat(8_000_000)}"`)).rejects.toThrow(
    "too long to be checked",
  );
  expect(await decode('"code":"aa"')).toBe('"code":"aa"');
});

describe("a schema", () => {
  const withProperty = (a: unknown) => ({ type: "object", properties: { a } });

  test.each([
    [{ type: "array" }, '"type" must be "object"'],
    [withProperty({ type: "text" }), "inputSchema/properties/a/type"],
    [withProperty({ $ref: "https://schemas.example/a.json" }), "nothing is ever fetched"],
    [withProperty({ pattern: "(?=a)" }), "no lookaround"],
    [withProperty({ pattern: "(a)\\1" }), "no backreferences"],
    [withProperty({ pattern: "(a{1000}){1000}" }), "the pattern"],
    [{ type: "object", allOf: [{ $ref: "#" }] }, "refers to itself"],
    [{ type: "object", $schema: "https://schemas.example/own" }, "$schema must name"],
    [{ type: "object", description: "x".repeat(70_000) }, "larger than 64 KiB"],
  ])("is refused with the reason (%#)", async (schema, reason) => {
    await expect(validatorFor(schema)).rejects.toThrow(reason);
  });

  test("is read in the dialect that it names", async () => {
    const $schema = "http://json-schema.org/draft-07/schema#";
    const validate = await validatorFor({
      $schema,
      ...withProperty({ items: [{ type: "string" }] }),
    });
    expect(validate({ a: ["x", 1] })).toEqual([]);
    expect(validate({ a: [1] })).toEqual([{ field: "a.0", message: "must be string" }]);
  });

  test("cannot disturb others through its $id", async () => {
    const $id = "https://json-schema.org/draft/2020-12/schema";
    await validatorFor({ type: "object", $id }).catch(() => {});
    const validate = await validatorFor(withProperty({ type: "null" }));
    expect(validate({ a: 1 })).toHaveLength(1);
  });
});
