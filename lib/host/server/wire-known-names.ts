import { z } from "zod";
import type { ApiKeys } from "@/lib/access/identity/api-keys";
import { isAdmin } from "@/lib/kernel/base/actor";
import type { Core } from "@/lib/kernel/core";
import { operation, type OperationTable } from "@/lib/kernel/operations/operation";
import { type KnownNames, reachWarnings, whyUnmatched } from "@/lib/platform/unmatched";
import type { Registry } from "@/lib/triggers/mcp/registry";

interface Below {
  core: Core;
  keys: ApiKeys;
  registry: Registry;
}

/** Tells keys, forms and the Overview what there is to name, which no one layer below knows. */
export function wireKnownNames({ core, keys, registry }: Below) {
  async function known(): Promise<KnownNames> {
    const bound = await core.db.prisma.endpoint.findMany({ select: { name: true } });
    const stored = await core.db.prisma.connection.findMany({ select: { name: true } });
    return {
      endpoints: bound.map(({ name }) => name),
      connections: ["local", ...stored.map(({ name }) => name)],
      tools: await registry.knownTools(),
    };
  }

  keys.checkReachWith(async (reach) => reachWarnings(reach, await known()));

  core.attention.add(async (reader) => {
    if (!isAdmin(reader)) return [];
    const { mutationAllowlist } = (await registry.current()).settings;
    const detail =
      mutationAllowlist && whyUnmatched("serverMutations", mutationAllowlist, await known());
    if (!detail) return [];
    const title = "An allowed mutation matches nothing";
    const page = "/admin/settings/mcp";
    return [{ kind: "unmatched_entry", severity: "warning", title, detail, page }];
  });

  return {
    "GET /admin/known-names": operation({
      summary: "List what a key, a persona or a mutation allowlist can name",
      permission: "admin",
      input: z.strictObject({}),
      output: z.object({
        endpoints: z.array(z.string()),
        connections: z.array(z.string()),
        tools: z.array(
          z.object({
            name: z.string(),
            providerId: z.string(),
            target: z.string(),
            legacyTarget: z.string().optional(),
          }),
        ),
      }),
      run: known,
    }),
  } satisfies OperationTable;
}
