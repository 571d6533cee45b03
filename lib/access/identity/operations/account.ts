import { z } from "zod";
import type { Audit } from "@/lib/access/audit/audit-event";
import { invalidField } from "@/lib/kernel/base/errors";
import { emailField, passwordField } from "@/lib/access/identity/fields";
import type { FirstRun } from "@/lib/access/identity/first-run";
import { mayManageScripts } from "@/lib/access/identity/guard";
import type { Passwords } from "@/lib/access/identity/passwords";
import type { Personas } from "@/lib/access/identity/personas";
import { accountEvent } from "@/lib/access/identity/account-event";
import type { Users } from "@/lib/access/identity/users";
import { openOperation, operation, type OperationTable } from "@/lib/kernel/operations/operation";

interface Services {
  users: Users;
  personas: Personas;
  passwords: Passwords;
  firstRun: FirstRun;
  audit: Audit;
  sso: boolean;
}

export function accountOperations({ users, personas, passwords, firstRun, audit, sso }: Services) {
  return {
    "GET /portal/sign-in-options": openOperation({
      summary: "Learn how to sign in",
      input: z.strictObject({}),
      output: z.object({ setup_required: z.boolean(), sso: z.boolean() }),
      run: async () => ({ setup_required: await firstRun.isPending(), sso }),
    }),

    "POST /portal/setup": openOperation({
      summary: "Create the first administrator, with the token of the set-up link",
      status: 201,
      input: z.strictObject({ token: z.string(), email: emailField, password: passwordField }),
      output: z.object({ user_id: z.string(), email: z.string() }),
      async run({ token, email, password }, { requestId }) {
        const user = await firstRun.complete(token, email, password);
        audit.record({ ...accountEvent("setup", "link", user), sessionId: requestId });
        return { user_id: user.id, email: user.email };
      },
    }),

    "GET /portal/me": operation({
      summary: "Read who you are",
      permission: "signed_in",
      input: z.strictObject({}),
      output: z.object({
        user_id: z.string(),
        email: z.string(),
        roles: z.array(z.string()),
        csrf_token: z.string().nullable().describe("Null for an API key, which needs none."),
        can_manage_scripts: z.boolean(),
        has_password: z.boolean(),
      }),
      run: async (_input, actor, context) => ({
        user_id: actor.userId,
        email: actor.email,
        roles: [...actor.roles],
        csrf_token: context.csrfToken ?? null,
        can_manage_scripts: await mayManageScripts(personas, actor),
        has_password: Boolean((await users.byId(actor.userId))?.passwordHash),
      }),
    }),

    "PUT /portal/me/password": operation({
      summary: "Change your password, which ends all your browser sessions",
      permission: "signed_in",
      input: z.strictObject({
        current_password: z.string().max(1024),
        new_password: passwordField,
      }),
      output: z.object({ changed: z.literal(true) }),
      async run(input, actor) {
        const user = await passwords.check(actor.email, input.current_password, "signed in");
        if (!user) throw invalidField("current_password", "This is not your password");
        await passwords.replace(user, input.new_password);
        return { changed: true as const };
      },
    }),
  } satisfies OperationTable;
}
