import { beforeAll, expect, test } from "vitest";
import { DAY_MS } from "@/lib/kernel/base/time";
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
