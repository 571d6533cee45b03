import type { McpSettings } from "../settings";
import { whyPolicyBlocks } from "./blocking";
import { kindOf } from "./content-fields";
import { declarationSchema, nameOf } from "./declaration";
import { targetOf } from "./status";

/**
 * Whether the settings let a declaration be called. Every save and every list of scripts asks, so
 * this leaves out the checks of `accept` that compile a schema or read a script.
 */
export function isLive(settings: McpSettings, place: number): boolean {
  const { endpoints } = settings.scripting;
  const declaration = declarationSchema.safeParse(endpoints[place]).data;
  if (!settings.providers.scripting || !declaration) return false;
  const { name, project } = declaration;
  if (endpoints.findIndex((entry) => nameOf(entry) === name) < place) return false;
  return !whyPolicyBlocks(settings, {
    name,
    providerId: declaration.providerId ?? project,
    target: targetOf(declaration),
    readOnly: declaration.readOnly === true || kindOf(declaration) !== "tool",
  });
}
