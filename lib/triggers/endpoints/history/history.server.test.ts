import { createHash } from "node:crypto";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { DAY_MS, MINUTE_MS } from "@/lib/kernel/base/time";
import { handler, publish } from "@/lib/testing/endpoints";
import { addKey, addUser } from "@/lib/testing/identity";
import { publishOrdersApi, ORDERS_SOURCE } from "@/lib/testing/orders-api";
import { startPortico, TestClock, type TestPortico } from "@/lib/testing/portico";
import { createScript, saveScript } from "@/lib/testing/scripts";

const clock = new TestClock();
let portico: TestPortico;

beforeAll(async () => {
  portico = await startPortico({ clock });
});

const post = (json: unknown, init = {}) => ({
  method: "POST",
  headers: { "content-type": "application/json" },
  body: JSON.stringify(json),
  ...init,
});

function withHistory(endpoint: Awaited<ReturnType<typeof publish>>) {
  const { api } = endpoint;
  return {
    ...endpoint,
    list: (query = "", as?: any) => portico.ok("GET", `${api}/requests?${query}`, undefined, as),
    read: (id: string, as?: any) => portico.ok("GET", `${api}/requests/${id}`, undefined, as),
    compare: (source: string, more = {}) =>
      portico.ok("POST", `${api}/compare`, { source, ...more }),
  };
}

const keeping = async (source: string, fields = {}) =>
  withHistory(
    await publish(portico, source, { history_days: 7, methods: ["GET", "POST"], ...fields }),
  );

const idOf = (response: Response) => response.headers.get("x-request-id")!;
const batches = () => portico.services.core.db.prisma.requestBatch;
const sweep = () => portico.services.core.sweeper.sweep();

