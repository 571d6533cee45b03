import { isObject } from "@/lib/kernel/data/objects";
import type { JsonSchema } from "./validator";

function resolvePointer(root: JsonSchema, reference: unknown): unknown {
  if (typeof reference !== "string" || !/^#(\/|$)/.test(reference)) return undefined;
  return reference
    .split("/")
    .slice(1)
    .map((step) => decodeURIComponent(step).replaceAll("~1", "/").replaceAll("~0", "~"))
    .reduce<unknown>((node, step) => (node as JsonSchema | undefined)?.[step], root);
}

function jsonType(value: unknown): string {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : typeof value;
}

/**
 * What a schema says of one value, with `$ref`, `allOf`, `anyOf` and `oneOf` followed. It guides
 * decoding alone: whether the value is valid is the validator's to say.
 */
export class Shape {
  private readonly schemas = new Set<JsonSchema>();
  private readonly children = new Map<string, Shape>();
  private itemShape: Shape | undefined;
  /** Empty when any type will do. */
  readonly types: ReadonlySet<unknown>;

  constructor(
    private readonly root: JsonSchema,
    candidates: unknown[] = [root],
  ) {
    for (const candidate of candidates) this.collect(candidate);
    const constants = this.all("enum").flat().concat(this.all("const"));
    this.types = new Set([...this.all("type").flat(), ...constants.map(jsonType)]);
  }

  propertyNames(): string[] {
    return [...new Set(this.all("properties").filter(isObject).flatMap(Object.keys))];
  }

  requires(name: string): boolean {
    return this.all("required").flat().includes(name);
  }

  /** `undefined` for a property that is not listed. */
  property(name: string): Shape | undefined {
    const known = this.children.get(name);
    if (known) return known;
    const schemas = this.schemasOf(name);
    if (schemas.length === 0) return undefined;
    const shape = new Shape(this.root, schemas);
    this.children.set(name, shape);
    return shape;
  }

  /** The schemas that `properties` gives for a name, as they are written. */
  schemasOf(name: string): unknown[] {
    const lists = this.all("properties").filter(isObject);
    return lists.filter((list) => Object.hasOwn(list, name)).map((list) => list[name]);
  }

  items(): Shape {
    // Where the first items have schemas of their own, `items` does not speak for every one.
    const schemas = this.all("prefixItems").length > 0 ? [] : this.all("items");
    return (this.itemShape ??= new Shape(this.root, schemas));
  }

  /** The values of a keyword, in each schema that has it. */
  all(keyword: string): unknown[] {
    return [...this.schemas].filter((schema) => keyword in schema).map((schema) => schema[keyword]);
  }

  private collect(schema: unknown): void {
    if (!isObject(schema) || this.schemas.has(schema)) return;
    this.schemas.add(schema);
    const related = [
      resolvePointer(this.root, schema.$ref),
      schema.allOf,
      schema.anyOf,
      schema.oneOf,
    ];
    for (const other of related.flat()) this.collect(other);
  }
}
