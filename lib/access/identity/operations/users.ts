import { z } from "zod";
import {
  emailField,
  idField,
  passwordField,
  plainText,
  rolesField,
} from "@/lib/access/identity/fields";
import { orphanedScript } from "@/lib/access/identity/orphaned-script";
import type { Passwords } from "@/lib/access/identity/passwords";
import { noSuchUser, type User, type Users } from "@/lib/access/identity/users";
import type { Editable } from "@/lib/kernel/operations/editable";
import { operation, type OperationTable } from "@/lib/kernel/operations/operation";
import { deleted, pageOf, paging, timestamp, toPage } from "@/lib/kernel/operations/schemas";

const userSchema = z.object({
  id: z.string(),
  email: z.string(),
  roles: z.array(z.string()),
  disabled: z.boolean(),
  has_password: z.boolean(),
  sso: z.boolean().describe("Whether they have signed in through single sign-on."),
  created_at: timestamp,
  last_sign_in_at: timestamp.nullable(),
});

function present(user: User): z.output<typeof userSchema> {
  return {
    id: user.id,
    email: user.email,
    roles: user.roles,
    disabled: user.disabled,
    has_password: user.passwordHash !== null,
    sso: user.ssoSubject !== null,
    created_at: user.createdAt.toISOString(),
    last_sign_in_at: user.lastSignInAt?.toISOString() ?? null,
  };
}

const editableUser: Editable<{ id: string }, z.output<typeof userSchema>> = {
  read: "GET /admin/users/{id}",
  async load(tx, { id }) {
    const user = await tx.user.findUnique({ where: { id } });
    return user && present(user);
  },
  edited: ({ roles, disabled, has_password }) => [roles, disabled, has_password],
  audited: ({ email, roles, disabled }) => ({ about: { email }, fields: { roles, disabled } }),
};

export function userOperations(users: Users, passwords: Passwords) {
  return {
    "GET /admin/users": operation({
      summary: "List users",
      permission: "admin",
      input: z.strictObject({
        ...paging,
        cursor: plainText(500).optional(),
        search: plainText(254).optional(),
      }),
      output: pageOf(userSchema),
      async run({ search, cursor, limit }) {
        const found = await users.list({ search, after: cursor, take: limit + 1 });
        return toPage(found.map(present), limit, (last) => last.email);
      },
    }),

    "POST /admin/users": operation({
      summary: "Add a user",
      permission: "admin",
      status: 201,
      audited: ["email", "roles"],
      input: z.strictObject({
        email: emailField,
        password: passwordField.optional(),
        roles: rolesField,
      }),
      output: userSchema,
      shows: editableUser,
      async run(input, _actor, { note }) {
        const user = await users.create(input);
        if (input.password) note({ password_set: true });
        return present(user);
      },
    }),

    "GET /admin/users/{id}": operation({
      summary: "Read a user",
      permission: "admin",
      input: z.strictObject({ id: idField }),
      output: userSchema,
      shows: editableUser,
      async run({ id }) {
        const user = await users.byId(id);
        if (!user) throw noSuchUser();
        return present(user);
      },
    }),

    "PATCH /admin/users/{id}": operation({
      summary: "Change a user's roles or password, or disable them",
      permission: "admin",
      audited: ["roles", "disabled"],
      input: z.strictObject({
        id: idField,
        roles: rolesField.optional(),
        password: passwordField.optional(),
        disabled: z.boolean().optional(),
      }),
      output: userSchema.extend({
        orphaned_scripts: z.array(orphanedScript).describe("Those of theirs to adopt or disable."),
      }),
      edits: editableUser,
      shows: editableUser,
      async run({ id, ...changes }, _actor, { precondition, note }) {
        const user = await users.update(id, changes, precondition);
        if (changes.password) {
          note({ password_set: true });
          await passwords.forgetAttempts(user.email);
        }
        return { ...present(user), orphaned_scripts: await users.orphansOf(id) };
      },
    }),

    "DELETE /admin/users/{id}": operation({
      summary: "Delete a user, with their keys and sessions",
      permission: "admin",
      input: z.strictObject({ id: idField }),
      output: deleted,
      edits: editableUser,
      async run({ id }, _actor, { precondition }) {
        await users.delete(id, precondition);
        return { deleted: true as const };
      },
    }),
  } satisfies OperationTable;
}