describe("an API with routes", () => {
  let orders: ReturnType<typeof withHistory>;
  let partner: { id: string; key: string };
  const created: Record<string, string> = {};

  beforeAll(async () => {
    orders = withHistory(await publishOrdersApi(portico, { history_days: 7 }));
    partner = await addKey(portico, { name: "Partner" });
    for (const unit_price of [1.005, 1.015, 2.5, 0.125]) {
      const sent = post({ customer: `Café ${unit_price}`, unit_price }, { key: partner.key });
      created[unit_price] = idOf(await orders.call("", sent));
    }
    await orders.call("/1");
    await orders.call("/99");
    await orders.call("", post({ customer: "Misfit" }));
  });

  test("is searched by caller, route, status, time and text", async () => {
    const count = async (query: string) => (await orders.list(query)).items.length;
    expect(await orders.list()).toMatchObject({ sampled: false, skipped: 0, history_days: 7 });
    expect(await count("")).toBe(7);
    expect(await count("caller=+partner+")).toBe(4);
    expect(await count(`key_id=${partner.id}`)).toBe(4);
    expect(await count(`route=${encodeURIComponent("GET /{id}")}`)).toBe(2);
    expect(await count("status=4xx")).toBe(2);
    expect(await count("status=404&caller=Partner")).toBe(0);
    expect(await count(`q=${encodeURIComponent("CAFÉ 2.5")}`)).toBe(1);
    expect(await count("q=no+such+order")).toBe(1);
    expect(await count(`q=${created[2.5]}`)).toBe(1);
    const later = new Date(clock.now() + MINUTE_MS).toISOString();
    expect([await count(`from=${later}`), await count(`to=${later}`)]).toEqual([0, 7]);
  });

  test("pages hold each request once", async () => {
    const paged = [];
    for (let cursor = ""; cursor !== null;) {
      const page = await orders.list(`limit=2&cursor=${cursor}`);
      paged.push(...page.items);
      cursor = page.next_cursor;
    }
    expect(paged).toEqual((await orders.list()).items);
  });

  test("a request is kept with its answer and calls, and so is one that a schema refused", async () => {
    const kept = await orders.read(created[2.5]!);
    expect(kept).toMatchObject({ route: "POST /", status: 201, caller: { key_name: "Partner" } });
    expect(kept.response.body).toContain('"total":2.50');
    expect(kept.calls).toMatchObject([{ tool: "sql_execute", result: { row_count: 1 } }]);
    const [misfit] = (await orders.list("status=400")).items;
    const refused = await orders.read(misfit.request_id);
    expect(refused.request.body).toBe('{"customer":"Misfit"}');
    expect(refused.response.body).toContain("unit_price");
  });

  test("another rounding rule changes exactly the requests that it should, and writes nothing", async () => {
    expect(await orders.compare(ORDERS_SOURCE)).toMatchObject({ same: 6, different: 0, items: [] });
    const result = await orders.compare(ORDERS_SOURCE.replace("ROUND_HALF_UP", "ROUND_HALF_EVEN"));
    expect(result).toMatchObject({ same: 4, different: 2, unanswered: 0 });
    expect(result.items.map((item: any) => item.request_id)).toEqual([
      created[0.125],
      created[1.005],
    ]);
    expect(result.items[0].differences).toEqual([
      { kind: "body", path: "total", before: 0.13, after: 0.12 },
      { kind: "writes", path: "sql_execute.params.total", before: 0.13, after: 0.12 },
    ]);
    expect(result.groups).toEqual([
      { kind: "body", path: "total", count: 2 },
      { kind: "writes", path: "sql_execute.params.total", count: 2 },
    ]);
    const stored = await orders.compare(ORDERS_SOURCE, { limit: 3 });
    expect(stored.same).toBe(3);
    const count =
      'def main():\n    return platform.query("SELECT id FROM partner_orders", connection="local")["row_count"]';
    expect((await portico.ok("POST", `${orders.api}/dry-run`, { source: count })).result).toBe(4);
  });

  test("a changed query is unanswered, and a source that does not compile is refused", async () => {
    const result = await orders.compare(
      ORDERS_SOURCE.replace('WHERE id = :id"', 'WHERE :id = id"'),
    );
    expect(result).toMatchObject({ same: 4, different: 0, unanswered: 2 });
    expect(result.items[0].reason).toContain("sql_query");
    await expect(orders.compare("def (")).rejects.toThrow("The source is refused");
  });

  test("a request becomes a test that expects its answer", async () => {
    const made = await portico.ok("POST", `${orders.api}/requests/${created[1.005]}/test`, {});
    const passes = async (source: string) =>
      (await portico.ok("POST", `${orders.api}/test`, { source })).tests.find(
        ({ name }: any) => name === made.name,
      ).passed;
    expect(await passes(made.source)).toBe(true);
    expect(await passes(made.source.replace('"status": 201', '"status": 200'))).toBe(false);
    expect(await passes(made.source.replace('"status": "open"}\n', '"status": "new"}\n'))).toBe(
      false,
    );
  });
});

test("nothing is kept by default, nor where capture_failures is off", async () => {
  const plain = withHistory(await publish(portico, handler('return {"json": 1}')));
  await plain.call();
  expect(await plain.list()).toMatchObject({ items: [], history_days: 0 });
  expect(await batches().count({ where: { scriptId: plain.id } })).toBe(0);
  await expect(plain.rebind({ history_days: 31 })).rejects.toThrow("history_days");
  await expect(plain.rebind({ history_days: 1, capture_failures: false })).rejects.toThrow(
    "capture_failures",
  );
});

test("credentials are left out, the rest is sealed, and the same source still compares as the same", async () => {
  const source = `import hashlib, secrets, time
def handle(req):
    password = req["json"]["password"]
    print("checking", password)
    token = secrets.token_hex(16)
    platform.kv.set("user", hashlib.sha256(("salt" + password).encode()).hexdigest())
    return {"json": {"access_token": token, "at": time.time(), "name": req["json"]["name"]}}
`;
  const login = await keeping(source, { language: "python" });
  const response = await login.call(
    "?api_key=k-93hd72hs",
    post({ name: "Zebedee", password: "hunter2-x9" }),
  );
  const { access_token } = await response.json();
  const kept = JSON.stringify(await login.read(idOf(response)));
  expect(kept).toContain("Zebedee");
  for (const secret of ["hunter2-x9", "k-93hd72hs", access_token, portico.adminKey]) {
    expect(kept).not.toContain(secret);
  }
  const { sealed, ...plain } = await batches().findFirstOrThrow({ where: { scriptId: login.id } });
  expect(Buffer.from(sealed).toString() + Object.values(plain).join()).not.toContain("Zebedee");
  expect(await login.compare(source)).toMatchObject({ same: 1, items: [] });
  const changed = await login.compare(source.replace('["name"]}', '["name"].upper()}'));
  expect(changed.groups).toEqual([{ kind: "body", path: "name", count: 1 }]);
});

