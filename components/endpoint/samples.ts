// From a sample request to a schema that it fits, and from a schema to a sample to try.
import { type Data, WholeFloat } from "@/lib/kernel/data/data";
import { dictEntries, isDict, isList } from "@/lib/kernel/data/dict";
import { parseJson } from "@/lib/kernel/data/json";
import { isObject } from "@/lib/kernel/data/objects";
import type { RouteSettings } from "@/lib/triggers/endpoints/route-settings";
import { Shape } from "@/lib/triggers/json-schema/schema-shape";

type Schema = Record<string, unknown>;

const MAX_SAMPLE_DEPTH = 5;

function typeOf(value: Data): string {
  if (value === null) return "null";
  if (typeof value === "bigint" || Number.isInteger(value)) return "integer";
  if (value instanceof WholeFloat) return "number";
  return isList(value) ? "array" : typeof value;
}

/** A property is required if every sample has a value for it. */
function objectSchema(samples: readonly [Data, Data][][]): Schema {
  const values = new Map<string, Data[]>();
  for (const [key, value] of samples.flat() as [string, Data][]) {
    values.set(key, [...(values.get(key) ?? []), value]);
  }
  const required = [...values]
    .filter(([, found]) => found.length === samples.length && !found.includes(null))
    .map(([name]) => name);
  const properties = [...values].map(([name, found]) => [name, schemaOf(found)] as const);
  return { properties: Object.fromEntries(properties), ...(required.length > 0 && { required }) };
}

function schemaOf(samples: readonly Data[]): Schema {
  const types = new Set(samples.map(typeOf));
  // A null alone says nothing of what else may be sent.
  if (samples.every((value) => value === null)) return {};
  if (types.has("number")) types.delete("integer");
  return {
    type: types.size === 1 ? [...types][0] : [...types],
    ...(types.has("array") && { items: schemaOf(samples.filter(isList).flat()) }),
    ...(types.has("object") && objectSchema(samples.filter(isDict).map(dictEntries))),
  };
}

/** Throws for text that is not JSON. */
export function schemaFromJson(text: string): Schema {
  return schemaOf([parseJson(text.trim())]);
}

/** A postcode such as `01234` is text. */
function queryValue(text: string): Data {
  return /^(true|false|-?(0|[1-9]\d*)(\.\d+)?)$/.test(text) ? parseJson(text) : text;
}

/** Takes `a=1&b=2`, or a whole address. No parameter is required. */
export function schemaFromQuery(text: string): Schema {
  const query = new URLSearchParams(text.trim().replace(/^[^?=]*\?/, ""));
  const properties = [...new Set(query.keys())].map((name) => {
    const values = query.getAll(name).map(queryValue);
    return [name, schemaOf(values.length > 1 ? [values] : values)] as const;
  });
  return { type: "object", properties: Object.fromEntries(properties) };
}

function sampleOf(shape: Shape, depth = 0): unknown {
  const [given] = [
    ...shape.all("examples").flat(),
    ...shape.all("default"),
    ...shape.all("const"),
    ...shape.all("enum").flat(),
  ];
  if (given !== undefined) return given;
  const { types } = shape;
  if (types.has("string")) return "text";
  if (types.has("integer") || types.has("number")) {
    return Math.min(Math.max(1, ...numbersAt(shape, "minimum")), ...numbersAt(shape, "maximum"));
  }
  if (types.has("boolean")) return true;
  if (depth === MAX_SAMPLE_DEPTH) return null;
  if (types.has("array")) return [sampleOf(shape.items(), depth + 1)];
  const required = shape.propertyNames().filter((name) => shape.requires(name));
  return Object.fromEntries(
    required.map((name) => [name, sampleOf(shape.property(name) as Shape, depth + 1)]),
  );
}

function numbersAt(shape: Shape, keyword: string): number[] {
  return shape.all(keyword).map(Number);
}

/** JSON that fits `schema`, whose references point into `document`. */
export function sampleJson(document: object, schema: unknown): string {
  return JSON.stringify(sampleOf(new Shape(document as Schema, [schema])));
}

/** A query and a body with what the route requires. */
export function sampleRequest(route: RouteSettings): { query: string; body: string } {
  const { query_schema, body_schema } = route;
  const fields = query_schema && sampleOf(new Shape(query_schema));
  const pairs = Object.entries(isObject(fields) ? fields : {}).flatMap(([name, values]) =>
    [values].flat().map((value) => [name, String(value)]),
  );
  return {
    query: new URLSearchParams(pairs).toString(),
    body: body_schema ? sampleJson(body_schema, body_schema) : "{}",
  };
}
