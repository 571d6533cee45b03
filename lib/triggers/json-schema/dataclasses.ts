import { toPlain } from "@/lib/kernel/data/json";
import type { ScriptClass } from "@/lib/scripts/sandbox/contract";
import { annotationSchema, type Schema } from "./annotations";

/** These types are not JSON's own. This is how a handler sends them, and reads them from a request. */
const SENT_AS = new Map<string, Schema>([
  ["Decimal", { type: "number" }],
  ["date", { type: "string", format: "date" }],
  ["datetime", { type: "string", format: "date-time" }],
  ["UUID", { type: "string", format: "uuid" }],
]);

const NOT_A_FIELD = /^(\w+\.)?(ClassVar|KW_ONLY)\b/;

/** The JSON Schema of one dataclass, with those that its fields name under `$defs`. */
class DataclassSchema {
  private readonly definitions = new Map<string, Schema>();

  constructor(
    private readonly classes: ReadonlyMap<string, ScriptClass>,
    private readonly root: ScriptClass,
  ) {}

  whole(): Schema {
    const schema = this.objectOf(this.root);
    const { definitions } = this;
    return definitions.size > 0 ? { ...schema, $defs: Object.fromEntries(definitions) } : schema;
  }

  /** It allows no other property, since `Order(**req["json"])` would fail on one. */
  private objectOf(dataclass: ScriptClass): Schema {
    const fields = [...new Map(this.fieldsOf(dataclass).map((each) => [each.name, each])).values()];
    const named = (name: string): Schema | undefined => this.named(name);
    const properties = fields.map(({ name, annotation, default: value }): [string, Schema] => [
      name,
      {
        ...annotationSchema(annotation, { keepsNone: true, named }),
        ...(value != null && typeof value !== "bigint" && { default: toPlain(value) }),
      },
    ]);
    const required = fields.filter((field) => field.required).map(({ name }) => name);
    return {
      type: "object",
      ...(dataclass.doc && { description: dataclass.doc }),
      properties: Object.fromEntries(properties),
      ...(required.length > 0 && { required }),
      additionalProperties: false,
    };
  }

  private fieldsOf(dataclass: ScriptClass, seen = new Set<ScriptClass>()): ScriptClass["fields"] {
    seen.add(dataclass);
    const inherited = dataclass.bases.toReversed().flatMap((name) => {
      const base = this.classes.get(name);
      return base?.isDataclass && !seen.has(base) ? this.fieldsOf(base, seen) : [];
    });
    const own = dataclass.fields.filter(({ annotation }) => !NOT_A_FIELD.test(annotation));
    return [...inherited, ...own];
  }

  private named(name: string): Schema | undefined {
    const found = this.classes.get(name);
    if (!found) return SENT_AS.get(name);
    if (found === this.root) return { $ref: "#" };
    if (!found.isDataclass) {
      const isEnum = found.bases.some((base) => /^(Str|Int)?Enum$/.test(base));
      return isEnum && found.constants?.length ? { enum: found.constants.map(toPlain) } : undefined;
    }
    if (!this.definitions.has(name)) {
      // Its own fields may name it again.
      this.definitions.set(name, {});
      this.definitions.set(name, this.objectOf(found));
    }
    return { $ref: `#/$defs/${encodeURIComponent(name)}` };
  }
}

/** Of two classes with one name, the later counts. */
export function dataclassSchemas(all: readonly ScriptClass[]): { name: string; schema: Schema }[] {
  const classes = new Map(all.map((each) => [each.name, each]));
  return [...classes.values()]
    .filter(({ isDataclass }) => isDataclass)
    .map((each) => ({ name: each.name, schema: new DataclassSchema(classes, each).whole() }));
}