test("statuses, headers, and added, dropped and reordered writes are differences", async () => {
  const [a, b, end] = [
    'platform.kv.set("a", 1)',
    'platform.kv.increment("b")',
    'return {"json": 1}',
  ];
  const script = await keeping(handler(a, b, end), { timeout_seconds: 5 });
  await script.call();
  const differences = async (...lines: string[]) =>
    (await script.compare(handler(...lines))).items[0].differences;
  expect(await differences(a, end)).toEqual([
    { kind: "writes", path: "kv_increment", before: expect.objectContaining({ key: "b" }) },
  ]);
  expect(await differences(a, 'platform.kv.delete("c")', b, end)).toEqual([
    { kind: "writes", path: "kv_delete", after: { key: "c" } },
  ]);
  expect(await differences(b, a, end)).toMatchObject([{ kind: "writes", path: "order" }]);
  expect(
    await differences(a, b, 'return {"status": 202, "json": 1, "headers": {"X-A": "b"}}'),
  ).toEqual([
    { kind: "status", path: "", before: 200, after: 202 },
    { kind: "headers", path: "x-a", after: "b" },
  ]);
  const [crashed] = (await script.compare(handler(a, b, 'fail("no")'))).items;
  expect(crashed).toMatchObject({ outcome: "different", reason: expect.stringContaining("no") });
  expect(crashed.differences[0]).toMatchObject({ kind: "status", after: 500 });
});

test("a kept request's test guards its answer, and a change that is saved already is marked", async () => {
  const script = await keeping(handler('return {"json": 1}'));
  await script.call();
  const [{ request_id }] = (await script.list()).items;
  const { source } = await portico.ok("POST", `${script.api}/requests/${request_id}/test`, {});
  await script.save(source);
  await expect(script.save(source.replace('"json": 1', '"json": 2'))).rejects.toThrow(
    "test_request_1",
  );
  await script.save(handler('return {"json": 2}'));
  const marks = async (line: string) => (await script.compare(handler(line))).items;
  expect(await marks('return {"json": 1 + 1}')).toMatchObject([{ already_changed: true }]);
  expect(await marks('return {"json": 3}')).toMatchObject([{ already_changed: false }]);
});

test("a change that comes with a newer library is not taken for one that is saved already", async () => {
  const library = await createScript(portico, "PRICE = 110");
  const source = `load("${library.name}", "PRICE")\n${handler('return {"json": PRICE}')}`;
  const script = await keeping(source);
  await script.call();
  await saveScript(portico, library.id, "PRICE = 120");
  expect((await script.compare(source)).items).toMatchObject([{ already_changed: false }]);
  expect((await script.compare(source, { keep_libraries: true })).items).toEqual([]);
});

test("a kept request's test compares dates, dataclasses and NaN as they were sent", async () => {
  const source = `import datetime, uuid
from dataclasses import dataclass
@dataclass
class Line:
    count: int
def handle(req):
    return {"json": [datetime.datetime.now(), uuid.uuid4(), Line(1), float("nan")]}
`;
  const script = await keeping(source, { language: "python" });
  const id = idOf(await script.call());
  const made = await portico.ok("POST", `${script.api}/requests/${id}/test`, { source });
  await expect(script.save(made.source.replace("Line(1)", "Line(2)"))).rejects.toThrow(
    "test_request_1",
  );
});

test("a request that its own version cannot repeat is not blamed on an edit", async () => {
  const digest = createHash("sha256").update("hunter2-x9").digest("hex");
  const source = `import hashlib
def handle(req):
    if hashlib.sha256(req["json"]["password"].encode()).hexdigest() != "${digest}":
        return {"status": 401}
    return {"json": "welcome"}
`;
  const login = await keeping(source, { language: "python" });
  expect((await login.call("", post({ password: "hunter2-x9" }))).status).toBe(200);
  expect(await login.compare(source)).toMatchObject({
    different: 0,
    unanswered: 1,
    items: [{ replayed: false }],
    groups: [],
  });
  expect(await login.compare(source.replace("401", "403"))).toMatchObject({ different: 1 });
});

