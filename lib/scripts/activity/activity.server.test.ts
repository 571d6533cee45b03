import { describe, expect, test } from "vitest";
import { DAY_MS, HOUR_MS } from "@/lib/kernel/base/time";
import { handler, publish } from "@/lib/testing/endpoints";
import { addKey, addUser } from "@/lib/testing/identity";
import { onPostgres, startPortico, TestClock } from "@/lib/testing/portico";
import { createScript, dedent, saveScript } from "@/lib/testing/scripts";

const clock = new TestClock();
const portico = await startPortico({ clock });
const author = await addUser(portico, ["author"]);
const get = (path: string, key?: string) => portico.ok("GET", path, undefined, { key });
const sweep = (laterMs = 0) => portico.services.core.sweeper.sweep(new Date(clock.now() + laterMs));

const BROKEN = dedent(`
  def handle(req):
      visits = platform.kv.increment("visits")
      print("visit", visits)
      return {"json": {"visit": visits, "share": 100 // req["json"]["people"]}}
`);
const FIXED = BROKEN.replace('req["json"]["people"]', 'max(1, req["json"]["people"])');

async function failOnce(options = {}, body = '{"people": 0}') {
  const endpoint = await publish(portico, BROKEN, { methods: ["POST"], ...options });
  const headers = { "content-type": "application/json", cookie: "a=b", "x-trace": "t1" };
  const call = (text: string) => endpoint.call("?page=2", { method: "POST", body: text, headers });
  expect((await call(body)).status).toBe(500);
  const [failure] = await endpoint.failures();
  return { ...endpoint, post: call, failure, route: `${endpoint.api}/failures/${failure.id}` };
}

describe("a kept failure", () => {
  test("has its traceback, log, calls, and its request without credentials", async () => {
    const { failure, route, path } = await failOnce();
    expect(failure).toMatchObject({
      status: 500,
      error: expect.stringContaining("by zero"),
      version: 1,
      line: 4,
      duration_ms: expect.any(Number),
      traceback: expect.stringContaining("handle"),
      log: "visit 1\n",
      calls: [{ tool: "kv_increment", result: 1 }],
      request: { method: "POST", path, query: "page=2", body: '{"people": 0}' },
      not_replayable: null,
    });
    expect(failure.request.headers["x-trace"]).toBe("t1");
    expect(JSON.stringify(failure)).not.toMatch(/a=b|authorization/);
    expect(await get(route)).toEqual(failure);
  });

  test("is replayed from its recording, and becomes a test that guards the fix", async () => {
    const { id, route, post } = await failOnce();
    expect(await portico.ok("POST", `${route}/replay`)).toMatchObject({ status: "failed" });
    expect(await portico.ok("POST", `${route}/replay`, { source: FIXED })).toMatchObject({
      status: "succeeded",
      result: { json: { visit: 1, share: 100 } },
    });

    const made = await portico.ok("POST", `${route}/test`, { source: FIXED });
    const saved = await saveScript(portico, id, made.source);
    expect(saved.body.tests).toMatchObject([{ name: made.name, passed: true }]);
    expect((await saveScript(portico, id, `${BROKEN}\n${made.test}`)).status).toBe(400);
    // Neither the replays nor the test counted a visit.
    expect(await (await post('{"people": 0}')).json()).toEqual({ visit: 2, share: 100 });
  });

  test("keeps 64 KiB of a body, or no request when told so, and then is not replayed", async () => {
    const long = await failOnce({}, JSON.stringify({ people: 0, text: "€".repeat(30_000) }));
    expect(long.failure.request).toMatchObject({ body_truncated: true, body_encoding: "text" });
    expect(Buffer.byteLength(long.failure.request.body)).toBeCloseTo(65_536, -1);
    const uncaptured = await failOnce({ capture_failures: false });
    expect(uncaptured.failure.request).toBeNull();
    expect(JSON.stringify(uncaptured.failure)).not.toContain("x-trace");

    for (const [{ route }, why] of [
      [long, "64 KiB"],
      [uncaptured, "capture_failures"],
    ] as const) {
      const answer = await portico.api("POST", `${route}/replay`);
      expect([answer.status, answer.text.includes(why)]).toEqual([409, true]);
    }
  });

  test("survives a NUL in its error, and results too large to keep", async () => {
    const query = `platform.query("SELECT repeat('x', 2000000) AS text")`;
    const endpoint = await publish(portico, handler(query, 'fail("a\\x00b")'));
    await endpoint.call();
    const [failure] = await endpoint.failures();
    expect(failure.error).toContain("a\uFFFDb");
    expect(failure.calls).toMatchObject([{ tool: "sql_query" }]);
    expect(failure.not_replayable).toContain("1 MiB");
  });

  test("shows its recorded results to no owner who did not write the version", async () => {
    const { api, route } = await failOnce();
    const as = { key: author.key };
    expect((await portico.api("GET", route, undefined, as)).status).toBe(404);
    await portico.ok("PATCH", api, { owner_email: author.email });
    expect((await get(route, author.key)).calls[0]).not.toHaveProperty("result");
    expect((await portico.api("POST", `${route}/replay`, {}, as)).status).toBe(403);
    expect((await portico.api("POST", `${route}/test`, {}, as)).status).toBe(403);
    expect((await get("/portal/failures", author.key)).items).toHaveLength(1);

    const elsewhere = (await failOnce()).failure.id;
    expect((await portico.api("GET", `${api}/failures/${elsewhere}`, undefined, as)).status).toBe(
      404,
    );
  });
});

