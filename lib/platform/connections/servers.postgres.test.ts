import { once } from "node:events";
import http from "node:http";
import net, { type AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { afterFile } from "@/lib/testing/cleanups";
import { PASSWORD, startTrials } from "@/lib/testing/connection-trials";
import { postgresUrl } from "@/lib/testing/portico";
import { startMailbox } from "@/lib/testing/smtp";

const { portico, tryOut, sqlOn } = await startTrials();

const api = http.createServer(({ url, headers }, res) => {
  const redirects = { "/v1/app": "/v1/login", "/v1/list": "/v1/list/" };
  const location = redirects[url!];
  if (location) return void res.writeHead(302, { location }).end();
  const signedIn = headers.authorization === `Bearer ${PASSWORD}` ? 200 : 401;
  const statuses = { "/v1/me": signedIn, "/v1/list/": signedIn, "/v1/login": 200, "/v1/down": 503 };
  res.writeHead(statuses[url!] ?? 404).end();
});
await once(api.listen(0, "127.0.0.1"), "listening");
afterFile(() => api.close().closeAllConnections());
const { port } = api.address() as AddressInfo;
const apiSettings = { kind: "http", base_url: `http://127.0.0.1:${port}/v1`, test_path: "/me" };

test("a connection that was read can be changed and sent back", async () => {
  const path = "/admin/connections/edited";
  const read = await portico.ok("PUT", path, { kind: "http", base_url: "http://127.0.0.1/v1" });
  const changed = await portico.ok("PUT", path, { ...read, pool_size: 3 });
  expect(changed).toEqual({ ...read, pool_size: 3, updated_at: expect.any(String) });
});

test("a connection cannot be pointed at Portico's own database", async () => {
  const at = (address: string) => {
    const url = new URL(address);
    const where = { host: "localhost", port: Number(url.port), database: url.pathname.slice(1) };
    const settings = { kind: "postgres", ...where, username: url.username, tls: { mode: "off" } };
    return { settings, password: url.password || PASSWORD };
  };
  const own = at(portico.options.env.DATABASE_URL!);
  expect((await tryOut(own.settings, own.password)).message).toMatch("Portico's own database");
  await expect(sqlOn("trial").query("SELECT * FROM users")).rejects.toMatchObject({
    code: "forbidden",
  });

  const elsewhere = { ...own.settings, database: "postgres" };
  expect((await tryOut(elsewhere, own.password)).message).toMatch("This role could reach");
  const superuser = at(postgresUrl!);
  expect((await tryOut(superuser.settings, superuser.password)).message).toMatch(
    "This role could reach",
  );
  const ordinary = at(portico.options.env.PORTICO_LOCAL_DATABASE_URL!);
  expect(await tryOut(ordinary.settings, ordinary.password)).toMatchObject({ ok: true });
});

test("a password is entered and changed with its connection, and harms no other secret", async () => {
  const path = "/admin/connections/billing";
  const isGood = async () => (await portico.ok("POST", `${path}/test`)).ok;
  const other = await portico.ok("PUT", "/admin/secrets/billing", {
    value: "x",
    allow_connections: ["webhook"],
  });
  const first = await portico.ok("PUT", path, { ...apiSettings, secret: "wrong-password-91c2" });
  expect([first.secret_name, first.secret, await isGood()]).toEqual([
    "billing-2",
    undefined,
    false,
  ]);

  const lists = { allow_connections: ["billing"], allow_personas: ["admin"] };
  await portico.ok("PUT", "/admin/secrets/billing-2", lists);
  const second = await portico.ok("PUT", path, { ...apiSettings, secret: `${PASSWORD}\n` });
  expect([second.secret_name, await isGood()]).toEqual(["billing-2", true]);
  expect(await portico.ok("GET", "/admin/secrets/billing-2")).toMatchObject(lists);

  const stale = { headers: { "if-match": '"old"' } };
  expect((await portico.api("PUT", path, { ...second, secret: "y" }, stale)).status).toBe(412);
  const foreign = { ...second, secret_name: "billing", secret: "y" };
  expect((await portico.api("PUT", path, foreign)).status).toBe(400);
  await portico.ok("PUT", path, { ...second, pool_size: 2 });
  expect(await isGood()).toBe(true);
  expect(await portico.ok("GET", "/admin/secrets/billing")).toEqual(other);
});

test.each([
  ["/me", { ok: true }],
  ["/list", { ok: true }],
  ["/login", { ok: true, partly: true }],
  ["", { ok: false, field: "test_path" }],
  ["../other", { ok: false, field: "test_path" }],
  ["/app", { ok: false, field: "base_url" }],
  ["/down", { ok: false, field: "base_url" }],
])("the test of the HTTP path %j gives %j", async (test_path, expected) => {
  const { message: _, duration_ms: __, ...outcome } = await tryOut({ ...apiSettings, test_path });
  expect(outcome).toEqual(expected);
});

test("a secret that no persona may use fails the test", async () => {
  await tryOut(apiSettings);
  for (const persona of ["nobody", "author"]) {
    const lists = { allow_connections: ["trial"], allow_personas: [persona] };
    await portico.ok("PUT", "/admin/secrets/trial", lists);
    const outcome = await portico.ok("POST", "/admin/connections/trial/test");
    expect(outcome).toMatchObject({ ok: false, field: "secret_name" });
    expect((await portico.ok("GET", "/admin/connections/trial")).problems).toEqual([
      outcome.message,
    ]);
  }
});

test("a mail server whose sign-in was left out is not shown as proved", async () => {
  const mailbox = await startMailbox({ password: PASSWORD });
  onTestFinished(mailbox.stop);
  await portico.ok("PUT", "/admin/connections/anonymous", mailbox.connection);
  expect(await portico.ok("POST", "/admin/connections/anonymous/test")).toMatchObject({
    partly: true,
    message: expect.stringContaining("set the user name"),
  });
  const { ok, partly } = await tryOut({ ...mailbox.connection, username: "shop" });
  expect([ok, partly]).toEqual([true, undefined]);
});

test("a server that speaks something else is told from a wrong credential, in plain words", async () => {
  const mailbox = await startMailbox();
  onTestFinished(mailbox.stop);
  const own = new URL(portico.options.env.PORTICO_LOCAL_DATABASE_URL!);
  const postgres = { kind: "postgres", host: "127.0.0.1", database: "a", username: "a" };
  const smtp = { ...mailbox.connection, username: "shop", tls: {} };
  // MySQL greets first, with its greeting's length. That of 8.4 reads as a PostgreSQL message.
  const mysql = net.createServer((socket) => {
    socket.on("error", () => {}).resume();
    socket.end(Buffer.from("I\0\0\0\n8.4.2\0", "latin1"));
  });
  await once(mysql.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void mysql.close());
  const cases: [object, string, string?][] = [
    [{ ...postgres, port: (mysql.address() as AddressInfo).port, tls: { mode: "off" } }, "port"],
    [{ ...apiSettings, base_url: `https://127.0.0.1:${port}` }, "base_url"],
    [{ ...apiSettings, base_url: `http://127.0.0.1:${smtp.port}` }, "base_url"],
    [apiSettings, "secret", "wrong-password-91c2"],
    [apiSettings, "secret", "two\nlines"],
    [{ ...postgres, port }, "port"],
    [{ ...postgres, host: own.hostname, port: Number(own.port) }, "tls.mode"],
    [smtp, "tls.mode"],
    [{ ...smtp, implicit_tls: true }, "implicit_tls"],
    [mailbox.connection, "username"],
  ];
  for (const [settings, field, password] of cases) {
    const outcome = await tryOut(settings, password);
    expect([settings, outcome]).toMatchObject([settings, { ok: false, field }]);
    expect(outcome.message).not.toMatch(/SSL|SASL|error:|E[A-Z]{5}/);
  }
});
