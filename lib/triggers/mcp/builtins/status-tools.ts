import type { Actor } from "@/lib/kernel/base/actor";
import { porticoVersion } from "@/lib/kernel/base/paths";
import type { Data } from "@/lib/kernel/data/data";
import { builtIn, type BuiltInTool } from "@/lib/platform/tool";
import type { ToolStanding } from "../declared/standing";
import type { Offering } from "../registry";
import { toData } from "./to-data";

function reporting(
  name: string,
  description: string,
  report: (reader: Actor) => Promise<Data>,
): BuiltInTool {
  return {
    ...builtIn(name),
    description,
    inputSchema: { type: "object", properties: {} },
    readOnly: true,
    prepare: (_args, { actor }) => ({ mutates: false, run: () => report(actor) }),
  };
}

export function mcpStatus(offering: () => Promise<Offering>, standby: boolean): BuiltInTool {
  const description =
    "Report this server's version, whether it is read-only or a standby, its mutation allowlist, " +
    "and which declared tools were refused and why. Changes nothing.";
  const tool = reporting("mcp_status", description, async () => {
    const { settings, declarations } = await offering();
    const { readOnly, mutationAllowlist, execScript, restBridge } = settings;
    const scripting = {
      enabled: settings.providers.scripting,
      declared: declarations.length,
      registered: declarations.filter(({ registered }) => registered).length,
      refusals: declarations
        .filter(({ refused }) => refused)
        .map(({ name, registrationError }) => ({ name, registrationError })),
    };
    return {
      version: porticoVersion,
      standby,
      readOnly,
      mutationAllowlist,
      execScript,
      restBridge,
      scripting,
    };
  });
  return { ...tool, scriptAccess: "all" };
}

export function scriptEndpointsList(
  standings: (reader: Actor) => Promise<ToolStanding[]>,
): BuiltInTool {
  const description =
    "List every function that is declared as a tool, with whether it is registered and, if not, " +
    "why, and with what blocks its calls, if anything does. Changes nothing.";
  return reporting("script_endpoints_list", description, async (reader) =>
    toData({ endpoints: await standings(reader) }),
  );
}
