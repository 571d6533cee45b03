import { once } from "node:events";
import net from "node:net";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { DAY_MS } from "@/lib/kernel/base/time";
import { addUser } from "@/lib/testing/identity";
import { createScript } from "@/lib/testing/scripts";
import { startPortico, TestClock, type TestPortico } from "@/lib/testing/portico";
import type { AuditEvent } from "./audit-event";
import { auditTable } from "./audit-table";
import { AuditWriter } from "./audit-writer";

const clock = new TestClock();
let portico: TestPortico;

beforeAll(async () => {
  portico = await startPortico({ clock, env: { PORTICO_AUDIT_MAX_MB: "4" } });
});

function event(sessionId: string, fields: Partial<AuditEvent> = {}): AuditEvent {
  const call = { toolName: "sql_query", principal: "script:orders", success: true };
  return { source: "script", eventKind: "tool_call", sessionId, ...call, ...fields };
}

function record(sessionId: string, fields: Partial<AuditEvent> = {}, times = 1) {
  for (let n = 0; n < times; n++) portico.services.identity.audit.record(event(sessionId, fields));
}

const search = async (query: string) => (await portico.ok("GET", `/admin/audit?${query}`)).items;

test("a change over REST is recorded under its request's id, refused or not", async () => {
  const body = { email: "ada@example.com", password: "a secret of hers", roles: [] };
  for (const success of [true, false]) {
    const { headers } = await portico.api("POST", "/admin/users", body);
    const rows = await search(`session_id=${headers.get("x-request-id")}`);
    const principal = "user:admin@example.com";
    expect(rows).toMatchObject([{ tool_name: "POST /admin/users", principal, success }]);
    expect(rows[0].parameters).toMatchObject({ email: body.email, roles: [] });
    expect(JSON.stringify(rows)).not.toContain(body.password);
    expect(await portico.ok("GET", `/admin/audit/events/${rows[0].id}`)).toEqual(rows[0]);
  }
});

test("a write's row is stored before the write, and then takes its outcome", async () => {
  const { success, ...intent } = event("write");
  const finish = await portico.services.identity.audit.recordBefore(intent);
  const stored = await portico.sql("SELECT success FROM audit_events WHERE session_id = 'write'");
  expect(stored).toEqual([{ success: null }]);
  finish({ success, durationMs: 4 });
  expect(await search("session_id=write")).toMatchObject([{ success: true, duration_ms: 4 }]);
});

test("text that PostgreSQL refuses, or cannot index, does not cost a batch", async () => {
  const bad = "nul \0 half \ud83d separators \x1e\x1f";
  const noise = Array.from({ length: 900 }, () => Math.random()).join();
  record("odd", { toolName: bad, principal: noise, error: bad, parameters: { [bad]: bad } });
  record("odd", { toolName: "", parameters: { text: "😀".repeat(50_000) } });
  const [long, odd] = await search("session_id=odd");
  const cleaned = "nul \ufffd half \ufffd separators \ufffd\ufffd";
  expect(odd).toMatchObject({ tool_name: cleaned, error: cleaned, parameters: { [bad]: bad } });
  expect(long).toMatchObject({ tool_name: "", user_id: null, error: null, duration_ms: null });
  expect(long.parameters.truncated).toHaveLength(16_384);
  expect((await portico.api("GET", "/admin/audit?principal=%00")).status).toBe(400);
});

test("rows that are stored as a group keep their own fields", async () => {
  const parameters = Object.freeze({ text: '{"a",b}' });
  const differences: Partial<AuditEvent>[] = [
    { sessionId: "", durationMs: 1.25 },
    { sessionId: '{"NULL", \\}' },
    { sessionId: "NULL", durationMs: 0 },
    { source: "cli" },
    { eventKind: "api_call" },
    { principal: "user:ada" },
    { userId: "ada" },
    { success: false },
    { error: "no" },
    { sessionId: "", parameters: {} },
  ];
  const events = differences
    .flatMap((fields) => [fields, {}])
    .map((fields) => event("usual", { toolName: "grouped", parameters, ...fields }));
  for (const each of events) portico.services.identity.audit.record(each);
  expect((await search("tool_name=grouped")).reverse()).toMatchObject(
    events.map((each) => ({
      source: each.source,
      event_kind: each.eventKind,
      principal: each.principal,
      session_id: each.sessionId,
      user_id: each.userId ?? null,
      success: each.success,
      error: each.error ?? null,
      duration_ms: each.durationMs ?? null,
      parameters: each.parameters,
    })),
  );
});

