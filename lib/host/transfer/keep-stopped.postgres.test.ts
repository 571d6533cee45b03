// Each test starts where the last one ended.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { afterAll, expect, test } from "vitest";
import { ADMIN } from "@/lib/testing/deployment";
import { addKey, addUser, browserSession, postAuthForm } from "@/lib/testing/identity";
import { postRpc } from "@/lib/testing/mcp-client";
import { pkcePair } from "@/lib/testing/oauth";
import { startPortico } from "@/lib/testing/portico";
import { runPortico } from "@/lib/testing/portico-process";

const RELEASE = path.join(import.meta.dirname, "fixtures/0.1.0");
const facts = JSON.parse(fs.readFileSync(path.join(RELEASE, "facts.json"), "utf8"));
const folder = fs.mkdtempSync(path.join(os.tmpdir(), "portico-stopped-"));
afterAll(() => fs.rmSync(folder, { recursive: true }));
const portico = await startPortico({
  env: { PORTICO_SECRET_KEY: facts.settings.PORTICO_SECRET_KEY },
});

async function command(name: string, file: string, ...flags: string[]) {
  const args = [name, path.resolve(folder, file), ...flags];
  const { code, stdout, stderr } = await runPortico(args, portico.options.env);
  expect([code, stderr]).toEqual([0, ""]);
  return stdout;
}
const restore = (file: string) => command("restore", file, "--replace");
const me = (key: string) => portico.api("GET", "/portal/me", undefined, { key });
const statuses = (...keys: string[]) =>
  Promise.all(keys.map(async (key) => (await me(key)).status));
const signInError = async (email: string, password: string) =>
  (await postAuthForm(portico, "callback/credentials", { email, password })).error;

const post = async (address: string, body: string | URLSearchParams): Promise<any> =>
  (await portico.fetch(address, { method: "POST", body })).json();
const token = (form: Record<string, string>) => post("/oauth/token", new URLSearchParams(form));
const ping = async ({ access_token }: any) =>
  (await postRpc(portico.url, { method: "ping" }, { authorization: `Bearer ${access_token}` }))
    .status;

async function connectApp(client_name: string, headers: Record<string, string>) {
  const redirect_uri = "http://127.0.0.1:9/callback";
  const registration = JSON.stringify({ client_name, redirect_uris: [redirect_uri] });
  const { client_id } = await post("/oauth/register", registration);
  const { verifier, challenge } = pkcePair();
  const common = { client_id, redirect_uri, resource: `${portico.url}/mcp` };
  const asked = { response_type: "code", code_challenge: challenge, code_challenge_method: "S256" };
  const consent = { request: String(new URLSearchParams({ ...common, ...asked })), allow: true };
  const { redirect_to } = await portico.ok("POST", "/portal/oauth/consent", consent, { headers });
  const code = new URL(redirect_to).searchParams.get("code")!;
  const exchange = { grant_type: "authorization_code", code, code_verifier: verifier };
  return { client_id, ...(await token({ ...common, ...exchange })) };
}

const PASSWORD = "a long enough password";
const session = await browserSession(portico);
const [kept, revoked, swept] = [
  await addKey(portico),
  await addKey(portico),
  await addKey(portico),
];
const disabled = await addUser(portico, ["author"]);
const deleted = await addUser(portico, ["author"], { password: PASSWORD });
const demoted = await addUser(portico, ["admin", "author"], { password: PASSWORD });
const keptApp = await connectApp("Kept", session.headers);
const endedApp = await connectApp("Ended", session.headers);
await command("backup", "monday");
const [laterKept, laterRevoked] = [await addKey(portico), await addKey(portico)];
await command("backup", "tuesday");

test("keys, grants, users, roles and passwords stopped since the backup stay stopped", async () => {
  await portico.ok("DELETE", `/admin/api-keys/${swept.id}`);
  await portico.services.identity.keys.sweep(new Date(Date.now() + 31 * 86_400_000));
  for (const { id } of [revoked, laterRevoked]) await portico.ok("DELETE", `/admin/api-keys/${id}`);
  await portico.ok("PATCH", `/admin/users/${disabled.id}`, { disabled: true });
  await portico.ok("DELETE", `/admin/users/${deleted.id}`);
  const password = `another ${PASSWORD}`;
  await portico.ok("PATCH", `/admin/users/${demoted.id}`, { roles: ["author"], password });
  const { items } = await portico.ok("GET", "/admin/oauth/grants");
  const grant = items.find((item: any) => item.client_name === "Ended");
  await portico.ok("DELETE", `/admin/oauth/grants/${grant.id}`);
  const { client_id, refresh_token } = keptApp;
  const refresh = () => token({ grant_type: "refresh_token", client_id, refresh_token });
  expect(await refresh()).toHaveProperty("access_token");
  await postAuthForm(portico, "signout", {}, session.cookie);

  const report = await restore("monday");

  const keys = [kept, revoked, swept, disabled, deleted].map(({ key }) => key);
  expect(await statuses(...keys)).toEqual([200, 401, 401, 401, 401]);
  expect([await ping(keptApp), await ping(endedApp)]).toEqual([200, 401]);
  expect(await refresh()).toMatchObject({ error: "invalid_grant" });
  expect((await me(demoted.key)).body.roles).toEqual(["author"]);
  expect(await signInError(deleted.email, PASSWORD)).not.toBeNull();
  expect(await signInError(demoted.email, PASSWORD)).not.toBeNull();
  expect(await signInError(demoted.email, password)).toBeNull();
  expect((await portico.api("GET", "/portal/me", undefined, session)).status).toBe(401);
  for (const name of [disabled.email, deleted.email, demoted.email, '"Ended"']) {
    expect(report).toContain(name);
  }
});

test("stops outlast a restore, and what was only missing or is enabled again works", async () => {
  await portico.ok("PATCH", `/admin/users/${disabled.id}`, { disabled: false });
  await restore("tuesday");
  const keys = [laterKept, disabled, laterRevoked, revoked, deleted].map(({ key }) => key);
  expect(await statuses(...keys)).toEqual([200, 200, 401, 401, 401]);
});

test("when the backup's administrators are all gone, their successor can sign in", async () => {
  const successor = await addUser(portico, ["admin"], { password: PASSWORD });
  const [{ id }] = (await portico.ok("GET", "/admin/users?search=admin@")).items;
  await portico.ok("DELETE", `/admin/users/${id}`, undefined, successor);
  await restore("monday");
  expect(await statuses(ADMIN.key)).toEqual([401]);
  const users = await portico.api(
    "GET",
    "/admin/users",
    undefined,
    await browserSession(portico, successor),
  );
  expect(users.status).toBe(200);
});

test("another deployment's backup loses nothing, and 0.1.0's unnoted stops hold too", async () => {
  const backup = path.join(RELEASE, "portico.backup");
  const call = async () =>
    (await portico.fetch("/endpoints/orders/42", { headers: { "x-api-key": facts.narrowKey } }))
      .status;
  expect(await restore(backup)).not.toContain("stopped");
  expect(await call()).toBe(200);
  await portico.sql("DELETE FROM api_keys WHERE reach IS NOT NULL; DELETE FROM access_stops");
  await restore(backup);
  expect([await call(), ...(await statuses(ADMIN.key))]).toEqual([401, 200]);
});
