import type { Actor } from "@/lib/kernel/base/actor";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Data, DataRecord } from "@/lib/kernel/data/data";
import type { Gate } from "@/lib/platform/gate";
import type { CallContext, PreparedCall, GatedTool } from "@/lib/platform/tool";
import type { ScriptFunction } from "@/lib/scripts/schemas";
import type { Script, Scripts, ScriptVersion } from "@/lib/scripts/types";
import { refuseLostRoles } from "@/lib/scripts/running/lost-roles";
import type { ParkedCalls } from "@/lib/triggers/runs/approvals/parked-calls";
import { APPROVAL_NOTE, parked } from "../approval/park-call";
import { decodeArguments, decodeLeniently, withIntsLikeDefaults } from "../core/arguments";
import type { JsonSchema, ToolDefinition } from "../core/entries";
import { jsonResult } from "../core/results";
import { Shape } from "@/lib/triggers/json-schema/schema-shape";
import type { PortalTool } from "../portal-tool";
import type { Accepted } from "./registration";
import { type FunctionRunner, runFunction } from "./run-function";
import { DRY_RUN } from "./schema-fit";
import { checkAgainstSignature, impliedSchema } from "./signature";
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

function signatureIn(script: Script | null, tool: Accepted): ScriptFunction | undefined {
  return script?.version.functions.find(({ name }) => name === tool.functionName);
}

/** Each tool's declared schema, or else the one that its function's signature implies just now. */
export async function schemasOf(tools: Accepted[], scripts: Scripts): Promise<JsonSchema[]> {
  const schemas: JsonSchema[] = [];
  for (const tool of tools) {
    schemas.push(
      tool.inputSchema ?? impliedSchema(signatureIn(await scripts.get(tool.scriptId), tool)),
    );
  }
  return schemas;
}

/** What a call would run just now. Throws if the script is not active, or not for this caller. */
export async function requireRunnable(
  tool: Accepted,
  scripts: Scripts,
  actor: Actor,
): Promise<{ version: ScriptVersion; signature: ScriptFunction }> {
  const script = await scripts.get(tool.scriptId);
  const signature = signatureIn(script, tool);
  if (!script || !signature || script.status !== "active") {
    throw new PorticoError(
      "unavailable",
      `${tool.name} cannot run: its script is ${script?.status ?? "gone"}.`,
    );
  }
  refuseLostRoles(actor, script.version);
  return { version: script.version, signature };
}

export function gateIdentityOf(tool: Accepted): Omit<GatedTool, "prepare"> {
  const { name, providerId } = tool;
  const legacyTarget = `scripting/${name}`;
  return { name, providerId, target: targetOf(tool), legacyTarget, activeOnly: true };
}

export function declaredTool(
  tool: Accepted,
  schema: JsonSchema,
  gate: Gate,
  runner: FunctionRunner & { parkedCalls: ParkedCalls },
): PortalTool {
  const { name, description, providerId, project, inputSchema, approval } = tool;
  const title = tool.title || undefined;
  const readOnly = tool.readOnly ?? false;
  const asDeclared: ToolDefinition | undefined = inputSchema
    ? { name, description, inputSchema }
    : undefined;
  let shape: Shape | undefined;

  async function prepare(sent: DataRecord, context: CallContext): Promise<PreparedCall> {
    const { [DRY_RUN]: dryRun, ...given } = sent;
    if (!DRY_RUN_VALUES.has(dryRun)) {
      throw new PorticoError(
        "invalid_input",
        `Invalid arguments for ${name}: ${DRY_RUN} must be boolean.`,
      );
    }
    const { version, signature } = await requireRunnable(tool, runner.scripts, context.actor);
    const decoded = asDeclared
      ? await decodeArguments(asDeclared, given)
      : await decodeLeniently(given, (shape ??= new Shape(schema)));
    const kwargs = withIntsLikeDefaults(decoded, signature.parameters);
    checkAgainstSignature(name, signature, kwargs);
    const call = { tool, version, kwargs };
    const waiting = approval && parked(runner.parkedCalls, { ...call, ...approval }, context);
    return {
      mutates: !readOnly,
      audit: {
        project,
        function: tool.function,
        version: version.number,
        arguments: Object.keys(kwargs),
        ...waiting?.audit,
      },
      run: () => (waiting ? waiting.run() : runFunction(runner, call, context)),
    };
  }

  const onRefused = (): void => runner.countRefused(tool);
  const gated: GatedTool = { ...gateIdentityOf(tool), onRefused, prepare };
  return {
    name,
    providerId,
    description: approval ? `${description}\n\n${APPROVAL_NOTE}` : description,
    inputSchema: withDryRun(schema),
    title,
    // Clients on 2025-03-26 look for the title among the annotations.
    annotations: { title, readOnlyHint: readOnly, destructiveHint: tool.destructive ?? undefined },
    discoverable: tool.discoverable ?? false,
    keywords: tool.keywords ?? undefined,
    async call(args, context) {
      const { [DRY_RUN]: asked, ...given } = args;
      const dryRun = DRY_RUN_VALUES.get(asked);
      // An unclear value stays, so that its refusal is audited like any other.
      const passed = dryRun === undefined ? args : given;
      const answer = await gate.call(gated, passed, { ...context, dryRun });
      return jsonResult(dryRun && approval ? { ...(answer as DataRecord), approval } : answer);
    },
  };
}
