import { expect, test } from "vitest";
import { WholeFloat } from "@/lib/kernel/data/data";
import { schemaFromSignature } from "./signature";

function schemaOf(parameters: object[], doc: string | null = null): any {
  const full = parameters.map((each) => ({
    name: "x",
    kind: "normal" as const,
    required: false,
    ...each,
  }));
  return schemaFromSignature({ name: "f", doc, line: 1, parameters: full });
}

test.each([
  [{ annotation: "str" }, { type: "string" }],
  [
    { annotation: "list[list[int]]" },
    { type: "array", items: { type: "array", items: { type: "integer" } } },
  ],
  [{ annotation: "typing.Optional[float]", default: null }, { type: "number" }],
  [{ annotation: "dict[str, int | str] | None" }, { type: "object" }],
  [{ annotation: "int | str" }, { anyOf: [{ type: "integer" }, { type: "string" }] }],
  [{ annotation: `Literal["a,b", 'c']` }, { type: "string", enum: ["a,b", "c"] }],
  [{ annotation: "Order | int" }, {}],
  [{ annotation: "constructor" }, {}],
  [{ default: 0 }, { type: "number", default: 0 }],
  [
    { annotation: "int", default: 5 },
    { type: "integer", default: 5 },
  ],
  [{ default: new WholeFloat(1) }, { type: "number", default: 1 }],
  [{ default: false }, { type: "boolean", default: false }],
])("%o gives %j", (parameter, schema) => {
  expect(schemaOf([parameter]).properties.x).toEqual(schema);
});

test("required names and descriptions come from the signature and the docstring", () => {
  const parameters = [
    { name: "a", required: true },
    { name: "b" },
    { name: "rest", kind: "kwargs" },
  ];
  expect(
    schemaOf(parameters, "Adds.\n\nArgs:\n    a (int): The first\n:param b: The second"),
  ).toEqual({
    type: "object",
    properties: { a: { description: "The first" }, b: { description: "The second" } },
    required: ["a"],
  });
  expect(schemaOf([])).toEqual({ type: "object", properties: {} });
});
