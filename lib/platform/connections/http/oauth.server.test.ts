import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { afterAll, beforeEach, expect, test } from "vitest";
import { readConfig } from "@/lib/host/server/config";
import { rotateRootKey } from "@/lib/host/server/rotate-key";
import { startOAuthApi } from "@/lib/testing/oauth-api";
import { onPostgres, startPortico, TestClock } from "@/lib/testing/portico";
import { freePort } from "@/lib/testing/ports";
import { runPortico } from "@/lib/testing/portico-process";
import { addConnection, toolCaller } from "@/lib/testing/tools";

const HOUR = 3_600_000;
const clock = new TestClock();
const portico = await startPortico({ clock });
const api = await startOAuthApi();

const me = (args = {}, on = portico, context = {}) =>
  toolCaller(on)("http_request", { connection: "crm", path: "/me", ...args }, context);
const statuses = async (calls: Promise<any>[]) => [
  ...new Set((await Promise.all(calls)).map(({ status }) => status)),
];
const many = (count: number, on = portico) => Array.from({ length: count }, () => me({}, on));
const connect = (secret: string, auth = {}) =>
  addConnection(
    portico,
    "crm",
    { ...api.settings, auth: { ...api.settings.auth, ...auth } },
    secret,
  );
const tryOut = () => portico.ok("POST", "/admin/connections/crm/test");

/** Holds the next token request until `release`. */
function holdToken() {
  let release!: () => void;
  const arrived = new Promise<void>((arrive) => {
    api.beforeToken = () => {
      api.beforeToken = undefined;
      arrive();
      return new Promise<void>((resolve) => (release = resolve));
    };
  });
  return { arrived, release: () => release() };
}

beforeEach(() => {
  clock.advance(HOUR);
  Object.assign(api, { clientAuth: "basic", beforeToken: undefined });
  api.grants.length = 0;
});

test("concurrent calls share one token, which is masked, and is renewed before it ends", async () => {
  await connect(api.secrets.client);
  expect(await statuses(many(20))).toEqual([200]);
  expect((await me()).json.authorization).toBe("Bearer [secret]");
  expect(api.grants).toEqual([{ grant_type: "client_credentials", scope: "records.read" }]);
  clock.advance(HOUR - 59_000);
  expect(await statuses(many(20))).toEqual([200]);
  expect(api.grants).toHaveLength(2);
  await expect(me({ headers: { Authorization: "x" } })).rejects.toThrow("not the script's");
});

test("a revoked token is renewed once, and the refused write goes again", async () => {
  await connect(api.secrets.client);
  await me();
  api.revokeAccessTokens();
  const posts = [1, 2, 3].map(() => me({ method: "POST", body: "order" }));
  expect((await Promise.all(posts)).map(({ json }) => json.body)).toEqual(Array(3).fill("order"));
  expect(api.grants).toHaveLength(2);
});

test("a provider may want the client's secret in the form, and an audience", async () => {
  api.clientAuth = "form";
  await connect(api.secrets.client, { audience: "https://api" });
  expect((await me()).status).toBe(200);
  expect(api.grants).toMatchObject([{ audience: "https://api" }]);
});

test("a busy token URL is tried again with retries", async () => {
  await connect(api.secrets.client);
  let refusals = 2;
  api.beforeToken = () => (refusals-- > 0 ? [503, {}, { "retry-after": "0" }] : undefined);
  await expect(me()).rejects.toThrow("The token URL answered 503");
  expect((await me({ retries: 1 })).status).toBe(200);
});

test("a Google key file signs an assertion", async () => {
  const saved = await connect(api.secrets.keyFile(), { client_id: "", subject: "ann@example.com" });
  expect(saved.grant).toBe("jwt_bearer");
  expect((await me()).status).toBe(200);
  expect(api.grants).toMatchObject([
    {
      claims: { scope: "records.read", sub: "ann@example.com" },
      header: { alg: "RS256", kid: "k1" },
    },
  ]);
  expect(api.grants[0]).not.toHaveProperty("client_id");
});

test("a refusal names the field to change, and quotes no credential", async () => {
  const refusal = async (secret: string, auth = {}) => {
    await connect(secret, auth);
    const { ok, field, message } = await tryOut();
    const thrown = await me().catch((error) => error.message);
    expect(message + thrown).not.toMatch(/planted|eyJ/);
    return !ok && field;
  };
  const { client, keyFile } = api.secrets;
  expect(await refusal("planted-wrong-secret")).toBe("secret");
  expect(await refusal(client, { scope: "all" })).toBe("auth.scope");
  expect(await refusal(client, { client_id: "" })).toBe("auth.client_id");
  const token_url = `http://127.0.0.1:${await freePort()}/token`;
  expect(await refusal(client, { token_url })).toBe("auth.token_url");
  expect(await refusal(keyFile(), { audience: "other" })).toBe("secret");
  const spent = JSON.stringify({ client_secret: client, refresh_token: "planted-spent-token" });
  expect(await refusal(spent)).toBe("secret");
  expect((await tryOut()).message).toContain("Enter a new one");
});