test("a batch whose acknowledgement was lost is not stored twice", async () => {
  const { db, log } = portico.services.core;
  const store = auditTable(db);
  let attempts = 0;
  const losesFirstAnswer: typeof store = async (...batch) => {
    await store(...batch);
    if (++attempts === 1) throw new Error("connection reset");
  };
  const writer = new AuditWriter(losesFirstAnswer, clock, log);
  writer.record(event("retried"));
  await expect(writer.flush()).rejects.toThrow(/cannot be written/);
  await writer.flush();
  expect(await search("session_id=retried")).toHaveLength(1);
});

test("stopping stores what is queued", async () => {
  record("last", {}, 3);
  await portico.restart();
  expect(await search("session_id=last")).toHaveLength(3);
});

test("filters combine, and pages neither skip nor repeat rows of one millisecond", async () => {
  for (let n = 0; n < 25; n++) record("paged", { source: "mcp", parameters: { n } });
  record("paged", { source: "mcp", success: false, principal: "user:ada", toolName: "kv_get" });
  const seen = [];
  for (let cursor = ""; cursor !== "&cursor=null";) {
    const page = await portico.ok("GET", `/admin/audit?source=mcp&success=true&limit=7${cursor}`);
    seen.push(...page.items.map((row: any) => row.parameters.n));
    cursor = `&cursor=${page.next_cursor}`;
  }
  expect(seen).toEqual([...Array(25).keys()].reverse());
  const [row] = await search("principal=user:ada&tool_name=kv_get&event_kind=tool_call");
  const day = row.occurred_at.slice(0, 10);
  expect(await search(`tool_name=kv_get&from=${day}&to=${day}`)).toEqual([row]);
  expect(await search("tool_name=kv_get&to=2001-01-01T00:00:00%2B02:00")).toEqual([]);
  expect(await search("tool_name=kv_get&from=2999-01-01")).toEqual([]);
});

test("a caller's rows are found by address and by key, and a request's row has its path", async () => {
  const { id, name } = await createScript(portico, 'def handle(req):\n    return {"json": 1}');
  const binding = { endpoint: name, auth_mode: "signed_in", path: "/{id}" };
  await portico.ok("PUT", `/portal/scripts/${id}/endpoint`, binding);
  const { email } = await addUser(portico, ["author"]);
  const newKey = () => portico.ok("POST", "/admin/api-keys", { name: 'a "b"', user_email: email });
  const [first, second] = [await newKey(), await newKey()];
  const get = async (path: string, { key }: any) =>
    (await portico.fetch(`/endpoints/${name}/${path}`, { headers: { "x-api-key": key } })).text();
  await get("1?token=private", first);
  await get("2", second);
  // Neither an object that names another key, nor a row that is cut, hides who sent it.
  for (const roles of [{ key_id: second.id, key_name: "x" }, ["x".repeat(20_000)]]) {
    await portico.api("POST", "/admin/users", { roles }, { key: first.key });
  }
  await portico.ok("PUT", `/portal/scripts/${id}/endpoint`, {
    ...binding,
    capture_failures: false,
  });
  await get("private", second);

  const ofFirst = { caller: email, key_id: first.id };
  expect(await search(`key_id=${first.id}`)).toMatchObject([
    { ...ofFirst, tool_name: "POST /admin/users" },
    { ...ofFirst, tool_name: "POST /admin/users" },
    { ...ofFirst, parameters: { path: `/endpoints/${name}/1` } },
  ]);
  const all = await search(`caller=%20${email.toUpperCase()}%20`);
  expect(all).toHaveLength(5);
  expect(JSON.stringify(all)).not.toContain("private");
  expect(await search(`key_id=${second.id}&source=endpoint`)).toHaveLength(2);
  expect(await search(`key_id=${first.id}&success=false`)).toHaveLength(2);
  expect(await search(`key_id=${second.id}&session_id=${all[0].session_id}`)).toEqual([all[0]]);
  const { text } = await portico.api("GET", `/admin/audit?format=csv&key_id=${second.id}`);
  expect(text).toContain(`,${email},${second.id}\r\n`);
});

