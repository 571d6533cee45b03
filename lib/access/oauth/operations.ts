import { z } from "zod";
import type { Actor } from "@/lib/kernel/base/actor";
import { invalidField, PorticoError } from "@/lib/kernel/base/errors";
import { DECLARED_TOOLS } from "@/lib/access/identity/patterns";
import type { Users } from "@/lib/access/identity/users";
import { operation, type OperationTable, type RunContext } from "@/lib/kernel/operations/operation";
import {
  deleted,
  type Page,
  pageOf,
  paging,
  timestamp,
  toPage,
} from "@/lib/kernel/operations/schemas";
import {
  answerUrl,
  type AuthorizationRequest,
  readAuthorizationRequest,
} from "./authorization-request";
import { type Clients, documentUrl } from "./clients";
import type { Grant, Grants } from "./grants";
import type { Issuer } from "./issuer";
import { describeRedirect } from "./redirect-uris";

const offeredTool = z.object({
  name: z.string(),
  description: z.string(),
  declared: z.boolean(),
  read_only: z.boolean(),
});
type OfferedTool = z.infer<typeof offeredTool>;

const grantSummary = z.object({
  id: z.string(),
  user_email: z.string().nullable(),
  client_id: z.string(),
  client_name: z.string(),
  redirect_uri: z.string(),
  tools: z.array(z.string()).describe(`Tool names. ${DECLARED_TOOLS} is every declared tool`),
  read_only: z.boolean(),
  created_at: timestamp,
  renewed_at: timestamp.describe("When the client last got tokens"),
  expires_at: timestamp.describe("When it ends, unless the client renews it"),
});
type GrantSummary = z.infer<typeof grantSummary>;

const request = z.string().describe("The query that the client sent to /oauth/authorize");
const byId = z.strictObject({ id: z.string().max(200) });
const listing = z.strictObject(paging);

interface Dependencies {
  clients: Clients;
  grants: Grants;
  issuer: Issuer;
  users: Users;
  /** The tools that a person may call, and so may lend to a client. */
  toolsOf(actor: Actor): Promise<OfferedTool[]>;
}

function positionIn(cursor: string): { createdAt: Date; id: string } {
  const [, time, id] = /^(\d{1,14}) ([\da-f-]{36})$/.exec(cursor) ?? [];
  if (!id) throw invalidField("cursor", "Start again from the first page");
  return { createdAt: new Date(Number(time)), id };
}

export function oauthOperations({ clients, grants, issuer, users, toolsOf }: Dependencies) {
  async function read(query: string, actor: Actor, baseUrl: string): Promise<AuthorizationRequest> {
    // A grant made with a key would outlive that key.
    if (actor.authType !== "session") {
      throw new PorticoError(
        "forbidden",
        "Only a person signed in to the portal can give consent.",
      );
    }
    const asked = await readAuthorizationRequest(query, baseUrl, clients);
    if (asked.problem) throw new PorticoError("invalid_input", asked.problem.error_description);
    return asked;
  }

  async function summarize(grant: Grant): Promise<GrantSummary> {
    return {
      id: grant.id,
      user_email: (await users.byId(grant.userId))?.email ?? null,
      client_id: grant.clientId,
      client_name: grant.clientName,
      redirect_uri: grant.redirectUri,
      tools: grant.tools,
      read_only: grant.readOnly,
      created_at: grant.createdAt.toISOString(),
      renewed_at: (grant.renewedAt ?? grant.createdAt).toISOString(),
      expires_at: grant.expiresAt.toISOString(),
    };
  }

  async function list(
    { limit, cursor }: z.infer<typeof listing>,
    userId?: string,
  ): Promise<Page<GrantSummary>> {
    const after = cursor === undefined ? undefined : positionIn(cursor);
    const rows = await grants.list({ userId, after, take: limit + 1 });
    const page = toPage(rows, limit, (last) => `${last.createdAt.getTime()} ${last.id}`);
    return { ...page, items: await Promise.all(page.items.map(summarize)) };
  }

  async function revoke(
    where: { id: string; userId?: string },
    { note }: RunContext,
  ): Promise<{ deleted: true }> {
    const grant = await grants.find(where);
    if (!grant || !(await grants.revoke(where))) {
      throw new PorticoError("not_found", "There is no such grant.");
    }
    const { client_name, user_email } = await summarize(grant);
    note({ client_name, user_email });
    return { deleted: true };
  }

  return {
    "GET /portal/oauth/consent": operation({
      summary: "Describe an app's request to call tools as you",
      permission: "signed_in",
      input: z.strictObject({ request }),
      output: z.object({
        client_name: z.string().describe("What the app calls itself"),
        client_host: z.string().nullable().describe("The host that vouches for it, if one does"),
        returns_to: z.string(),
        tools: z.array(offeredTool),
      }),
      run: async (input, actor, { baseUrl }) => {
        const { client, redirectUri } = await read(input.request, actor, baseUrl);
        return {
          client_name: client.name,
          client_host: documentUrl(client.id)?.host ?? null,
          returns_to: describeRedirect(redirectUri),
          tools: await toolsOf(actor),
        };
      },
    }),
    "POST /portal/oauth/consent": operation({
      summary: "Allow or deny an app's request",
      permission: "signed_in",
      input: z.strictObject({
        request,
        allow: z.boolean(),
        tools: z
          .array(z.string())
          .min(1, "Choose at least one tool")
          .max(5_000)
          .default([DECLARED_TOOLS]),
        read_only: z.boolean().default(false).describe("Refuse every call that changes anything"),
      }),
      audited: ["allow", "tools", "read_only"],
      output: z.object({ redirect_to: z.string() }),
      run: async ({ request, allow, tools, read_only: readOnly }, actor, { baseUrl }) => {
        const asked = await read(request, actor, baseUrl);
        if (!allow) return { redirect_to: answerUrl(asked, { error: "access_denied" }) };
        const own = new Set([DECLARED_TOOLS, ...(await toolsOf(actor)).map(({ name }) => name)]);
        const beyond = tools.find((name) => !own.has(name));
        if (beyond !== undefined) throw invalidField("tools", `You cannot call ${beyond} yourself`);
        const code = await issuer.issueCode(asked, { userId: actor.userId, tools, readOnly });
        return { redirect_to: answerUrl(asked, { code }) };
      },
    }),
    "GET /portal/oauth/grants": operation({
      summary: "List the apps that may call tools as you",
      permission: "signed_in",
      input: listing,
      output: pageOf(grantSummary),
      run: (input, actor) => list(input, actor.userId),
    }),
    "DELETE /portal/oauth/grants/{id}": operation({
      summary: "Revoke one of your grants",
      permission: "signed_in",
      input: byId,
      output: deleted,
      run: ({ id }, { userId }, context) => revoke({ id, userId }, context),
    }),
    "GET /admin/oauth/grants": operation({
      summary: "List everyone's OAuth grants",
      permission: "admin",
      input: listing,
      output: pageOf(grantSummary),
      run: (input) => list(input),
    }),
    "DELETE /admin/oauth/grants/{id}": operation({
      summary: "Revoke anyone's grant",
      permission: "admin",
      input: byId,
      output: deleted,
      run: ({ id }, _actor, context) => revoke({ id }, context),
    }),
  } satisfies OperationTable;
}
