import { z } from "zod";
import type { OperationTable, RouteKey } from "@/lib/kernel/operations/operation";
import type { Commands } from "./script-commands";

type Property = Record<string, unknown>;

/** The fields that say which script is meant, and the two that are `manage_script`'s own. */
const OWN_FIELDS: Record<string, Property> = {
  command: { type: "string", description: "Start with help" },
  name: { type: "string", description: "The script's name" },
  project: { type: "string", description: 'The script\'s project. Default: "default"' },
  owner_email: { type: "string", description: "Only a script of this owner" },
  id: { type: "string", description: "The script's id, in place of its name" },
  topic: {
    type: "string",
    description: "help: a function or module, such as platform.query or re",
  },
};

/** The fields of an operation's input, less those that it takes only to ignore them. */
export function fieldsOf(operations: OperationTable, route: RouteKey): Record<string, Property> {
  const input = operations[route]?.input;
  if (!input) return {};
  const { properties = {} } = z.toJSONSchema(input, { io: "input", unrepresentable: "any" });
  const isTyped = (property: Property): boolean =>
    ["type", "anyOf", "oneOf"].some((key) => key in property);
  return Object.fromEntries(
    Object.entries(properties as Record<string, Property>).filter(([, each]) => isTyped(each)),
  );
}

/**
 * One plain type, which every client can read. Limits and defaults differ between commands, and
 * each operation checks its own.
 */
function loosen(property: Property): Property {
  const [first = property] = (property.anyOf ?? property.oneOf ?? []) as Property[];
  if (first !== property) return loosen(first);
  const { type, enum: values, items } = property;
  return { type: [type].flat()[0], enum: values, items: items && loosen(items as Property) };
}

interface Use {
  command: string;
  property: Property;
}

/** One name may mean different things, as `source` does to `update` and to `failures`. */
function describeUses(uses: Use[]): string {
  const meanings = uses.map(({ property }) => property.description as string | undefined);
  return [...new Set(meanings)]
    .map((meaning) => {
      const commands = uses.filter((_, at) => meanings[at] === meaning).map((use) => use.command);
      const names = [...new Set(commands)].join(", ");
      return meaning ? `${names}: ${meaning}` : names;
    })
    .join("; ");
}

function merge(uses: Use[]): Property {
  const loosened = uses.map(({ property }) => loosen(property));
  // `from` is a version to `diff` and a time to `failures`. Text holds both, and `diff` converts it.
  const widest =
    loosened.find(({ type }) => type === "string") ??
    loosened.find(({ type }) => type === "number") ??
    loosened[0];
  const sameValues = new Set(loosened.map((each) => String(each.enum))).size === 1;
  return {
    ...widest,
    ...(!sameValues && { enum: undefined }),
    description: describeUses(uses),
  };
}

/** The input schema of `manage_script`, read from the operations so that it cannot fall behind. */
export function inputSchemaOf(
  commands: Commands,
  operations: OperationTable,
): Record<string, unknown> {
  const uses = new Map<string, Use[]>();
  for (const [command, { ofScript = [], general }] of Object.entries(commands)) {
    for (const route of general ? [...ofScript, general] : ofScript) {
      for (const [name, property] of Object.entries(fieldsOf(operations, route))) {
        if (!(name in OWN_FIELDS))
          uses.set(name, [...(uses.get(name) ?? []), { command, property }]);
      }
    }
  }
  const properties = [...uses].map(([name, all]) => [name, merge(all)] as const);
  const schema = {
    type: "object",
    properties: {
      ...OWN_FIELDS,
      command: { ...OWN_FIELDS.command, enum: Object.keys(commands) },
      ...Object.fromEntries(properties),
    },
    required: ["command"],
  };
  // The round trip drops the keywords that were left undefined.
  return JSON.parse(JSON.stringify(schema)) as Record<string, unknown>;
}
