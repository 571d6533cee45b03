import { z } from "zod";
import { type ApiKey, type ApiKeys, readKey } from "@/lib/access/identity/api-keys";
import { emailField, idField, patternsField, plainText } from "@/lib/access/identity/fields";
import type { Editable } from "@/lib/kernel/operations/editable";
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

const keyName = plainText(100).min(1, "Give the key a name");
const byId = z.strictObject({ id: idField });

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

const editableKey: Editable<{ id: string }, z.output<typeof keySchema>> = {
  read: "GET /admin/api-keys/{id}",
  async load(tx, { id }) {
    const key = await readKey(tx, id);
    return key && present(key);
  },
  edited: (key) => [key.name, key.endpoints, key.tools, key.mutation_allowlist],
  audited: ({ name, user_email, endpoints, tools, mutation_allowlist }) => ({
    about: { name, user_email },
    fields: { name, endpoints, tools, mutation_allowlist },
  }),
};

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
        name: keyName,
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

    "GET /admin/api-keys/{id}": operation({
      summary: "Read an API key's name and lists",
      permission: "admin",
      input: byId,
      output: keySchema,
      shows: editableKey,
      run: async ({ id }) => present(await keys.require(id)),
    }),

    "PATCH /admin/api-keys/{id}": operation({
      summary: "Change an API key's name or lists. The key itself stays the same",
      permission: "admin",
      input: byId.extend({
        name: keyName.optional(),
        endpoints: endpointNames.nullish(),
        tools: patternsField.nullish(),
        mutation_allowlist: patternsField.nullish(),
      }),
      output: keySchema.extend({ warnings }),
      edits: editableKey,
      shows: editableKey,
      async run({ id, mutation_allowlist: mutationAllowlist, ...rest }, _actor, { precondition }) {
        const key = await keys.update(id, { ...rest, mutationAllowlist }, precondition);
        return { ...present(key), warnings: await keys.warningsOf(key) };
      },
    }),

    "DELETE /admin/api-keys/{id}": operation({
      summary: "Revoke an API key",
      permission: "admin",
      input: byId,
      output: deleted,
      edits: editableKey,
      async run({ id }, _actor, { precondition }) {
        await keys.revoke(id, precondition);
        return { deleted: true as const };
      },
    }),
  } satisfies OperationTable;
}
