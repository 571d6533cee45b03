import { z } from "zod";
import type { OperationTable, RouteKey } from "@/lib/operations/operation";
import { type Command, COMMANDS } from "./script-commands";

type Property = Record<string, unknown>;

/** The fields that say which script is meant, and the two that are `manage_script`'s own. */
const OWN_FIELDS: Record<string, Property> = {
  command: { type: "string", enum: Object.keys(COMMANDS), description: "Start with help" },
  name: { type: "string", description: "The script's name" },
  project: { type: "string", description: 'The script\'s project. Default: "default"' },
  owner_email: { type: "string", description: "Only a script of this owner" },
  id: { type: "string", description: "The script's id, in place of its name" },
  topic: { type: "string", description: "help: a function or module, such as platform.query or re" },
};

/** The fields of an operation's input, less those that it takes only to ignore them. */
export function fieldsOf(operations: OperationTable, route: RouteKey): Record<string, Property> {
  const input = operations[route]?.input;
  if (!input) return {};
  const { properties = {} } = z.toJSONSchema(input, { io: "input", unrepresentable: "any" });
  const isTyped = (property: Property): boolean => ["type", "anyOf", "oneOf"].some((key) => key in property);
  return Object.fromEntries(Object.entries(properties as Record<string, Property>).filter(([, each]) => isTyped(each)));
}

/** Limits and defaults differ between commands, and each operation checks its own. */
function loosen({ type, anyOf, enum: values, items }: Property): Property {
  const types = type ?? (anyOf as Property[] | undefined)?.flatMap((each) => each.type ?? "object");
  const list = (items ?? (anyOf as Property[] | undefined)?.[0]?.items) as Property | undefined;
  return { type: types ?? "object", enum: values, items: list && loosen(list) };
}

/** The input schema of `manage_script`, read from the operations so that it cannot fall behind. */
export function inputSchemaOf(operations: OperationTable): Record<string, unknown> {
  const uses = new Map<string, { command: string; property: Property }[]>();
  for (const [command, { ofScript = [], general }] of Object.entries<Command>(COMMANDS)) {
    for (const route of general ? [...ofScript, general] : ofScript) {
      for (const [name, property] of Object.entries(fieldsOf(operations, route))) {
        if (!(name in OWN_FIELDS)) uses.set(name, [...(uses.get(name) ?? []), { command, property }]);
      }
    }
  }
  const properties = [...uses].map(([name, all]): [string, Property] => {
    const loosened = all.map(({ property }) => loosen(property));
    const commands = [...new Set(all.map(({ command }) => command))].join(", ");
    const meaning = all.map(({ property }) => property.description as string | undefined).find(Boolean);
    const agreeOn = (key: string): boolean => new Set(loosened.map((each) => JSON.stringify(each[key]))).size === 1;
    return [
      name,
      {
        ...loosened[0],
        ...(!agreeOn("type") && { type: [...new Set(loosened.flatMap(({ type }) => type))] }),
        ...(!agreeOn("enum") && { enum: undefined }),
        description: meaning ? `${commands}: ${meaning}` : commands,
      },
    ];
  });
  const schema = { type: "object", properties: { ...OWN_FIELDS, ...Object.fromEntries(properties) }, required: ["command"] };
  // The round trip drops the keywords that were left undefined.
  return JSON.parse(JSON.stringify(schema)) as Record<string, unknown>;
}
