import { z } from "zod";
import { operation, type OperationTable } from "@/lib/kernel/operations/operation";
import { deleted, pageOf, paging, toPage } from "@/lib/kernel/operations/schemas";
import { secretInput, secretName, secretView } from "./schemas";
import { editableSecret, type SecretStore } from "./secret-store";

const byName = z.strictObject({ name: secretName });
const ignored = z.unknown().optional().describe("Ignored, so that what GET gave can be sent back");

export function secretOperations(secrets: SecretStore) {
  return {
    "GET /admin/secrets": operation({
      summary: "List the secrets and what uses each, without their values",
      permission: "admin",
      input: z.strictObject(paging),
      output: pageOf(secretView),
      run: async ({ cursor, limit }) =>
        toPage(await secrets.list(cursor, limit + 1), limit, (last) => last.name),
    }),
    "GET /admin/secrets/{name}": operation({
      summary: "Describe a secret, without its value",
      permission: "admin",
      input: byName,
      output: secretView,
      shows: editableSecret,
      run: ({ name }) => secrets.describe(name),
    }),
    "PUT /admin/secrets/{name}": operation({
      summary: "Store a secret, or change what may use it",
      permission: "admin",
      input: secretInput.extend({ used_by: ignored, updated_by: ignored, updated_at: ignored }),
      audited: ["previous_valid_until"],
      output: secretView,
      edits: editableSecret,
      shows: editableSecret,
      async run(input, actor, { precondition, note }) {
        const secret = await secrets.put(input, actor.email, precondition);
        if (input.value !== undefined) note({ value_set: true });
        return secret;
      },
    }),
    "DELETE /admin/secrets/{name}": operation({
      summary: "Delete a secret that nothing uses",
      permission: "admin",
      input: byName,
      output: deleted,
      edits: editableSecret,
      async run({ name }, _actor, { precondition }) {
        await secrets.delete(name, precondition);
        return { deleted: true as const };
      },
    }),
  } satisfies OperationTable;
}
