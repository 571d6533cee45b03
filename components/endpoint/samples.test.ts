import { expect, test } from "vitest";
import { sampleRequest, schemaFromJson, schemaFromQuery } from "./samples";

test("a sample's items are merged, and only what each has is required", () => {
  const sample = '\ufeff{"total": 20.0, "note": null, "lines": [{"n": 1, "sku": "a"}, {"n": 1.5}]}';
  expect(schemaFromJson(sample)).toEqual({
    type: "object",
    required: ["total", "lines"],
    properties: {
      total: { type: "number" },
      note: {},
      lines: {
        type: "array",
        items: {
          type: "object",
          required: ["n"],
          properties: { n: { type: "number" }, sku: { type: "string" } },
        },
      },
    },
  });
});

test("a sample query may be a whole address", () => {
  const sample = "https://shop.example/orders?limit=5&zip=01234&all=true&tag=a&tag=b";
  expect(schemaFromQuery(sample).properties).toEqual({
    limit: { type: "integer" },
    zip: { type: "string" },
    all: { type: "boolean" },
    tag: { type: "array", items: { type: "string" } },
  });
});

test("a route's sample has what its schemas require", () => {
  const properties = {
    size: { enum: ["s", "l"] },
    counts: { type: "array", items: { $ref: "#/$defs/count" } },
    note: { type: "string" },
  };
  const $defs = { count: { type: "integer", minimum: 5 } };
  const schema = { type: "object", required: ["size", "counts"], properties, $defs };
  const route = { path: "", function: "f", query_schema: schema, body_schema: schema };
  expect(sampleRequest({ method: "POST", ...route })).toEqual({
    query: "size=s&counts=5",
    body: '{"size":"s","counts":[5]}',
  });
});
