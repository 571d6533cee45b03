import { randomUUID } from "node:crypto";
import { vi } from "vitest";
import { addKey, addUser } from "./identity";
import { pkcePair } from "./oauth";
import type { TestPortico } from "./portico";
import { createScript } from "./scripts";

export const SOURCE = `def handle(req):
    return {"json": 1 // len(req["query"])}

def greet():
    return "hello"

def main():
    platform.kv.get("anything")
    platform.export("report", [{"n": 1}], "csv")
`;

export const PROJECT = "team";

export const newName = () => `n${randomUUID().slice(0, 8)}`;

/** One author's script, with one of everything that can belong to it, for operations to act on. */
export async function createFixtures(portico: TestPortico) {
  const owner = await addUser(portico, ["author", "caller"]);
  const newScript = async (): Promise<string> =>
    (await createScript(portico, SOURCE, { key: owner.key, project: PROJECT })).id;
  const id = await newScript();
  const path = `/portal/scripts/${id}`;
  const saveVersion = () =>
    portico.ok("PUT", `${path}/source`, { source: `${SOURCE}# ${newName()}\n` }, owner);
  const binding = { endpoint: "owned", auth_mode: "signed_in" };
  const schedule = { cron: "0 0 29 2 *", timezone: "UTC" };
  const put = async (path: string, body: object) => void (await portico.ok("PUT", path, body));

  await saveVersion();
  await put(`${path}/endpoint`, binding);
  await portico.fetch("/endpoints/owned", { headers: { "x-api-key": owner.key } });
  const failureId = await vi.waitFor(
    async () => (await portico.ok("GET", `${path}/failures`)).items[0].id,
  );
  const run = await portico.ok("POST", `${path}/runs`, { wait_seconds: 20 }, owner);

  const client = await portico.fetch("/oauth/register", {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ client_name: "Agent", redirect_uris: ["http://127.0.0.1/callback"] }),
  });
  const clientId: string = (await client.json()).client_id;
  const tool = () => ({ name: newName(), function: "greet", description: "Greets." });

  return {
    owner,
    id,
    binding,
    schedule,
    failureId,
    runId: run.run_id,
    consentRequest: new URLSearchParams({
      client_id: clientId,
      response_type: "code",
      code_challenge_method: "S256",
      code_challenge: pkcePair().challenge,
    }).toString(),
    tool,
    newScript,
    saveVersion,
    bind: () => put(`${path}/endpoint`, binding),
    setSchedule: () => put(`${path}/schedule`, schedule),
    post: (rest: string) => portico.ok("POST", `${path}${rest}`, {}),
    newUser: async () => (await addUser(portico, [])).id,
    newKey: async () => (await addKey(portico)).id,
    auditRow: async () => (await portico.ok("GET", "/admin/audit?limit=1")).items[0].id,
    async newKeptRequest() {
      await put(`${path}/endpoint`, { ...binding, history_days: 1, enabled: true });
      if ((await portico.ok("GET", path)).runs_as.email !== owner.email) await saveVersion();
      await portico.fetch("/endpoints/owned?a=1", { headers: { "x-api-key": portico.adminKey } });
      return (await portico.ok("GET", `${path}/requests`)).items[0].request_id;
    },
    async newTool() {
      const declared = { ...tool(), enable_provider: true };
      return (await portico.ok("POST", `${path}/tools`, declared)).name;
    },
    /** Stores `body` under a new name in a collection such as `secrets`. */
    async named(collection: string, body: object) {
      const name = newName();
      await put(`/admin/${collection}/${name}`, body);
      return name;
    },
    async newWaitingRun() {
      const runs = portico.services.core.db.prisma.run;
      const { sealedArgs } = await runs.findUniqueOrThrow({ where: { id: run.run_id } });
      const fields = { scriptId: id, version: 1, trigger: "api", timeoutSeconds: 1, sealedArgs };
      const data = { ...fields, id: randomUUID(), status: "waiting", queuedAt: new Date() };
      return (await runs.create({ data })).id;
    },
    /** One that the script asks of administrators. */
    newApproval() {
      const asked = { question: "Go?", details: null, roles: ["admin"], expiresAt: null };
      const { runs, core } = portico.services;
      return runs.approvals.open({ ...asked, asker: "owned", scriptId: id }, core.db.pool);
    },
    async newGrant() {
      const now = new Date();
      const grant = await portico.services.core.db.prisma.oauthGrant.create({
        data: {
          userId: owner.id,
          clientId,
          clientName: "Agent",
          tools: [],
          readOnly: true,
          redirectUri: "http://127.0.0.1/callback",
          resource: `${portico.url}/mcp`,
          createdAt: now,
          renewedAt: now,
          expiresAt: new Date(now.getTime() + 600_000),
        },
      });
      return grant.id;
    },
  };
}

export type Fixtures = Awaited<ReturnType<typeof createFixtures>>;
