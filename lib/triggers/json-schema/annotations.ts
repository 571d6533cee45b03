// Reads a Python annotation, as it is written, as a JSON Schema. What it does not know fits anything.
export type Schema = Record<string, unknown>;

interface Reading {
  /** Without it `None` is left out of unions, as for a tool, whose optional arguments may all be null. */
  keepsNone?: boolean;
  /** The schema of a type that is not one of JSON's own. */
  named?(name: string): Schema | undefined;
}

const JSON_TYPES = new Map(
  Object.entries({
    string: ["str"],
    integer: ["int"],
    number: ["float"],
    boolean: ["bool"],
    null: ["None"],
    array: ["list", "List", "Sequence", "Iterable", "tuple", "Tuple", "set", "Set"],
    object: ["dict", "Dict", "Mapping"],
  }).flatMap(([type, names]) => names.map((name) => [name, type])),
);

/** Splits at `separator` where it is outside brackets and quotes. */
function splitOutside(text: string, separator: string): string[] {
  const parts = [""];
  let depth = 0;
  for (const token of text.match(/"[^"]*"|'[^']*'|[^]/g) ?? []) {
    if (token === "[") depth++;
    if (token === "]") depth--;
    if (token === separator && depth === 0) parts.push("");
    else parts[parts.length - 1] += token;
  }
  return parts.map((part) => part.trim());
}

function literalValue(text: string): string | number | undefined {
  if (/^-?\d{1,15}$/.test(text)) return Number(text);
  return /^(["'])([^\\]*)\1$/.exec(text)?.[2];
}

/** A list of types gives one plain message where `anyOf` would give three. */
function orNull(schema: Schema): Schema {
  const { type, enum: values, anyOf = [schema] } = schema as Schema & { anyOf?: Schema[] };
  if (!type && !values) return { anyOf: [...anyOf, { type: "null" }] };
  return {
    ...schema,
    ...(type !== undefined && { type: [type, "null"].flat() }),
    ...(Array.isArray(values) && { enum: [...(values as unknown[]), null] }),
  };
}

function unionSchema(members: string[], reading: Reading): Schema {
  const all = members.map((member) => annotationSchema(member, reading));
  const schemas = all.filter(({ type }) => type !== "null");
  if (schemas.some((schema) => Object.keys(schema).length === 0)) return {};
  const union = schemas.length > 1 ? { anyOf: schemas } : (schemas[0] ?? {});
  return reading.keepsNone && schemas.length < all.length ? orNull(union) : union;
}

export function annotationSchema(annotation: string, reading: Reading = {}): Schema {
  const quoted = /^(["'])([^"']*)\1$/.exec(annotation.trim())?.[2];
  if (quoted !== undefined) return annotationSchema(quoted, reading);
  const alternatives = splitOutside(annotation, "|");
  if (alternatives.length > 1) return unionSchema(alternatives, reading);
  const [, name = "", inside] = /^(?:\w+\.)?(\w+)(?:\[(.*)\])?$/s.exec(annotation.trim()) ?? [];
  const inner = inside === undefined ? [] : splitOutside(inside, ",");
  if (name === "Optional") return unionSchema([...inner, "None"], reading);
  if (name === "Union") return unionSchema(inner, reading);
  if (name === "Literal") {
    const values = inner.map(literalValue);
    if (values.length === 0 || values.includes(undefined)) return {};
    return values.every((value) => typeof value === "string")
      ? { type: "string", enum: values }
      : { enum: values };
  }
  const type = JSON_TYPES.get(name);
  if (type !== "array") return type ? { type } : (reading.named?.(name) ?? {});
  return { type, items: inner.length === 1 ? annotationSchema(inner[0] as string, reading) : {} };
}