test("failures are grouped by cause, filtered and paged", async () => {
  const source = handler(
    'if req["params"]["id"] == "0":',
    '    fail("100% wrong")',
    'fail("no order " + req["params"]["id"])',
  );
  const endpoint = await publish(portico, source, { path: "/{id}" });
  for (const id of [1, 0, 22, 333]) await endpoint.call(`/${id}`);
  const list = (query: string) => get(`${endpoint.api}/failures?${query}`);

  const { items: groups } = await get(`${endpoint.api}/failure-groups`);
  expect(groups).toMatchObject([
    { count: 3, latest: { error: expect.stringContaining("no order 333"), line: 4 } },
    { count: 1 },
  ]);
  const first = await list(`cause=${groups[0].cause}&limit=2`);
  const rest = await list(`cause=${groups[0].cause}&cursor=${first.next_cursor}`);
  expect([first.items.length, rest.items.length, rest.next_cursor]).toEqual([2, 1, null]);
  for (const [query, count] of Object.entries({
    "q=%25": 1,
    "q=NO+ORDER": 3,
    [`q=${groups[1].latest.request_id}`]: 1,
    "status=504": 0,
    "source=tool": 0,
    [`from=${new Date(clock.now() + HOUR_MS).toISOString()}`]: 0,
  })) {
    expect((await list(query)).items, query).toHaveLength(count);
  }
});

test("statistics add up the replicas' traffic, each in its own step of time", async () => {
  const source = handler('return {"status": 1000 // int(req["params"]["n"])}');
  const endpoint = await publish(portico, source, { path: "/{n}" });
  const before = (await get("/portal/statistics")).totals.requests;
  await endpoint.call("/5");
  clock.advance(2 * HOUR_MS);
  const other = onPostgres ? await portico.replica() : portico;
  const headers = { "x-api-key": portico.adminKey };
  for (const n of [5, 2, 0]) await other.fetch(`${endpoint.path}/${n}`, { headers });
  await endpoint.call("/5");
  await endpoint.call("/5", { key: null });
  if (onPostgres) await other.stop();

  const day = await get(`${endpoint.api}/statistics`);
  expect(day.totals).toMatchObject({ requests: 5, errors: 2, failures: 1, refused: 1 });
  expect(day.totals.p50_ms).toBeGreaterThan(0);
  expect(day.totals.p95_ms).toBeGreaterThanOrEqual(day.totals.p50_ms);
  expect(day.points).toHaveLength(24);
  expect(day.points[0]).toMatchObject({ requests: 0, p50_ms: null });
  expect(day.points.find((point: any) => point.requests > 0).requests).toBe(1);
  expect((await get(`${endpoint.api}/statistics?range=1h`)).totals.requests).toBe(4);
  expect((await get(`${endpoint.api}/statistics?range=30d`)).totals.requests).toBe(5);
  expect((await get("/portal/statistics")).totals.requests).toBe(before + 5);
  const stranger = await addUser(portico, ["author"]);
  expect((await get("/portal/statistics", stranger.key)).totals.requests).toBe(0);
});