test("a burst of requests shares an index entry, and is paged row by row", async () => {
  const { db, log } = portico.services.core;
  let now = clock.now();
  const writer = new AuditWriter(auditTable(db), { now: () => now }, log);
  const expected: string[] = [];
  for (const [n, key] of [..."aaaaaaaaabaa.aaaaabba"].entries()) {
    if (key === ".") now++;
    const parameters = { caller: { email: `${key}@burst`, key_id: `burst-${key}` } };
    writer.record(event(`${n}`, { source: "endpoint", toolName: "burst", parameters }));
    if (key === "a") expected.unshift(`${n}`);
  }
  await writer.stop();
  const indexed = "SELECT FROM audit_events WHERE tool_name = 'burst' AND alike_before >= 0";
  expect(await portico.sql(indexed)).toHaveLength(7);
  for (const filter of ["key_id=burst-a&limit=1", "key_id=burst-a&limit=4", "caller=a@burst"]) {
    const seen = [];
    for (let cursor = ""; cursor !== "&cursor=null";) {
      const page = await portico.ok("GET", `/admin/audit?${filter}${cursor}`);
      seen.push(...page.items.map((row: any) => row.session_id));
      cursor = `&cursor=${page.next_cursor}`;
    }
    expect(seen).toEqual(expected);
  }
  expect(await search("key_id=burst-a&session_id=3")).toHaveLength(1);
});

test("an action is found as it is shown, `to` includes its minute, and spaces are ignored", async () => {
  const [{ id }, other] = [await createScript(portico, ""), await createScript(portico, "")];
  for (const each of [id, other.id]) await portico.ok("PATCH", `/portal/scripts/${each}`, {});
  const find = (action: string) => search(`tool_name=${encodeURIComponent(action)}`);
  const rows = await find(` PATCH  /portal/scripts/${id}\t`);
  expect(rows).toMatchObject([{ parameters: { id } }]);
  expect(await find("PATCH /portal/scripts/{id}")).toHaveLength(2);
  expect(await find("PATCH /no/such/100%")).toEqual([]);

  const { db, log } = portico.services.core;
  const minuteMs = Math.floor(clock.now() / 60_000) * 60_000;
  for (const offset of [59_999, 60_000]) {
    const writer = new AuditWriter(auditTable(db), { now: () => minuteMs + offset }, log);
    writer.record(event("minute", { durationMs: offset }));
    await writer.stop();
  }
  const minute = `${new Date(minuteMs).toISOString().slice(0, 16)}Z`;
  expect(await search(`session_id=minute+&principal=+&from=${minute}&to=+${minute}`)).toMatchObject(
    [{ duration_ms: 59_999 }],
  );
});

