import { z } from "zod";
import type { Data, DataRecord } from "@/lib/kernel/data/data";
import { parseInput } from "@/lib/kernel/operations/parse-input";
import type { ToolDeclaration } from "./declarations/declaration";
import { SCHEMA_KIT } from "./schema-kit";
import { builtIn, type BuiltInTool, type CallContext, type PreparedCall } from "./tool";

/** `mutates` is given only to say that this call does not, though its declaration says so. */
export type Prepared = Omit<PreparedCall, "mutates"> & { mutates?: false };

/** `None` means "not given", as it does for a function's optional parameter. */
function withoutNulls(args: DataRecord): DataRecord {
  const given: Record<string, Data | undefined> = {};
  for (const name in args) if (args[name] !== null) given[name] = args[name];
  return given as DataRecord;
}

/** Gives a declaration its behaviour. Its one schema both checks the arguments and advertises them. */
export function defineTool<Input extends z.ZodObject>(
  { name, description, input, writes, script, scriptsOnly }: ToolDeclaration<Input>,
  prepare: (input: z.output<Input>, context: CallContext) => Prepared | Promise<Prepared>,
): BuiltInTool {
  const schema = input(SCHEMA_KIT);
  const { $schema: _, ...inputSchema } = z.toJSONSchema(schema, {
    io: "input",
    unrepresentable: "any",
  });
  return {
    ...builtIn(name),
    description,
    inputSchema,
    readOnly: writes === false,
    scriptsOnly,
    scriptAccess: script && "all",
    async prepare(args, context) {
      const given = parseInput(schema, withoutNulls(args));
      const { mutates, recovery, connection, audit, run } = await prepare(given, context);
      const declared = typeof writes === "boolean" ? writes : writes(given);
      return { mutates: mutates ?? declared, recovery, connection, audit, run };
    },
  };
}
