import { expect, test } from "vitest";
import { ExactDecimal } from "@/lib/kernel/data/decimal";
import { toData } from "../builtins/to-data";
import { jsonResult } from "./results";

test.each([
  ["19.90", { n: 19.9 }],
  ["19.900000000000000000", { n: 19.9 }],
  ["19.900000000000000001", undefined],
  ["1E+400", undefined],
  ["1E-400", undefined],
])("the Decimal %s is exact in text, and never rounded beside it", async (text, structured) => {
  const result = await jsonResult(toData({ n: new ExactDecimal(text) }));
  expect(result.content).toEqual([{ type: "text", text: `{"n":${text}}` }]);
  expect(result.structuredContent).toEqual(structured);
});