test("a row names what changed and for whom, and holds no secret", async () => {
  async function rowOf(method: string, path: string, body?: object) {
    const { headers, status } = await portico.api(method, path, body);
    expect(status).toBeLessThan(300);
    const [row] = await search(`session_id=${headers.get("x-request-id")}`);
    expect(JSON.stringify(row)).not.toContain("hush-hush");
    return row;
  }
  const email = "grace@example.com";
  const user = await portico.ok("POST", "/admin/users", { email, roles: [] });
  const key = await portico.ok("POST", "/admin/api-keys", { name: "Acme", user_email: email });
  const patch = { password: "hush-hush now", roles: ["author"], disabled: false };
  const patched = (await rowOf("PATCH", `/admin/users/${user.id}`, patch)).parameters;
  expect(patched).toMatchObject({ email, password_set: true });
  expect(patched.changes).toEqual({ roles: { from: [], to: ["author"] } });
  const revoked = await rowOf("DELETE", `/admin/api-keys/${key.id}`);
  expect(revoked.parameters).toMatchObject({ name: "Acme", user_email: email });
  expect(revoked.key_id).not.toBe(key.id);
  expect((await rowOf("DELETE", `/admin/users/${user.id}`)).parameters).toMatchObject({ email });

  const hangsUp = net.createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
  onTestFinished(() => void hangsUp.close());
  await once(hangsUp, "listening");
  const { port } = hangsUp.address() as net.AddressInfo;
  const db = { kind: "postgres", host: "localhost", port, database: "d", username: "u" };
  await rowOf("PUT", "/admin/connections/db", { ...db, secret: "hush-hush" });
  const moved = await rowOf("PUT", "/admin/connections/db", {
    ...db,
    host: "127.0.0.1",
    secret: "hush-hush 2",
  });
  expect(moved.parameters.secret_set).toBe(true);
  expect(moved.parameters.changes).toEqual({ host: { from: "localhost", to: "127.0.0.1" } });
  const tested = await rowOf("POST", "/admin/connections/db/test");
  expect(tested).toMatchObject({ success: false, error: expect.any(String) });
  expect((await rowOf("POST", "/admin/connections/local/test")).success).toBe(true);

  const api = { kind: "http", base_url: `http://127.0.0.1:${port}` };
  await rowOf("PUT", "/admin/connections/api", api);
  const headed = await rowOf("PUT", "/admin/connections/api", {
    ...api,
    base_url: `${api.base_url}/hush-hush`,
    headers: { a: "hush-hush" },
  });
  expect(headed.parameters.changes).toEqual({ headers: {}, base_url: {} });

  const { id, name } = await createScript(portico, "def handle(req):\n    pass");
  const script = `/portal/scripts/${id}`;
  const binding = { endpoint: name, auth_mode: "signed_in" };
  await rowOf("PUT", `${script}/endpoint`, binding);
  const slower = await rowOf("PUT", `${script}/endpoint`, { ...binding, timeout_seconds: 2 });
  expect(Object.keys(slower.parameters.changes)).toEqual(["timeout_seconds"]);
  expect((await rowOf("PATCH", script, { status: "disabled" })).parameters).toMatchObject({
    script: name,
    changes: { status: { from: "active", to: "disabled" } },
  });
});

test("the export has every matching row, and no formula", async () => {
  record("exported", { toolName: "=HYPERLINK(1)" }, 2000);
  const { text, headers } = await portico.api("GET", "/admin/audit?format=csv&session_id=exported");
  const lines = text.trimEnd().split("\r\n");
  expect(headers.get("content-type")).toContain("text/csv");
  expect(new Set(lines).size).toBe(2001);
  expect(lines[0]).toMatch(/^id,occurred_at,source,/);
  expect(lines[1]).toContain(",tool_call,'=HYPERLINK(1),");
});

test.each([
  ["", "text/csv", "text/csv"],
  ["", "text/csv; charset=utf-8, */*;q=0.1", "text/csv"],
  ["", "application/json, text/csv", "application/json"],
  ["", "*/*", "application/json"],
  ["?format=json", "text/csv", "application/json"],
])("the search %j with Accept: %s is answered as %s", async (query, accept, type) => {
  const headers = { accept, "x-api-key": portico.adminKey };
  const response = await portico.fetch(`/api/v1/admin/audit${query}`, { headers });
  expect([response.status, response.headers.get("content-type")]).toEqual([
    200,
    `${type}; charset=utf-8`,
  ]);
  await response.text();
});

test("OpenAPI describes both the page and the file", async () => {
  const { paths } = await portico.ok("GET", "/openapi.json");
  expect(paths["/api/v1/admin/audit"].get.responses[200].content).toMatchObject({
    "application/json": { schema: { required: ["items", "next_cursor"] } },
    "*/*": {},
  });
});

test("whole days are dropped, by age and then by size", async () => {
  const { core, identity } = portico.services;
  async function recordDaysAgo(days: number, times = 1) {
    clock.set(Date.now() - days * DAY_MS);
    record(`${days} days`, { toolName: "old", parameters: { text: "x".repeat(1000) } }, times);
    clock.set(Date.now());
    await identity.audit.flush();
  }
  async function daysKept() {
    await core.sweeper.sweep();
    const sql = "SELECT DISTINCT session_id FROM audit_events WHERE tool_name = 'old' ORDER BY 1";
    return (await portico.sql(sql)).map((row) => parseInt(row.session_id));
  }
  for (const days of [91, 90, 1, 0]) await recordDaysAgo(days);
  expect(await daysKept()).toEqual([0, 1, 90]);
  await recordDaysAgo(2, 4000);
  expect(await daysKept()).toEqual([0, 1]);
});
