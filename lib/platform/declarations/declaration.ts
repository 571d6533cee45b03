/*
 * A platform tool is declared once, in this folder. The gate's tool, the function that scripts
 * call, the checks at a save and the editor's suggestions all derive from its declaration.
 *
 * A script's process and the browser read these files too, and neither should load zod. So they
 * import only types, and a schema is a function of the means to build it.
 */
import type { z } from "zod";
import type { Data } from "@/lib/kernel/data/data";
import type { Family } from "@/lib/platform/connections/driver";
import type { SchemaKit } from "../schema-kit";

export interface ToolDeclaration<Input extends z.ZodObject = z.ZodObject> {
  name: string;
  /** For an agent that reads the list of tools. */
  description: string;
  input(kit: SchemaKit): Input;
  /** Whether a call changes anything, which may depend on its arguments. */
  writes: boolean | Decision<z.output<Input>>;
  /** The family of the connection that its `connection` argument names. */
  connection?: Family;
  /** It makes sense only inside a script, so MCP clients are not offered it. */
  scriptsOnly?: true;
  /** What a test or a replay gets when it has no stub or recording of the call. */
  standIn?: Data;
  /** The function that scripts call it by. Its parameters are the tool's arguments. */
  script?: { header: `platform.${string}(${string})`; help: string };
}

/** A method's type, which lets declarations with different inputs stand in one list. */
type Decision<Input> = { decide(input: Input): boolean }["decide"];

export function declareTool<Input extends z.ZodObject>(
  declaration: ToolDeclaration<Input>,
): ToolDeclaration<Input> {
  return declaration;
}
