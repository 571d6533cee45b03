import { z } from "zod";
import { isObject } from "@/lib/kernel/data/objects";
import { DEFAULT_TIMEOUT_SECONDS } from "./declaration";
import type { Accepted, Registration } from "./registration";

const PROVIDER_OFF = "Declared tools are disabled: set providers.scripting to true";

/** In the spelling of the declarations themselves. */
export const declarationStatus = z.object({
  name: z.string(),
  registered: z.boolean(),
  registrationError: z.string().nullable(),
  project: z.string().nullable(),
  function: z.string().nullable(),
  description: z.string().nullable(),
  readOnly: z.boolean(),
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

export function targetOf({ project, name }: Accepted): string {
  return `scripting/${project}/${name}`;
}

export function statusOf(registration: Registration, enabled: boolean): DeclarationStatus {
  const { entry, name, scriptId, accepted, refusal } = registration;
  const written = isObject(entry) ? entry : {};
  const text = (value: unknown): string | null => (typeof value === "string" ? value : null);
  return {
    name,
    registered: enabled && accepted !== undefined,
    registrationError: refusal ?? (enabled ? null : PROVIDER_OFF),
    project: text(written.project),
    function: text(written.function),
    description: text(written.description),
    readOnly: written.readOnly === true,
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