describe("the console", () => {
  const SOURCE = handler(
    'print("hello")',
    'platform.kv.get("k")',
    'return {"status": 201, "json": [req["params"], req["query"], req["json"], req["caller"]]}',
  );
  const request = {
    method: "POST",
    path: "/7",
    query: "?a=1",
    headers: { "Content-Type": "application/json" },
    body: "1.0",
  };
  const options = { methods: ["POST"], path: "/{id}", auth_mode: "public" };

  test.each(["live", "draft"])(
    "shows the answer, log and calls of a %s request",
    async (target) => {
      const { api } = await publish(portico, SOURCE, options);
      const send = (changes = {}) =>
        portico.ok("POST", `${api}/console`, { target, ...request, ...changes });
      expect(await send()).toMatchObject({
        response: { status: 201, body: '[{"id":"7"},{"a":"1"},1.0,null]' },
        log: "hello\n",
        calls: [{ tool: "kv_get", started_ms: expect.any(Number) }],
        error: null,
      });
      expect(await send({ path: "" })).toMatchObject({
        response: { status: 404 },
        refusal: "The path does not fit /{id}.",
      });
    },
  );

  test("a live request is audited with who sent it, and is no owner's way in", async () => {
    const { api, name } = await publish(portico, SOURCE, options);
    await portico.ok("PATCH", api, { owner_email: author.email });
    const live = { target: "live", ...request };
    const refused = await portico.api("POST", `${api}/console`, live, { key: author.key });
    expect(refused.status).toBe(403);
    await portico.ok("POST", `${api}/console`, live);
    expect((await get(`/admin/audit?tool_name=endpoint:${name}`)).items).toMatchObject([
      { parameters: { console_user: "admin@example.com" } },
    ]);
  });

  test("a draft needs no binding, and is told what is wrong with its answer", async () => {
    const { id } = await createScript(portico, SOURCE, { key: author.key });
    const send = (source: string) =>
      portico.ok(
        "POST",
        `/portal/scripts/${id}/console`,
        { target: "draft", path: "/7", path_template: "/{n}", source },
        { key: author.key },
      );
    const echo = await send(
      handler('return {"body": req["params"]["n"] + req["caller"]["email"]}'),
    );
    expect(echo.response.body).toBe(`7${author.email}`);
    expect(await send(handler("return 7"))).toMatchObject({
      response: { status: 500 },
      error: expect.stringContaining("must return a dict"),
    });
  });
});

test("what needs attention is gathered, and only for those who may see it", async () => {
  expect((await get("/portal/attention")).items).toEqual([]);
  const expiringIn = (days: number) => new Date(clock.now() + days * DAY_MS).toISOString();
  await addKey(portico, { name: "soon", expires_at: expiringIn(3) });
  await addKey(portico, { name: "later", expires_at: expiringIn(90) });
  await portico.ok("PUT", "/admin/settings/bot-check", { provider: "none" });
  const library = await createScript(portico, "RATE = 1\n", { name: "rates" });
  const user = await createScript(portico, 'load("rates", "RATE")\ndef main():\n    print(RATE)\n');
  await saveScript(portico, library.id, "RATE = 2\n");
  await portico.ok("PUT", "/admin/settings/mcp", { scripting: { endpoints: [{ name: "half" }] } });
  const job = await createScript(portico, 'def main():\n    fail("no data")\n');
  await portico.ok("PUT", `/portal/scripts/${job.id}/schedule`, { cron: "0 * * * *" });
  clock.advance(HOUR_MS);

  // Whether the clock's jump also makes that fire late depends on the minute in which this runs.
  const isSteady = ({ kind }: { kind: string }) => kind !== "late_schedule";
  await expect
    .poll(async () => (await get("/portal/attention")).items.filter(isSteady))
    .toMatchObject([
      { kind: "bot_check" },
      { kind: "refused_tool", title: 'The tool "half" is not registered' },
      { kind: "failing_schedule", script_id: job.id, detail: expect.stringContaining("no data") },
      { kind: "expiring_key", title: 'The API key "soon" expires soon' },
      { kind: "library_update", script_id: user.id },
    ]);
  expect((await get("/portal/attention", author.key)).items).toEqual([]);
});

describe("retention", () => {
  const TABLES = ["failures", "refusal_samples", "refusal_counts", "traffic_rollups"];
  async function rowsOf(scriptId: string) {
    const count = (table: string) => `(SELECT count(*)::int FROM ${table} WHERE script_id = $1)`;
    const query = `SELECT ARRAY[${TABLES.map(count).join(", ")}] AS counts`;
    return (await portico.sql(query, [scriptId]))[0].counts;
  }
  async function withTraces() {
    const endpoint = await failOnce();
    await endpoint.call();
    await endpoint.refusals();
    await get(`${endpoint.api}/statistics`);
    expect(await rowsOf(endpoint.id)).not.toContain(0);
    return endpoint;
  }

  test("a deleted script leaves nothing", async () => {
    const { id, api } = await withTraces();
    await portico.ok("DELETE", `${api}/endpoint`);
    await portico.ok("DELETE", api);
    expect(await rowsOf(id)).toEqual([0, 0, 0, 0]);
  });

  test("an endpoint keeps its newest 10,000 failures, for seven days", async () => {
    const { id, route } = await withTraces();
    await portico.sql(
      `INSERT INTO failures (id, script_id, source, name, version, request_id, occurred_at, status,
         duration_ms, error, cause, evidence)
       SELECT n, $1, 'endpoint', '', 1, '', $2, 500, 1, '', '', '' FROM generate_series(1, 10000) n`,
      [id, new Date(clock.now())],
    );
    await sweep(6 * DAY_MS);
    expect((await rowsOf(id))[0]).toBe(10_000);
    expect((await portico.api("GET", route)).status).toBe(404);
    await sweep(7 * DAY_MS + 1000);
    expect((await rowsOf(id)).slice(0, 3)).toEqual([0, 0, 0]);
    await sweep(32 * DAY_MS);
    expect(await rowsOf(id)).toEqual([0, 0, 0, 0]);
  });
});
