import { z } from "zod";
import type { ApiKey, ApiKeys } from "@/lib/access/identity/api-keys";
import { emailField, idField, patternsField, plainText } from "@/lib/access/identity/fields";
import { operation, type OperationTable } from "@/lib/kernel/operations/operation";
import { deleted, pageOf, paging, timestamp, toPage } from "@/lib/kernel/operations/schemas";

const names = z.array(z.string()).readonly().nullable();

const keySchema = z.object({
  id: z.string(),
  name: z.string(),
  prefix: z.string().describe("The key's first characters."),
  user_id: z.string(),
  user_email: z.string(),
  user_disabled: z.boolean(),
  narrow: z.boolean(),
  endpoints: names,
  tools: names,
  mutation_allowlist: names,
  created_at: timestamp,
  expires_at: timestamp.nullable(),
  last_used_at: timestamp.nullable(),
});

const warnings = z.array(z.string()).describe("They name the entries that match nothing.");

const endpointNames = z
  .array(z.string().regex(/^[a-z0-9_-]{1,200}$/, "Must be an endpoint's name, such as orders"))
  .max(1000);

function present(key: ApiKey): z.output<typeof keySchema> {
  return {
    id: key.id,
    name: key.name,
    prefix: key.prefix,
    user_id: key.userId,
    user_email: key.user.email,
    user_disabled: key.user.disabled,
    narrow: key.reach !== null,
    endpoints: key.reach?.endpoints ?? null,
    tools: key.reach?.tools ?? null,
    mutation_allowlist: key.reach?.mutationAllowlist ?? null,
    created_at: key.createdAt.toISOString(),
    expires_at: key.expiresAt?.toISOString() ?? null,
    last_used_at: key.lastUsedAt?.toISOString() ?? null,
  };
}

export function apiKeyOperations(keys: ApiKeys) {
  return {
    "GET /admin/api-keys": operation({
      summary: "List API keys",
      permission: "admin",
      input: z.strictObject({
        ...paging,
        cursor: idField.optional(),
        search: plainText(254).optional(),
      }),
      output: pageOf(keySchema),
      async run({ search, cursor, limit }) {
        const found = await keys.list({ search, after: cursor, take: limit + 1 });
        return toPage(found.map(present), limit, (last) => last.id);
      },
    }),

    "POST /admin/api-keys": operation({
      summary: "Create an API key, which is shown this once",
      permission: "admin",
      status: 201,
      audited: ["name", "user_email", "endpoints", "tools", "mutation_allowlist", "expires_at"],
      input: z.strictObject({
        name: plainText(100).min(1, "Give the key a name"),
        user_email: emailField.optional().describe("Whose key it is. Default: yours."),
        endpoints: endpointNames.nullable().default(null),
        tools: patternsField.nullable().default(null),
        mutation_allowlist: patternsField.nullable().default(null),
        expires_at: z.iso
          .datetime({ offset: true, error: "Must be a time such as 2030-01-31T00:00:00Z" })
          .nullish(),
      }),
      output: keySchema.extend({ key: z.string(), warnings }),
      async run(input, actor, { note }) {
        const { endpoints, tools, mutation_allowlist: mutationAllowlist } = input;
        const narrow = endpoints ?? tools ?? mutationAllowlist;
        const key = await keys.create({
          name: input.name,
          email: input.user_email ?? actor.email,
          reach: narrow ? { endpoints, tools, mutationAllowlist } : undefined,
          expiresAt: input.expires_at ? new Date(input.expires_at) : undefined,
        });
        note({ id: key.id, user_email: key.user.email });
        return { ...present(key), key: key.secret, warnings: await keys.warningsOf(key) };
      },
    }),

    "DELETE /admin/api-keys/{id}": operation({
      summary: "Revoke an API key",
      permission: "admin",
      input: z.strictObject({ id: idField }),
      output: deleted,
      async run({ id }, _actor, { note }) {
        const { name, user } = await keys.revoke(id);
        note({ name, user_email: user.email });
        return { deleted: true as const };
      },
    }),
  } satisfies OperationTable;
}
