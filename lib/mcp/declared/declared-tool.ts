import { PorticoError } from "@/lib/base/errors";
import type { Data, DataRecord } from "@/lib/data/data";
import type { Gate } from "@/lib/platform/gate";
import type { CallContext, PreparedCall, Tool as GateTool } from "@/lib/platform/tool";
import { decodeArguments } from "../core/arguments";
import type { JsonSchema, ToolDefinition } from "../core/entries";
import { jsonResult } from "../core/results";
import type { PortalTool } from "../portal-tool";
import { type Accepted, DRY_RUN } from "./registration";
import { type FunctionRunner, runFunction } from "./run-function";
import { checkAgainstSignature, withoutOptionalNulls } from "./signature";
import { targetOf } from "./status";

const DRY_RUN_PROPERTY = {
  type: "boolean",
  description: "Check the call and say what it would do, without running anything",
};

function withDryRun(schema: JsonSchema): JsonSchema {
  return {
    ...schema,
    properties: { ...(schema.properties as object), [DRY_RUN]: DRY_RUN_PROPERTY },
  };
}

/** Anything but a clear yes or no is refused: a guess could run what was meant to be tried. */
const DRY_RUN_VALUES = new Map<Data | undefined, boolean>([
  ...[true, "true"].map((yes) => [yes, true] as const),
  ...[false, "false", null, undefined].map((no) => [no, false] as const),
]);

export function declaredTool(tool: Accepted, gate: Gate, runner: FunctionRunner): PortalTool {
  const { name, description, providerId, project, inputSchema } = tool;
  const readOnly = tool.readOnly ?? false;
  const asDeclared: ToolDefinition | undefined = inputSchema
    ? { name, description, inputSchema }
    : undefined;

  async function prepare(sent: DataRecord, context: CallContext): Promise<PreparedCall> {
    const { [DRY_RUN]: dryRun, ...given } = sent;
    if (!DRY_RUN_VALUES.has(dryRun)) {
      throw new PorticoError(
        "invalid_input",
        `Invalid arguments for ${name}: ${DRY_RUN} must be boolean.`,
      );
    }
    const script = await runner.scripts.get(tool.scriptId);
    const signature = script?.version.functions.find((each) => each.name === tool.functionName);
    if (!script || !signature || script.status !== "active") {
      throw new PorticoError(
        "unavailable",
        `${name} cannot run: its script is ${script?.status ?? "gone"}.`,
      );
    }
    const kwargs = asDeclared
      ? await decodeArguments(asDeclared, given)
      : withoutOptionalNulls(signature, given);
    checkAgainstSignature(name, signature, kwargs);
    const { version } = script;
    return {
      mutates: !readOnly,
      audit: {
        project,
        function: tool.function,
        version: version.number,
        arguments: Object.keys(kwargs),
      },
      run: () => runFunction(runner, { tool, version, kwargs }, context),
    };
  }

  const advertised = withDryRun(inputSchema ?? { type: "object", additionalProperties: true });
  const gated: GateTool = {
    name,
    providerId,
    target: targetOf(tool),
    legacyTarget: `scripting/${name}`,
    description,
    inputSchema: advertised,
    readOnly,
    activeOnly: true,
    prepare,
  };
  return {
    name,
    providerId,
    description,
    inputSchema: advertised,
    annotations: { readOnlyHint: readOnly },
    discoverable: tool.discoverable ?? false,
    keywords: tool.keywords ?? undefined,
    async call(args, context) {
      const { [DRY_RUN]: asked, ...given } = args;
      const dryRun = DRY_RUN_VALUES.get(asked);
      // An unclear value stays, so that its refusal is audited like any other.
      const passed = dryRun === undefined ? args : given;
      return jsonResult(await gate.call(gated, passed, { ...context, dryRun }));
    },
  };
}
