import { once } from "node:events";
import https from "node:https";
import type { AddressInfo } from "node:net";
import { StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { makeCertificates } from "@/lib/testing/certificates";
import { addUser, browserSession } from "@/lib/testing/identity";
import { bareCaller, GENERATIONS, newClient, postRpc, textOf } from "@/lib/testing/mcp-client";
import { memoryOauthProvider, pkcePair } from "@/lib/testing/oauth";
import { onPostgres, startPortico, TestClock } from "@/lib/testing/portico";
import * as documents from "./fetch-document";
import { asAddressed } from "./routes";

/** The real fetch, which lets through only the loopback mocks that a test lists here. */
const mockAuthorities = new Map<string, string>();
const { fetchDocument } = documents;
vi.spyOn(documents, "fetchDocument").mockImplementation((url) => {
  const mayConnect = (address: string) => ["127.0.0.1", "::1"].includes(address);
  const ca = mockAuthorities.get(url.origin);
  return fetchDocument(url, ca ? { mayConnect, ca } : undefined);
});

const REDIRECT = "http://127.0.0.1:9/callback?app=1";
const HOUR = 3_600_000;

const clock = new TestClock();
const portico = await startPortico({ clock });
/** On a server, each step after consent goes to another replica. */
const other = onPostgres ? await portico.replica() : portico;
const admin = await browserSession(portico);
const member = await addUser(portico, ["caller"], { password: "a long enough password" });
const memberSession = await browserSession(portico, member);

await portico.ok("POST", "/portal/scripts", {
  name: "who",
  source: "def am_i():\n    return run.caller\n",
});
const declaration = { project: "default", function: "who.am_i", description: "Who is calling" };
await portico.ok("PUT", "/admin/settings/mcp", {
  providers: { scripting: true },
  scripting: {
    endpoints: [
      { ...declaration, name: "read", readOnly: true },
      { ...declaration, name: "write" },
    ],
  },
});

async function answerOf(response: Response) {
  return { status: response.status, body: (await response.json()) as any };
}

const register = async (fields = {}) =>
  answerOf(
    await portico.fetch("/oauth/register", {
      method: "POST",
      body: JSON.stringify({ client_name: "An app", redirect_uris: [REDIRECT], ...fields }),
    }),
  );
const post = async (path: string, form: Record<string, string>, headers = {}) =>
  answerOf(await other.fetch(path, { method: "POST", body: new URLSearchParams(form), headers }));
const statusWith = async (token: string) =>
  (await postRpc(portico.url, { method: "ping" }, { authorization: `Bearer ${token}` })).status;

const app = (await register()).body;

function ask(fields: Record<string, string> = {}) {
  const { verifier, challenge } = pkcePair();
  const query = new URLSearchParams({
    client_id: app.client_id,
    redirect_uri: REDIRECT,
    response_type: "code",
    code_challenge: challenge,
    code_challenge_method: "S256",
    resource: `${portico.url}/mcp`,
    state: "a b&c",
    ...fields,
  });
  return { verifier, query };
}

const consent = (query: URLSearchParams, choice = {}, { headers } = admin) =>
  portico.api(
    "POST",
    "/portal/oauth/consent",
    { request: String(query), allow: true, ...choice },
    { headers },
  );

async function getCode(choice = {}, session = admin, fields = {}) {
  const { verifier, query } = ask(fields);
  const back = new URL((await consent(query, choice, session)).body.redirect_to);
  return {
    grant_type: "authorization_code",
    code: back.searchParams.get("code")!,
    code_verifier: verifier,
    client_id: query.get("client_id")!,
    redirect_uri: REDIRECT,
    resource: `${portico.url}/mcp`,
  };
}

const signIn = async (choice = {}, session = admin) =>
  (await post("/oauth/token", await getCode(choice, session))).body;
const refresh = (token: string, client_id = app.client_id) =>
  post("/oauth/token", { grant_type: "refresh_token", refresh_token: token, client_id });

test.each(GENERATIONS)(
  "the official client on %s signs in, calls and refreshes",
  async (generation) => {
    const { provider, kept } = memoryOauthProvider(REDIRECT, "SDK");
    const transport = () =>
      new StreamableHTTPClientTransport(new URL(`${portico.url}/mcp`), { authProvider: provider });
    const first = transport();
    await expect(newClient(generation).connect(first)).rejects.toThrow(UnauthorizedError);

    const page = new URL(
      (await fetch(kept.authorizationUrl, { redirect: "manual" })).headers.get("location")!,
    );
    expect(page.pathname).toBe("/oauth/consent");
    await first.finishAuth(
      new URL((await consent(page.searchParams)).body.redirect_to).searchParams,
    );

    const client = newClient(generation);
    await client.connect(transport());
    expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(["read", "write"]);
    const before = kept.tokens.access_token;
    clock.advance(HOUR);
    const caller = JSON.parse(textOf(await client.callTool({ name: "read" })));
    expect(caller).toMatchObject({ auth_type: "oauth", key_name: "SDK" });
    expect(kept.tokens.access_token).not.toBe(before);
    await client.close();
  },
);

test("the official client signs in with a metadata document, and registers nothing", async () => {
  const { ca, key, cert } = makeCertificates();
  const host = https.createServer({ key, cert }, (_, response) =>
    response.end(
      JSON.stringify({ client_id: address, client_name: "Hosted", redirect_uris: [REDIRECT] }),
    ),
  );
  await once(host.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void host.close());
  const address = `https://localhost:${(host.address() as AddressInfo).port}/client.json`;
  mockAuthorities.set(new URL(address).origin, ca);
  const registered = await portico.sql("SELECT id FROM oauth_clients ORDER BY id");

  const { provider, kept } = memoryOauthProvider(REDIRECT, "Not what the document says");
  const authProvider = { ...provider, clientMetadataUrl: address };
  const transport = () =>
    new StreamableHTTPClientTransport(new URL(`${portico.url}/mcp`), { authProvider });
  const first = transport();
  await expect(newClient("2025").connect(first)).rejects.toThrow(UnauthorizedError);
  expect(kept.authorizationUrl.searchParams.get("client_id")).toBe(address);
  const page = new URL(
    (await fetch(kept.authorizationUrl, { redirect: "manual" })).headers.get("location")!,
  );
  await first.finishAuth(new URL((await consent(page.searchParams)).body.redirect_to).searchParams);

  const client = newClient("2025");
  await client.connect(transport());
  const caller = JSON.parse(textOf(await client.callTool({ name: "read" })));
  await client.close();
  expect(caller).toMatchObject({ auth_type: "oauth", key_name: "Hosted" });
  expect((await refresh(kept.tokens.refresh_token, address)).status).toBe(200);
  expect(await portico.sql("SELECT id FROM oauth_clients ORDER BY id")).toEqual(registered);
});

describe("a grant", () => {
  test("reaches the declared tools on /mcp, and nothing else", async () => {
    const { access_token: key, refresh_token } = await signIn();
    expect(
      await bareCaller(other.url, key).refusal("manage_script", { command: "list" }),
    ).toContain("does not reach");
    expect((await portico.api("GET", "/portal/me", undefined, { key })).status).toBe(401);
    expect(await statusWith(refresh_token)).toBe(401);
    const stored = JSON.stringify(await portico.dump()) + portico.logs.join("");
    expect([stored.includes(key), stored.includes(refresh_token)]).toEqual([false, false]);
  });

  test("can be widened and narrowed, within the person's own reach", async () => {
    const { access_token } = await signIn({ tools: ["manage_script", "write"], read_only: true });
    const agent = bareCaller(portico.url, access_token);
    expect(await agent.toolNames()).toEqual(["manage_script", "write"]);
    expect((await agent.json("manage_script", { command: "list" })).items).toHaveLength(1);
    expect(await agent.refusal("write")).toContain("allowlist");
    for (const tool of ["manage_script", "*"]) {
      expect((await consent(ask().query, { tools: [tool] }, memberSession)).status).toBe(400);
    }
  });

  test("is listed for its person and administrators, and stops at once when revoked", async () => {
    const tokens = await signIn({}, memberSession);
    expect(await statusWith(tokens.access_token)).toBe(200);
    const { items } = await portico.ok("GET", "/portal/oauth/grants", undefined, member);
    expect(items).toMatchObject([
      { client_name: "An app", user_email: member.email, tools: ["@declared"] },
    ]);
    const first = await portico.ok("GET", "/admin/oauth/grants?limit=1");
    expect(first.items).toEqual(items);
    const [admins] = (await portico.ok("GET", `/admin/oauth/grants?cursor=${first.next_cursor}`))
      .items;
    expect(
      (await portico.api("DELETE", `/portal/oauth/grants/${admins.id}`, undefined, member)).status,
    ).toBe(404);

    await other.ok("DELETE", `/portal/oauth/grants/${items[0].id}`, undefined, member);
    expect(await statusWith(tokens.access_token)).toBe(401);
    expect((await refresh(tokens.refresh_token)).body.error).toBe("invalid_grant");
  });

  test("can be given up by its client", async () => {
    const tokens = await signIn();
    await post("/oauth/revoke", {
      token: tokens.refresh_token,
      client_id: (await register()).body.client_id,
    });
    expect(await statusWith(tokens.access_token)).toBe(200);
    await post("/oauth/revoke", { token: tokens.refresh_token, client_id: app.client_id });
    expect(await statusWith(tokens.access_token)).toBe(401);
  });

  test("ends when a spent refresh token or code comes back", async () => {
    const first = await signIn();
    const second = (await refresh(first.refresh_token)).body;
    expect(await statusWith(second.access_token)).toBe(200);
    clock.advance(20_000);
    expect((await refresh(first.refresh_token)).status).toBe(200);
    // The second use did not prolong the grace.
    clock.advance(10_000);
    expect((await refresh(first.refresh_token)).body.error).toBe("invalid_grant");
    expect(await statusWith(second.access_token)).toBe(401);

    const form = await getCode();
    const { access_token } = (await post("/oauth/token", form)).body;
    expect((await post("/oauth/token", form)).body.error).toBe("invalid_grant");
    expect(await statusWith(access_token)).toBe(401);
  });

  test("ends when both tokens that one grace gave out are used", async () => {
    const { refresh_token } = await signIn();
    const [own, stolen] = [await refresh(refresh_token), await refresh(refresh_token)];
    clock.advance(HOUR);
    const { access_token } = (await refresh(stolen.body.refresh_token)).body;
    expect(await statusWith(access_token)).toBe(200);
    clock.advance(60_000);
    expect((await refresh(own.body.refresh_token)).body.error).toBe("invalid_grant");
    expect(await statusWith(access_token)).toBe(401);
  });

  test.each(GENERATIONS)("outlives parallel calls on %s at each expiry", async (generation) => {
    const { provider: authProvider, kept } = memoryOauthProvider(REDIRECT, "An app");
    const issuer = portico.url;
    Object.assign(kept, { client: { ...app, issuer }, tokens: { ...(await signIn()), issuer } });
    const client = newClient(generation);
    const address = new URL(`${portico.url}/mcp`);
    await client.connect(new StreamableHTTPClientTransport(address, { authProvider }));
    onTestFinished(() => client.close());
    for (let hour = 0; hour < 2; hour++) {
      clock.advance(HOUR);
      const calls = [1, 2, 3].map(() => client.callTool({ name: "read" }));
      for (const result of await Promise.all(calls)) expect(textOf(result)).toContain("oauth");
    }
  });

  test.runIf(onPostgres)("that ends in the middle of a refresh is only invalid", async () => {
    const { refresh_token } = await signIn();
    const client = await portico.services.core.db.pool.connect();
    onTestFinished(() => client.release());
    await client.query("BEGIN; LOCK TABLE oauth_grants");
    const answer = refresh(refresh_token);
    const waiting =
      "SELECT FROM pg_locks WHERE NOT granted AND relation = 'oauth_grants'::regclass";
    await expect.poll(() => portico.sql(waiting), { timeout: 20_000 }).not.toEqual([]);
    await client.query("DELETE FROM oauth_grants; COMMIT");
    expect((await answer).body.error).toBe("invalid_grant");
  });

  test("needs a person in a browser", async () => {
    const body = { request: String(ask().query), allow: true };
    expect((await portico.api("POST", "/portal/oauth/consent", body)).status).toBe(403);
    const withoutCsrf = { headers: { cookie: admin.cookie } };
    expect((await portico.api("POST", "/portal/oauth/consent", body, withoutCsrf)).status).toBe(
      403,
    );
    const denied = new URL((await consent(ask().query, { allow: false })).body.redirect_to);
    expect(Object.fromEntries(denied.searchParams)).toEqual({
      app: "1",
      error: "access_denied",
      state: "a b&c",
      iss: portico.url,
    });
  });

  test("stops with its user", async () => {
    const tokens = await signIn({}, memberSession);
    await portico.ok("PATCH", `/admin/users/${member.id}`, { disabled: true });
    expect(await statusWith(tokens.access_token)).toBe(401);
    expect((await refresh(tokens.refresh_token)).status).toBe(400);
    await portico.ok("DELETE", `/admin/users/${member.id}`);
    expect(await portico.sql("SELECT 1 FROM oauth_grants WHERE user_id = $1", [member.id])).toEqual(
      [],
    );
  });
});

describe("an authorization request", () => {
  const authorize = (fields: Record<string, string>) =>
    portico.fetch(`/oauth/authorize?${ask(fields).query}`);

  test.each([
    { client_id: "unknown" },
    { redirect_uri: "https://elsewhere.example/callback" },
    { redirect_uri: `${REDIRECT}&more` },
    { client_id: "https://127.0.0.1:9/client.json" },
  ])("with %o is not sent anywhere", async (fields) => {
    const response = await authorize(fields as Record<string, string>);
    expect([response.status, response.headers.get("location")]).toEqual([400, null]);
  });

  test.each([
    [{ code_challenge: "" }, "invalid_request"],
    [{ code_challenge_method: "plain" }, "invalid_request"],
    [{ response_type: "token" }, "unsupported_response_type"],
    [{ resource: "https://elsewhere.example/mcp" }, "invalid_target"],
  ])("with %o goes back as %s", async (fields, error) => {
    const back = new URL((await authorize(fields)).headers.get("location")!);
    expect(back.searchParams.get("error")).toBe(error);
    expect((await consent(ask(fields).query)).status).toBe(400);
  });

  test("may name another port on loopback", async () => {
    const response = await authorize({ redirect_uri: REDIRECT.replace(":9/", ":10/") });
    expect(response.headers.get("location")).toContain("/oauth/consent?");
  });
});

test.each([
  ["/.well-known/oauth-protected-resource/mcp", "GET", "*"],
  ["/.well-known/oauth-authorization-server", "GET", "*"],
  ["/oauth/register", "POST", "*"],
  ["/oauth/token", "POST", "*"],
  ["/oauth/revoke", "POST", "*"],
  ["/oauth/authorize", "GET", null],
  ["/mcp", "POST", null],
])("%s answers another site's %s with the CORS origin %s", async (path, method, allowed) => {
  const headers = {
    origin: "https://app.example",
    "access-control-request-headers": "authorization",
  };
  const asking = await portico.fetch(path, { method: "OPTIONS", headers });
  expect([asking.ok, asking.headers.get("access-control-allow-headers")]).toEqual(
    allowed ? [true, "authorization"] : [false, null],
  );
  for (const answer of [asking, await portico.fetch(path, { method, headers })]) {
    expect(answer.headers.get("access-control-allow-origin")).toBe(allowed);
    expect(answer.headers.get("access-control-allow-credentials")).toBeNull();
  }
});

test("localhost and 127.0.0.1 are one resource", async () => {
  const resource = `${portico.url.replace("127.0.0.1", "localhost")}/mcp`;
  const form = await getCode({}, admin, { resource });
  const { body } = await post("/oauth/token", { ...form, resource });
  expect(await statusWith(body.access_token)).toBe(200);
  expect((await consent(ask({ resource: "http://localhost:1/mcp" }).query)).status).toBe(400);
});

test.each([
  ["http://localhost:3000", "127.0.0.1:3000", "http://127.0.0.1:3000"],
  ["http://127.0.0.1:3000", "localhost:3000", "http://localhost:3000"],
  ["http://localhost:3000", "127.0.0.1:4000", "http://localhost:3000"],
  ["https://portico.example", "localhost", "https://portico.example"],
])("the server at %s, called as %s, names its resource at %s", (baseUrl, host, named) => {
  expect(asAddressed(baseUrl, { headers: { host } } as any)).toBe(named);
});

describe("a code", () => {
  test.each([
    [{ code_verifier: pkcePair().verifier }, "invalid_grant"],
    [{ code_verifier: "" }, "invalid_grant"],
    [{ redirect_uri: "http://127.0.0.1:9/other" }, "invalid_request"],
    [{ resource: "https://elsewhere.example/mcp" }, "invalid_target"],
    [{ client_id: "https://elsewhere.example/client.json" }, "invalid_grant"],
    [{ client_id: "unknown" }, "invalid_client"],
    [{ grant_type: "client_credentials" }, "invalid_client"],
  ])("sent with %o is refused as %s", async (fields, error) => {
    expect((await post("/oauth/token", { ...(await getCode()), ...fields })).body.error).toBe(
      error,
    );
  });

  test("expires", async () => {
    const form = await getCode();
    clock.advance(5 * 60_000);
    expect((await post("/oauth/token", form)).body.error).toBe("invalid_grant");
  });

  test("of a client with a secret needs that secret", async () => {
    const { client_id, client_secret } = (
      await register({ token_endpoint_auth_method: "client_secret_basic" })
    ).body;
    const form = await getCode({}, admin, { client_id });
    expect((await post("/oauth/token", form)).status).toBe(401);
    const authorization = `Basic ${btoa(`${client_id}:${client_secret}`)}`;
    expect((await post("/oauth/token", form, { authorization })).status).toBe(200);
  });
});

describe("registration", () => {
  test.each([
    "javascript:alert(1)",
    "http://elsewhere.example/",
    "https://a.example/#x",
    "nonsense",
  ])("refuses the redirect %s", async (uri) => {
    expect((await register({ redirect_uris: [uri] })).body.error).toBe("invalid_redirect_uri");
  });

  test("takes null for a field left out", async () => {
    const { body } = await register({ client_name: null, token_endpoint_auth_method: null });
    expect(body).toMatchObject({ client_name: "Unnamed app", token_endpoint_auth_method: "none" });
  });

  test("is bounded in size, count and rate, and keeps the clients in use", async () => {
    expect((await register({ padding: "x".repeat(20_000) })).status).toBe(413);
    await portico.sql(`
      INSERT INTO oauth_clients (id, name, redirect_uris, created_at)
      SELECT n, 'old', '{}', now() - interval '1 day' FROM generate_series(1, 1000) n`);
    expect((await register()).status).toBe(201);
    expect(await portico.sql("SELECT 1 FROM oauth_clients WHERE used_at IS NULL")).toHaveLength(
      1000,
    );
    const flood = await Promise.all(Array.from({ length: 150 }, () => register()));
    expect(flood.map(({ status }) => status)).toContain(429);

    await portico.services.core.sweeper.sweep(new Date(clock.now() + 31 * 24 * HOUR));
    expect(await portico.sql("SELECT 1 FROM oauth_clients WHERE used_at IS NULL")).toEqual([]);
    expect(
      await portico.sql("SELECT 1 FROM oauth_clients WHERE id = $1", [app.client_id]),
    ).toHaveLength(1);
    expect(await portico.sql("SELECT 1 FROM oauth_tokens")).toEqual([]);
  });
});
