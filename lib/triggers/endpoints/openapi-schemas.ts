import { isObject } from "@/lib/kernel/data/objects";
import type { JsonSchema } from "@/lib/triggers/json-schema/validator";

type Json = Record<string, unknown>;

const ROOT = "#/components/schemas/";
/** Under these keywords the keys are the author's names, and not keywords. */
const NAMED = new Set([
  "properties",
  "patternProperties",
  "dependentSchemas",
  "$defs",
  "definitions",
]);
/** Under these lies data, in which `$ref` means nothing. */
const LITERAL = new Set(["const", "enum", "default", "examples", "example"]);

function mapValues(object: Json, map: (value: unknown, key: string) => unknown): Json {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value, key)]));
}

/** Also rewrites the tuples of older dialects, since OpenAPI 3.1 reads schemas as 2020-12. */
function withReferences(schema: unknown, move: (reference: string) => string): unknown {
  if (Array.isArray(schema)) return schema.map((each) => withReferences(each, move));
  if (!isObject(schema)) return schema;
  const moved = mapValues(schema, (value, keyword) => {
    if (keyword === "$ref" && typeof value === "string") return move(value);
    if (LITERAL.has(keyword)) return value;
    if (NAMED.has(keyword) && isObject(value)) {
      return mapValues(value, (each) => withReferences(each, move));
    }
    return withReferences(value, move);
  });
  if (!Array.isArray(moved.items)) return moved;
  const { items, additionalItems, ...rest } = moved;
  return { ...rest, prefixItems: items, items: additionalItems };
}

/** Gives `name`, or the first of `name2`, `name3`… that is free, and takes it. */
export function takeName(taken: Set<string>, name: string): string {
  let free = name;
  for (let number = 2; taken.has(free); number++) free = `${name}${number}`;
  taken.add(free);
  return free;
}

/**
 * A document's `components.schemas`. A route's schema refers to its own `$defs` from its own root,
 * which inside a document is somewhere else. So each of them becomes a component, as generators expect.
 */
export class ComponentSchemas {
  private readonly names: Set<string>;

  constructor(readonly all: Json) {
    this.names = new Set(Object.keys(all));
  }

  /** Gives a reference to the schema. */
  add(title: string, schema: JsonSchema): Json {
    const name = this.nameFor(title);
    this.all[name] = this.adopt(name, schema)(withoutRootKeywords(schema));
    return { $ref: ROOT + name };
  }

  /** Gives what makes a part of the schema, such as one property's, fit to stand in the document. */
  partsOf(title: string, schema: JsonSchema): (part: unknown) => unknown {
    if (!JSON.stringify(schema).includes('"$ref"')) return (part) => part;
    const name = this.nameFor(title);
    const place = this.adopt(name, schema);
    this.all[name] = place(withoutRootKeywords(schema));
    return place;
  }

  private nameFor(title: string): string {
    const words = title.split(/[^A-Za-z0-9]+/);
    return takeName(
      this.names,
      words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join(""),
    );
  }

  private adopt(name: string, schema: JsonSchema): (part: unknown) => unknown {
    const definitions = ["$defs", "definitions"].flatMap((keyword) =>
      Object.entries(isObject(schema[keyword]) ? schema[keyword] : {}).map(([key, definition]) => ({
        pointer: `#/${keyword}/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`,
        component: this.nameFor(`${name} ${key}`),
        definition,
      })),
    );
    const move = (reference: string): string => {
      if (!/^#(\/|$)/.test(reference)) return reference;
      const path = decodeURIComponent(reference);
      const found = definitions.find(({ pointer }) => `${path}/`.startsWith(`${pointer}/`));
      if (found) return ROOT + found.component + path.slice(found.pointer.length);
      return ROOT + name + reference.slice(1);
    };
    for (const { component, definition } of definitions) {
      this.all[component] = withReferences(definition, move);
    }
    return (part) => withReferences(part, move);
  }
}

function withoutRootKeywords({ $schema, $id, $defs, definitions, ...rest }: JsonSchema): Json {
  return rest;
}
