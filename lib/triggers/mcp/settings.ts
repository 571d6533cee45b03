import { z } from "zod";
import { origin } from "@/lib/kernel/http/origins";

const MAX_DECLARATIONS = 5_000;

export const mcpSettings = z.strictObject({
  providers: z
    .strictObject({ scripting: z.boolean().default(false).describe("Serve the declared tools") })
    .prefault({}),
  scripting: z
    .strictObject({
      endpoints: z
        .array(z.unknown())
        .max(MAX_DECLARATIONS)
        .default([])
        .describe("The declared tools. A bad one is stored as it is, and refused on its own"),
    })
    .prefault({}),
  readOnly: z.boolean().default(false).describe("Refuse every mutating call from an MCP client"),
  mutationAllowlist: z
    .array(z.string().min(1).max(300))
    .max(MAX_DECLARATIONS)
    .nullable()
    .default(null)
    .describe("The only mutations allowed. null is no limit, and [] allows none"),
  execScript: z.boolean().default(false).describe("Serve execute_script"),
  restBridge: z.boolean().default(false).describe("Serve rest_api_call"),
  allowedOrigins: z
    .array(origin)
    .max(100)
    .default([])
    .describe("Other origins whose pages may call /mcp from a browser"),
});
export type McpSettings = z.output<typeof mcpSettings>;

/** The stored section. */
export const storedSettings = z.object({
  settings: mcpSettings.prefault({}),
  /**
   * The script that each declared function was found in at the save, by `functionKey`. A script
   * that takes the name later is not thereby published.
   */
  scriptIds: z.record(z.string(), z.string()).default({}),
});
export type StoredSettings = z.output<typeof storedSettings>;
