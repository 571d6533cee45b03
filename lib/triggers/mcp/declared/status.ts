import { z } from "zod";
import { labelled } from "@/lib/kernel/base/field-labels";
import { isObject } from "@/lib/kernel/data/objects";
import { declarationKind, kindOf } from "./content-fields";
import { declarationSchema, DEFAULT_TIMEOUT_SECONDS } from "./declaration";
import type { Accepted, Registration } from "./registration";

const PROVIDER_OFF = `Declared tools are disabled: turn on ${labelled("providers.scripting")}`;

/** In the spelling of the declarations themselves. */
export const declarationStatus = z.object({
  name: z.string(),
  kind: declarationKind,
  uri: z.string().nullable(),
  mimeType: z.string().nullable(),
  copy: z.int().describe("How many earlier declarations have this name. Only copy 0 can be served"),
  registered: z.boolean(),
  registrationError: z.string().nullable(),
  project: z.string().nullable(),
  function: z.string().nullable(),
  description: z.string().nullable(),
  title: z.string().nullable(),
  readOnly: z.boolean(),
  destructive: z.boolean().nullable().describe("null when the declaration does not say"),
  approval: z.object({ roles: z.array(z.string()) }).nullable(),
  providerId: z.string().nullable(),
  target: z.string().nullable().describe("What a mutation allowlist names"),
  timeoutSeconds: z.number().nullable(),
  discoverable: z.boolean(),
  keywords: z.array(z.string()),
  inputSchema: z.record(z.string(), z.unknown()).nullable(),
  scriptId: z.string().nullable(),
  refused: z.boolean().describe("Whether the declaration itself is at fault"),
});
export type DeclarationStatus = z.infer<typeof declarationStatus>;

export function targetOf({ project, name }: Pick<Accepted, "project" | "name">): string {
  return `scripting/${project}/${name}`;
}

export function statusOf(registration: Registration, enabled: boolean): DeclarationStatus {
  const { entry, name, copy, scriptId, accepted, refusal } = registration;
  const written = isObject(entry) ? entry : {};
  const text = (value: unknown): string | null => (typeof value === "string" ? value : null);
  return {
    name,
    kind: kindOf(entry),
    uri: text(written.uri),
    mimeType: text(written.mimeType),
    copy,
    registered: enabled && accepted !== undefined,
    registrationError: refusal ?? (enabled ? null : PROVIDER_OFF),
    project: text(written.project),
    function: text(written.function),
    description: text(written.description),
    title: text(written.title),
    readOnly: written.readOnly === true || kindOf(entry) !== "tool",
    destructive: typeof written.destructive === "boolean" ? written.destructive : null,
    approval: declarationSchema.shape.approval.safeParse(written.approval).data ?? null,
    providerId: accepted?.providerId ?? text(written.providerId),
    target: accepted ? targetOf(accepted) : null,
    timeoutSeconds: accepted ? (accepted.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS) : null,
    discoverable: written.discoverable === true,
    keywords: accepted?.keywords ?? [],
    inputSchema: isObject(written.inputSchema) ? written.inputSchema : null,
    scriptId: scriptId ?? null,
    refused: refusal !== undefined,
  };
}
