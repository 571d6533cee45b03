import { expect, test } from "vitest";
import { addUser } from "@/lib/testing/identity";
import { bareCaller } from "@/lib/testing/mcp-client";
import { startPortico } from "@/lib/testing/portico";
import { createScript, saveScript } from "@/lib/testing/scripts";

const portico = await startPortico();
const customer = await addUser(portico, ["caller"]);

const SOURCE = `def look():
    return platform.query("SELECT 7 AS n")["rows"][0]["n"]

def main():
    return look()

def handle(req):
    return {"json": look()}
`;

const change = (user: { id: string }, changes: object) =>
  portico.ok("PATCH", `/admin/users/${user.id}`, changes);
const callEndpoint = (name: string, { key }: { key: string }) =>
  portico.fetch(`/endpoints/${name}`, { headers: { "x-api-key": key } });

async function onOverview(key?: string): Promise<string[]> {
  const { items } = await portico.ok("GET", "/portal/attention", undefined, { key });
  return items.flatMap((item: any) => (item.kind === "orphaned_script" ? [item.script_id] : []));
}

/** An administrator publishes a script as an endpoint and a tool, and is then demoted. */
async function demoted(name: string) {
  const user = await addUser(portico, ["admin"]);
  const { id } = await createScript(portico, SOURCE, { name, key: user.key });
  const api = `/portal/scripts/${id}`;
  await portico.ok("PUT", `${api}/endpoint`, { endpoint: name, auth_mode: "signed_in" });
  const tool = { name, function: "look", description: "Looks.", enable_provider: true };
  await portico.ok("POST", `${api}/tools`, tool);
  const { orphaned_scripts } = await change(user, { roles: ["author", "caller"] });
  return { user, id, api, listed: orphaned_scripts };
}

test("a demoted author cannot use their old version, which goes on serving others", async () => {
  const { user, id, api, listed } = await demoted("ledger");
  expect(listed).toMatchObject([
    { id, roles: ["admin"], reason: expect.stringContaining("admin") },
  ]);

  expect((await callEndpoint("ledger", user)).status).toBe(403);
  const agent = bareCaller(portico.url, user.key);
  expect(await agent.refusal("ledger")).toContain("no longer hold");
  expect(await agent.refusal("run_script", { name: "ledger" })).toContain("no longer hold");
  expect(await (await callEndpoint("ledger", customer)).json()).toBe(7);
  expect(await bareCaller(portico.url, customer.key).json("ledger")).toBe(7);

  expect([await onOverview(), await onOverview(user.key)]).toEqual([[id], [id]]);
  expect(await onOverview((await addUser(portico, ["author"])).key)).toEqual([]);
  await portico.ok("PATCH", api, { status: "disabled" });
  expect(await onOverview()).toEqual([]);
  expect((await portico.api("PATCH", api, { status: "active" }, user)).status).toBe(403);
});

test("adopting keeps the script serving, and takes it from its old author", async () => {
  const { user, id, api } = await demoted("stock");
  const adopt = () => portico.api("POST", `/admin/orphaned-scripts/${id}/adopt`);
  expect((await adopt()).body).toMatchObject({
    version: 2,
    source: SOURCE,
    written_by_another: false,
  });
  expect((await adopt()).status).toBe(409);
  expect(await onOverview()).toEqual([]);
  expect(await (await callEndpoint("stock", customer)).json()).toBe(7);
  expect((await portico.api("POST", `${api}/runs`, {}, user)).status).toBe(404);
});

test("saving again with the roles that are left is enough, and a promotion loses none", async () => {
  const user = await addUser(portico, ["author", "support"]);
  const source = "def main():\n    return 1\n";
  const { id } = await createScript(portico, source, { key: user.key });
  const run = () => portico.api("POST", `/portal/scripts/${id}/runs`, { wait_seconds: 20 }, user);
  expect((await change(user, { roles: ["admin"] })).orphaned_scripts).toEqual([]);
  expect((await run()).body.result).toBe(1);
  await change(user, { roles: ["author"] });
  expect((await run()).status).toBe(403);
  await saveScript(portico, id, source, { key: user.key });
  expect([(await run()).body.result, await onOverview()]).toEqual([1, []]);
});

test("a disabled or deleted author's scripts are listed, and gain no role when adopted", async () => {
  const user = await addUser(portico, ["author"]);
  const { id } = await createScript(portico, "def main():\n    pass\n", { key: user.key });
  const library = await createScript(portico, "def help():\n    pass\n", { key: user.key });
  expect((await change(user, { disabled: true })).orphaned_scripts).toMatchObject([{ id }]);

  for (const each of [id, library.id]) {
    await portico.ok("PATCH", `/portal/scripts/${each}`, { owner_email: customer.email });
  }
  await portico.ok("DELETE", `/admin/users/${user.id}`);
  const { items } = await portico.ok("GET", `/admin/orphaned-scripts?author_id=${user.id}`);
  expect(items).toMatchObject([{ id, reason: expect.stringContaining("deleted") }]);
  expect(await portico.ok("POST", `/admin/orphaned-scripts/${id}/adopt`)).toMatchObject({
    runs_as: { roles: ["author"] },
    owner_email: customer.email,
  });
  expect(await onOverview()).toEqual([]);
});
