import { z } from "zod";
import { type Data, type DataRecord, WholeFloat } from "@/lib/kernel/data/data";
import { type DataDict, isDict } from "@/lib/kernel/data/dict";
import { parseInput } from "@/lib/kernel/operations/parse-input";
import { builtIn, type CallContext, type PreparedCall, type Tool } from "./tool";

export const anyValue: z.ZodType<Data, unknown> = z.custom<Data>();

export const dict: z.ZodType<DataDict, unknown> = z
  .custom<DataDict>((value) => isDict(value as Data), "Give a dict")
  .meta({ type: "object" });

/** Takes `60.0` as well as `60`, which a script's arithmetic readily produces. */
export function numeric(schema: z.ZodNumber): z.ZodType<number, unknown> {
  return z.preprocess((value) => (value instanceof WholeFloat ? value.value : value), schema);
}

interface Definition<Input extends z.ZodObject> extends Pick<
  Tool,
  "name" | "description" | "readOnly" | "scriptAccess"
> {
  input: Input;
  prepare(input: z.output<Input>, context: CallContext): PreparedCall | Promise<PreparedCall>;
}

/** `None` means "not given", as it does for a function's optional parameter. */
function withoutNulls(args: DataRecord): DataRecord {
  const given: Record<string, Data | undefined> = {};
  for (const name in args) if (args[name] !== null) given[name] = args[name];
  return given as DataRecord;
}

/** A built-in tool whose one schema both checks its arguments and advertises them. */
export function defineTool<Input extends z.ZodObject>(definition: Definition<Input>): Tool {
  const { input, prepare, ...rest } = definition;
  const { $schema: _, ...inputSchema } = z.toJSONSchema(input, {
    io: "input",
    unrepresentable: "any",
  });
  return {
    ...rest,
    ...builtIn(definition.name),
    inputSchema,
    prepare: (args, context) => prepare(parseInput(input, withoutNulls(args)), context),
  };
}
