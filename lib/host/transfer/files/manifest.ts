import { z } from "zod";
import { createScript, updateScript } from "@/lib/scripts/authoring/inputs";
import { scriptStatus } from "@/lib/scripts/schemas";
import type { ScriptSettings, Trigger } from "@/lib/triggers/trigger";

const ownFields = z.strictObject({
  description: createScript.shape.description,
  status: scriptStatus.default("active"),
  shared: z.boolean().default(false),
  max_concurrent_runs: updateScript.shape.max_concurrent_runs.transform((it) => it ?? undefined),
  owner: z.string().toLowerCase().optional(),
  /** Read only to tell when an import would give a new script more roles than it had. */
  saved_by: z.strictObject({ email: z.string(), roles: z.array(z.string()) }).optional(),
});

/** A script's `.json` file: everything about it but its source. Triggers add a field each. */
export type Manifest = z.output<typeof ownFields> & Record<string, unknown>;

/** A trigger that has a field in the manifest. */
export type ScriptTrigger = Trigger & { settings: ScriptSettings };

export function withSettings(triggers: readonly Trigger[]): ScriptTrigger[] {
  return triggers.filter((trigger): trigger is ScriptTrigger => trigger.settings !== undefined);
}

export function manifestSchema(triggers: readonly Trigger[]): z.ZodType<Manifest> {
  const added = withSettings(triggers).map(
    ({ kind, settings }) => [kind, settings.schema.optional()] as const,
  );
  return z.strictObject({ ...Object.fromEntries(added), ...ownFields.shape });
}

export function settingsIn(manifest: Manifest, { kind }: ScriptTrigger): object | undefined {
  return manifest[kind] as object | undefined;
}