test("a call that the time limit cut short is not replayed as its error", async () => {
  const source = handler(
    'platform.query("SELECT pg_sleep(3)::text", connection="local")',
    "return {}",
  );
  const script = await keeping(source, { timeout_seconds: 2 });
  const response = await script.call();
  expect(response.status).toBe(504);
  const { calls } = await script.read(idOf(response));
  expect(calls.filter((call: any) => !call.unanswered)).toEqual([]);
  const { items } = await script.compare(source);
  expect(items.filter((item: any) => item.replayed)).toEqual([]);
});

test("an owner who did not write the version cannot read, search or replay what it answered", async () => {
  const source = handler('return {"json": "pay" + "roll"}');
  const script = await keeping(source);
  const id = idOf(await script.call());
  const owner = await addUser(portico, ["author"]);
  await portico.ok("PATCH", script.api, { owner_email: owner.email });
  expect((await script.list("q=payroll")).items).toHaveLength(1);
  expect((await script.list("q=payroll", owner)).items).toHaveLength(0);
  expect(await script.read(id, owner)).toMatchObject({ response: null, status: 200 });
  const compared = await portico.ok(
    "POST",
    `${script.api}/compare`,
    { source: handler("return {}") },
    owner,
  );
  expect(compared).toMatchObject({ unanswered: 1, items: [{ differences: [] }] });
  await expect(portico.ok("POST", `${script.api}/requests/${id}/test`, {}, owner)).rejects.toThrow(
    "403",
  );
});

test("load is sampled, saying so, and a rare request still gets in", async () => {
  const source = handler('return {"status": int(req["query"].get("status", 200))}');
  const script = await keeping(source);
  // Each takes 123 of the minute's 2,000 shares.
  const large = { method: "POST", body: "x".repeat(1_000_000) };
  const stopped = vi.spyOn(clock, "now").mockReturnValue(clock.now());
  onTestFinished(() => stopped.mockRestore());
  for (let count = 0; count < 19; count++) await script.call("", large);
  await script.call("?status=418");
  const { items, sampled, skipped } = await script.list();
  expect(sampled).toBe(true);
  expect([items.length, skipped]).toEqual([18, 2]);
  expect(items[0].status).toBe(418);
  expect((await script.read(items[1].request_id)).request.body).toHaveLength(64 * 1024);
  expect(await script.compare(source)).toMatchObject({ same: 1, different: 0, sampled: true });
});

test("requests go with their script, when history is turned off, and after their days", async () => {
  const source = handler('return {"json": 1}');
  const [deleted, off, old] = [await keeping(source), await keeping(source), await keeping(source)];
  const rows = ({ id }: { id: string }) => batches().count({ where: { scriptId: id } });
  for (const script of [deleted, off, old]) await script.call();
  await old.list();
  await portico.ok("DELETE", `${deleted.api}/endpoint`);
  await portico.ok("DELETE", deleted.api);
  expect(await rows(deleted)).toBe(0);
  await off.rebind({ history_days: 0 });
  expect((await off.list()).items).toEqual([]);
  await sweep();
  expect([await rows(off), await rows(old)]).toEqual([0, 1]);

  const row = await batches().findFirstOrThrow({
    where: { scriptId: old.id },
    omit: { sequence: true },
  });
  await batches().create({ data: { ...row, id: "full", count: 100_000, sealed: row.sealed } });
  await sweep();
  expect(await batches().findMany({ where: { scriptId: old.id } })).toMatchObject([{ id: "full" }]);

  clock.advance(7 * DAY_MS + MINUTE_MS);
  try {
    expect((await old.list()).items).toEqual([]);
    await portico.services.core.sweeper.sweep(new Date(clock.now()));
    expect(await rows(old)).toBe(0);
  } finally {
    clock.advance(-7 * DAY_MS - MINUTE_MS);
  }
});