test("a rotating refresh token survives tests, edits, a second connection and a new client secret", async () => {
  await connect(api.secrets.refresh());
  expect(await statuses(many(10))).toEqual([200]);
  expect(await tryOut()).toMatchObject({ ok: true });
  expect(api.grants).toHaveLength(2);

  await portico.ok("PUT", "/admin/secrets/crm", { allow_connections: ["crm", "crm2"] });
  await portico.ok("PUT", "/admin/connections/crm2", { ...api.settings, secret_name: "crm" });
  clock.advance(HOUR);
  expect(await statuses([me(), me({ connection: "crm2" })])).toEqual([200]);

  api.clientSecret = "planted-second-client-secret";
  const secret = JSON.stringify({ client_secret: api.clientSecret });
  await portico.ok("PUT", "/admin/connections/crm", {
    ...api.settings,
    secret_name: "crm",
    secret,
  });
  expect((await me()).status).toBe(200);
  expect(api.grants.map(({ grant_type }) => grant_type)).toEqual(Array(4).fill("refresh_token"));
});

test("it survives a caller who leaves, and a database that fails, while it rotates", async () => {
  await connect(api.secrets.refresh());
  const token = holdToken();
  const leaving = new AbortController();
  const left = me({}, portico, { signal: leaving.signal });
  await token.arrived;
  leaving.abort();
  await expect(left).rejects.toMatchObject({ code: "timeout" });

  // A sequence counts the refusals, since it is not rolled back with them.
  await portico.sql("CREATE SEQUENCE refusals");
  await portico.sql(`ALTER TABLE connection_tokens ADD CONSTRAINT refuses
    CHECK (held_until IS NOT NULL OR nextval('refusals') > 1) NOT VALID`);
  token.release();
  expect((await me()).status).toBe(200);
  expect(await portico.sql("SELECT last_value::int FROM refusals")).toEqual([{ last_value: 2 }]);
  await portico.sql("ALTER TABLE connection_tokens DROP CONSTRAINT refuses");
  await portico.sql("DROP SEQUENCE refusals");
  clock.advance(HOUR);
  expect((await me()).status).toBe(200);
});

test("the lease of a replica that died runs out", async () => {
  await connect(api.secrets.refresh());
  await me();
  clock.advance(HOUR);
  await portico.sql("UPDATE connection_tokens SET held_until = now() + interval '0.2 seconds'");
  expect((await me()).status).toBe(200);
});

test.runIf(onPostgres)("two replicas spend each refresh token once", async () => {
  await connect(api.secrets.refresh());
  const other = await portico.replica();
  for (let round = 1; round <= 3; round++) {
    clock.advance(HOUR);
    expect(await statuses([...many(5), ...many(5, other)])).toEqual([200]);
    expect(api.grants).toHaveLength(round);
  }
  await other.stop();
});

test("it survives a stop in the middle of a rotation, a restore and a new root key", async () => {
  await connect(api.secrets.refresh());
  const token = holdToken();
  const interrupted = me().catch(() => {});
  await token.arrived;
  const stopping = portico.stop();
  setTimeout(token.release, 200);
  await Promise.all([stopping, interrupted]);

  const { env } = portico.options;
  if (onPostgres) {
    const directory = fs.mkdtempSync(path.join(os.tmpdir(), "portico-oauth-"));
    const file = path.join(directory, "backup");
    expect(await runPortico(["backup", file], env as any)).toMatchObject({ code: 0 });
    expect(await runPortico(["restore", file, "--replace"], env as any)).toMatchObject({ code: 0 });
    fs.rmSync(directory, { recursive: true });
    await rotateRootKey(readConfig({ ...env, PORTICO_NEW_SECRET_KEY: "n".repeat(32) }, {}));
    env.PORTICO_SECRET_KEY = "n".repeat(32);
  }
  await portico.start();
  clock.advance(HOUR);
  expect((await me()).status).toBe(200);
  expect(api.grants).toHaveLength(2);
});

afterAll(async () => {
  await portico.services.identity.audit.flush();
  const everything = JSON.stringify([await portico.dump(), portico.logs]);
  expect(everything).not.toMatch(new RegExp(`planted|${Buffer.from("planted").toString("hex")}`));
});
