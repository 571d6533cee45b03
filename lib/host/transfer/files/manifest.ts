import { z } from "zod";
import { createScript, updateScript } from "@/lib/scripts/authoring/inputs";
import type { Publication } from "@/lib/scripts/hooks";
import { scriptStatus } from "@/lib/scripts/schemas";
import type { Handlers } from "@/lib/scripts/types";
import type { ScriptSettings, Trigger } from "@/lib/triggers/trigger";

const ownFields = z.strictObject({
  /** The same on every server, and through a rename. See `matching.ts`. */
  id: z
    .string()
    .regex(/^[\w-]{1,64}$/, "Leave it as the export wrote it, or remove it")
    .optional(),
  /** Other names that load a library. A script that is there already keeps its own. */
  former_names: createScript.shape.former_names,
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

/** What a folder's files need to know of a trigger. */
export type Format = Pick<Trigger, "kind" | "noun" | "settings" | "file">;

/** A trigger that has a field in the manifest. */
export type ScriptTrigger = Format & { settings: ScriptSettings };

export function withSettings(triggers: readonly Format[]): ScriptTrigger[] {
  return triggers.filter((trigger): trigger is ScriptTrigger => trigger.settings !== undefined);
}

export function manifestSchema(triggers: readonly Format[]): z.ZodType<Manifest> {
  const added = withSettings(triggers).map(
    ({ kind, settings }) => [kind, settings.schema.optional()] as const,
  );
  return z.strictObject({ ...Object.fromEntries(added), ...ownFields.shape });
}

export function settingsIn(
  manifest: Partial<Manifest>,
  { kind }: ScriptTrigger,
): object | undefined {
  return manifest[kind] as object | undefined;
}

/** The functions that a manifest publishes through `trigger`. */
export function usesIn(manifest: Partial<Manifest>, trigger: ScriptTrigger): Publication[] {
  const settings = settingsIn(manifest, trigger);
  const uses = settings ? [trigger.settings.use(settings)].flat() : [];
  return uses.map((use) => ({ ...use, noun: trigger.noun }));
}

/** The name under which a manifest publishes its script through `trigger`, if it does. */
export function nameIn(manifest: Manifest, trigger: ScriptTrigger): string | undefined {
  return usesIn(manifest, trigger)[0]?.name;
}

export function publicationsIn(
  manifest: Partial<Manifest>,
  triggers: readonly Format[],
): Publication[] {
  return withSettings(triggers).flatMap((trigger) => usesIn(manifest, trigger));
}

/** The endpoint whose schemas the script's tests are held to, if the manifest has one. */
export function handlersIn(
  manifest: Partial<Manifest>,
  triggers: readonly Format[],
): Handlers | null {
  const [handlers = null] = withSettings(triggers).flatMap((trigger) => {
    const settings = settingsIn(manifest, trigger);
    return (settings && trigger.settings.handlers?.(settings)) ?? [];
  });
  return handlers;
}
