import { describe, expect, onTestFinished, test, vi } from "vitest";
import { repeated } from "@/lib/kernel/db/kept-plans";
import { readMigrations } from "@/lib/kernel/db/migrate";
import { handler, publish } from "@/lib/testing/endpoints";
import { addUser } from "@/lib/testing/identity";
import { bareCaller } from "@/lib/testing/mcp-client";
import { onPostgres, startPortico, TestClock } from "@/lib/testing/portico";
import { addRunnable, FOREVER } from "@/lib/testing/runs";
import { createScript, dedent } from "@/lib/testing/scripts";

const clock = new TestClock();
const portico = await startPortico({ clock });
const author = await addUser(portico, ["author"]);

const read = (id: string) => portico.ok("GET", `/portal/runs/${id}`);
const list = async (query: string, key?: string): Promise<any[]> =>
  (await portico.ok("GET", `/portal/runs?${query}`, undefined, { key })).items;
const becomes = (id: string, expected: object) =>
  expect.poll(() => read(id)).toMatchObject(expected);

const signal = (id: string, name: string, body: object | string = {}) =>
  portico.ok("POST", `/portal/runs/${id}/signals/${name}`, body);

async function pass(seconds: number) {
  clock.advance(seconds * 1000);
  await portico.services.runs.ticker.tickNow();
}

/** Publishes `functions`, with a handler that passes the body that it gets to `platform.enqueue`. */
async function addEnqueuer(functions: string) {
  const source = `${dedent(functions)}
def handle(req):
    try:
        return {"json": platform.enqueue(**req["json"])}
    except PlatformError as error:
        return {"json": str(error)}
`;
  const name = `enqueuer-${crypto.randomUUID().slice(0, 8)}`;
  const { id } = await publish(portico, source, {
    endpoint: name,
    language: "python",
    methods: ["POST"],
  });
  const headers = { "x-api-key": portico.adminKey, "content-type": "application/json" };
  const enqueue = async (call: object): Promise<string> => {
    const init = { method: "POST", headers, body: JSON.stringify(call) };
    return (await portico.fetch(`/endpoints/${name}`, init)).json();
  };
  return { id, name, source, enqueue };
}

describe("platform.enqueue", async () => {
  const script = await addEnqueuer(`
    def add(a, b=10):
        return a + b
    def main():
        return dict(run.params)
  `);

  test("runs a function with keyword arguments, and main with run.params", async () => {
    await becomes(await script.enqueue({ function: "add", args: { a: 1 } }), {
      status: "succeeded",
      result: 11,
      function: "add",
      trigger: "enqueue",
      requested_by: `script:${script.name}`,
    });
    await becomes(await script.enqueue({ function: "main", args: { x: 1 } }), { result: { x: 1 } });
  });

  test.each([
    [{ function: "ad" }, 'no function "ad"'],
    [{ function: "add" }, 'needs "a"'],
    [{ function: "add", args: { a: 1, c: 2 } }, 'no parameter "c"'],
    [{ function: "main", args: [1] }, "Give a dict"],
    [{ function: "main", key: "" }, "key"],
    [{ function: "main", delay_seconds: -1 }, "delay_seconds"],
    [{ function: "main", delay_seconds: 4e7 }, "at most a year"],
    [{ function: "main", retries: 26 }, "retries"],
  ])("refuses %j at once", async (call, message) => {
    expect(await script.enqueue(call)).toContain(message);
  });

  test("gives one run for a key, however many deliveries race, and each script has its own", async () => {
    const call = { function: "main", key: "evt_1" };
    const ids = await Promise.all(Array.from({ length: 10 }, () => script.enqueue(call)));
    expect(new Set(ids).size).toBe(1);
    await becomes(ids[0]!, { status: "succeeded" });
    expect(await script.enqueue(call)).toBe(ids[0]);
    const other = await addEnqueuer("def main():\n    pass\n");
    await becomes(await other.enqueue(call), { script_id: other.id });
  });

  test("holds a delayed run back, and runs it with the version that queued it", async () => {
    const id = await script.enqueue({ function: "add", args: { a: 1 }, delay_seconds: 3600 });
    const source = script.source.replace("a + b", "a - b");
    await portico.ok("PUT", `/portal/scripts/${script.id}/source`, { source });
    await pass(3000);
    expect(await read(id)).toMatchObject({ status: "queued", due_at: expect.any(String) });
    await pass(600);
    await becomes(id, { status: "succeeded", result: 11, version: 1, due_at: null });
  });

  test("starts a failed run afresh under its own id, as often as it was told", async () => {
    const flaky = await addEnqueuer(`
      def work(name, needed):
          if platform.kv.increment(name) < needed:
              fail("not yet")
          return "done"
    `);
    const start = (name: string, needed: number) =>
      flaky.enqueue({ function: "work", args: { name, needed }, retries: 2 });
    const [saved, lost] = [await start("saved", 3), await start("lost", 4)];
    const statuses = async () => (await pass(60), (await list(`script_id=${flaky.id}`)).reverse());
    await expect.poll(statuses).toMatchObject([
      { run_id: saved, status: "succeeded", attempt: 3, error: null },
      { run_id: lost, status: "failed", attempt: 3, error: expect.stringContaining("not yet") },
    ]);
  });

  test("has a stand-in in tests, which still checks the function", async () => {
    const source = (name: string) => `
      def work():
          pass
      def test_it():
          assert.eq(type(platform.enqueue("${name}")), "string")
          assert.eq(testing.outputs().calls[0]["args"]["function"], "work")
          assert.eq([platform.sleep(99), platform.wait("a", 99)], [None, None])
          assert.eq(platform.ask("Go?", "admin"), {"approved": False, "by": None, "comment": None})
          testing.stub("wait", 7)
          assert.eq(platform.wait("a", 99), 7)
    `;
    const { id } = await createScript(portico, source("work"));
    expect(await list(`script_id=${id}`)).toEqual([]);
    await expect(createScript(portico, source("wrok"))).rejects.toThrow(/no function.*wrok/);
  });

  test("stops a draft as any write does, and queues nothing even when it may write", async () => {
    const lines = ["platform.sleep(9999)", 'platform.wait("a", 9999)', 'platform.enqueue("main")'];
    const job = await addRunnable(portico, lines, author);
    const draft = (body: object) => portico.ok("POST", `${job.path}/dry-run`, body, author);
    expect((await draft({})).error).toContain("stopped before enqueue");
    expect((await draft({ allow_writes: true })).status).toBe("succeeded");
    await job.reaches();
  });

  test("is not offered to MCP clients, so a declared tool may have its name", async () => {
    const { id } = await createScript(portico, "def ask():\n    return {'n': 1}\n");
    const tool = { name: "ask", function: "ask", description: "Asks.", enable_provider: true };
    await portico.ok("POST", `/portal/scripts/${id}/tools`, tool);
    expect(await bareCaller(portico.url, portico.adminKey).json("ask", {})).toEqual({ n: 1 });
  });
});

describe("runs that enqueue", () => {
  test("end with an error when their chain or their family has grown too far", async () => {
    const script = await addEnqueuer(`
      def grow():
          platform.wait("go", 9999)
          return platform.enqueue("grow", key=run.run_id)
    `);
    // Each stands for a long history, one step short of a bound.
    for (const [history, message] of [
      ["depth = 99", "may be 100 long"],
      ["root_id = id, ordinal = 9999", "10,000 runs in all"],
    ]) {
      const first = await script.enqueue({ function: "grow" });
      await portico.sql(`UPDATE script_runs SET ${history} WHERE id = '${first}'`);
      await signal(first, "go");
      await becomes(first, { status: "succeeded" });
      const last = (await read(first)).result;
      await signal(last, "go");
      await becomes(last, { parent_run_id: first, error: expect.stringContaining(message!) });
      expect(await list(`parent_run_id=${first}`)).toMatchObject([{ run_id: last }]);
      expect(await list(`parent_run_id=${last}`)).toEqual([]);
    }
  });
});

describe("waiting", () => {
  const start = async (lines: string[], body = {}, user?: { key: string }) => {
    const job = await addRunnable(portico, lines, user);
    const { run_id } = await job.run({ wait_seconds: 0, ...body });
    return { ...job, run_id: run_id as string };
  };

  test("a sleep lasts through a restart, repeats no write, and is not held to the time limit", async () => {
    const { run_id } = await start(
      ['platform.kv.increment("n")', "platform.sleep(86400)", 'return platform.kv.increment("n")'],
      { timeout_seconds: 60 },
      author,
    );
    await becomes(run_id, { status: "waiting", waiting_for: { kind: "sleep" } });
    await portico.restart();
    await pass(80_000);
    expect((await read(run_id)).status).toBe("waiting");
    await pass(6_400);
    await becomes(run_id, { status: "succeeded", result: 2, waiting_for: null });
  });

  test("each signal answers one wait of its name, early or late, and a time-out gives None", async () => {
    const { run_id } = await start([
      'return [platform.wait(name, 3600) for name in "abbb".elems()]',
    ]);
    await becomes(run_id, { waiting_for: { kind: "signal", name: "a" } });
    await signal(run_id, "b", '{"value": 9007199254740993}');
    await signal(run_id, "b", { value: "sealed-second" });
    const sender = await addRunnable(portico, ['return platform.signal(run.params["to"], "a", 1)']);
    expect((await sender.run({ args: { to: run_id } })).result).toBe(true);
    await becomes(run_id, { waiting_for: { kind: "signal", name: "b" } });
    expect(JSON.stringify(await portico.dump())).not.toContain("sealed-second");
    await pass(3600);
    await becomes(run_id, { status: "succeeded" });
    const { text } = await portico.api("GET", `/portal/runs/${run_id}`);
    expect(text).toContain('"result":[1,9007199254740993,"sealed-second",null]');

    expect((await sender.run({ args: { to: run_id } })).result).toBe(false);
    await expect(signal(run_id, "a")).rejects.toThrow(/409/);
    const stranger = await addRunnable(portico, [`platform.signal("${run_id}", "a")`], author);
    expect((await stranger.run()).error).toContain("There is no such run");
  });

  test("no signal is lost, wherever in a run's parking it arrives", async () => {
    const { run_id } = await start(['return [platform.wait("n", 9999) for _ in range(20)]']);
    const values = Array.from({ length: 20 }, (_, n) => n);
    for (const value of values) await signal(run_id, "n", { value });
    await becomes(run_id, { result: values });
  });

  test("a run that starts afresh gets its signals again", async () => {
    const script = await addEnqueuer(`
      def work():
          value = platform.wait("go", 999999)
          return value / (platform.kv.increment("tries") - 1)
    `);
    const id = await script.enqueue({ function: "work", retries: 1 });
    await signal(id, "go", { value: 8 });
    await becomes(id, { attempt: 2 });
    await pass(10);
    await becomes(id, { result: 8 });
  });

  test.each(["sleep(1)", 'wait("a", 1)', 'ask("Go?", "admin")'])(
    "%s fails in a handler and in its draft, saying to enqueue",
    async (call) => {
      const { id, call: request } = await publish(portico, handler(`platform.${call}`));
      expect((await request()).status).toBe(500);
      const api = `/portal/scripts/${id}`;
      const enqueue = expect.stringContaining("platform.enqueue");
      await expect
        .poll(() => portico.ok("GET", `${api}/failures`))
        .toMatchObject({ items: [{ error: enqueue }] });
      expect((await portico.ok("POST", `${api}/dry-run`, { request: {} })).error).toEqual(enqueue);
    },
  );

  describe("for an approval", async () => {
    const approver = await addUser(portico, ["finance"]);
    const ask = async () => {
      const line = 'return platform.ask("Pay?", ["finance"], {"cents": 5}, timeout_seconds=3600)';
      const { run_id } = await start([line], {}, author);
      await becomes(run_id, { waiting_for: { kind: "approval" } });
      return { run_id, path: `/portal/approvals/${(await read(run_id)).waiting_for.approval_id}` };
    };
    const decide = (path: string, body: object, user = { key: approver.key }) =>
      portico.api("POST", `${path}/decision`, body, user);
    const pending = async (user: { key: string }) =>
      (await portico.ok("GET", "/portal/approvals?status=pending", undefined, user)).items;

    test("only a holder of its roles decides, once, and that is audited", async () => {
      const { run_id, path } = await ask();
      await signal(run_id, "noise");
      const asked = { run_id, question: "Pay?", details: { cents: 5 } };
      expect(await pending(approver)).toMatchObject([{ ...asked, can_decide: true }]);
      expect(await pending(author)).toMatchObject([{ ...asked, can_decide: false }]);
      expect(await pending(await addUser(portico, ["author"]))).toEqual([]);
      for (const key of [author.key, portico.adminKey]) {
        expect((await decide(path, { approved: true }, { key })).status).toBe(403);
      }

      const both = await Promise.all(
        [1, 2].map(() => decide(path, { approved: true, comment: "ok" })),
      );
      expect(both.map(({ status }) => status).sort()).toEqual([200, 409]);
      await becomes(run_id, { result: { approved: true, by: approver.email, comment: "ok" } });
      const { items } = await portico.ok("GET", `/admin/audit?session_id=${run_id}`);
      expect(
        items.filter((row: any) => row.event_kind === "approval" && row.success),
      ).toMatchObject([{ principal: `user:${approver.email}` }]);
    });

    test("it can be rejected, run out of time, or go with its run", async () => {
      const [rejected, cancelled, late] = [await ask(), await ask(), await ask()];
      await decide(rejected.path, { approved: false });
      await becomes(rejected.run_id, {
        result: { approved: false, by: approver.email, comment: null },
      });
      await portico.ok("POST", `/portal/runs/${cancelled.run_id}/cancel`);
      expect((await decide(cancelled.path, { approved: true })).text).toContain(
        "already withdrawn",
      );
      clock.advance(3_600_000);
      expect((await decide(late.path, { approved: true })).text).toContain("already expired");
      await becomes(late.run_id, { result: { approved: false, by: null, comment: null } });
      expect(await pending(approver)).toEqual([]);
    });
  });
});

test.each([
  [["platform:manage_script", "sql_query"], true],
  [["kv_get"], false],
])("the upgrade gives an author persona of %j the tools of runs: %s", async (allow, gains) => {
  const { sql } = readMigrations().find(({ name }) => name.endsWith("waits_and_approvals"))!;
  await portico.ok("PUT", "/admin/personas/author", { roles: ["author"], tools: { allow } });
  await portico.sql(sql.slice(sql.indexOf('UPDATE "personas"')));
  const [{ tools }] = await portico.sql("DELETE FROM personas RETURNING allow_tools AS tools");
  await portico.services.core.revisions.write(["identity"], async () => {});
  const gained = ["enqueue", "sleep", "wait", "signal", "ask"].map((name) => `platform:${name}`);
  expect(tools).toEqual(gains ? [...allow, ...gained] : allow);
});

test.runIf(onPostgres)("a repeated statement is prepared, and outlasts its plan", async () => {
  const client = await portico.services.core.db.pool.connect();
  onTestFinished(() => client.release());
  const text = "SELECT $1::int AS n";
  const ask = async (n: number) => (await client.query(repeated(text, [n]))).rows;
  expect(await ask(1)).toEqual([{ n: 1 }]);
  const stale = vi.spyOn((client as any).plans, "haveGoneStale").mockReturnValueOnce(true);
  expect(await ask(2)).toEqual([{ n: 2 }]);
  expect(stale).toHaveReturnedWith(true);
  const prepared = "SELECT FROM pg_prepared_statements WHERE statement = $1";
  expect((await client.query(prepared, [text])).rowCount).toBe(1);
});

test("a start with a key that was used gives the earlier run", async () => {
  const job = await addRunnable(portico, ['platform.result(platform.kv.increment("n"))']);
  const answers = await Promise.all([1, 2, 3].map(() => job.run({ key: "press-1" })));
  expect(answers.map(({ result }) => result)).toEqual([1, 1, 1]);
  expect((await job.run({ key: "press-2" })).result).toBe(2);
});

test("the list of all runs is filtered, and many are retried or cancelled at once", async () => {
  const user = await addUser(portico, ["author"]);
  const job = await addRunnable(portico, ['platform.result(1 // run.params["n"])'], user);
  const [good, bad] = [await job.run({ args: { n: 1 } }), await job.run({ args: { n: 0 } })];
  const foreign = await (await addRunnable(portico, FOREVER)).run({ wait_seconds: 0 });
  const ids = async (query: string) => (await list(query, user.key)).map((run) => run.run_id);
  expect(await ids("")).toEqual([bad.run_id, good.run_id]);
  expect(await ids("status=failed&trigger=api&function=main")).toEqual([bad.run_id]);
  expect(await ids(`since=${bad.queued_at}`)).toEqual([bad.run_id]);
  expect(await ids(`until=${bad.queued_at}`)).toEqual([good.run_id]);
  expect(await ids("project=other")).toEqual([]);

  const run_ids = [good.run_id, bad.run_id, foreign.run_id];
  const act = async (action: string, body: object, key = user.key) =>
    (await portico.ok("POST", `/portal/runs/${action}`, { run_ids, ...body }, { key })).items;
  await portico.ok("PUT", `${job.path}/source`, { source: "def main():\n    return 5\n" }, user);
  const retried = await act("retry", { afresh: true });
  expect(retried).toMatchObject([
    { error: expect.stringContaining("has succeeded") },
    { error: null },
    { error: "There is no such run." },
  ]);
  expect(await act("retry", { afresh: true })).toEqual(retried);
  await becomes(retried[1].new_run_id, { result: 5, retry_of: bad.run_id, args: { n: 0 } });

  expect((await act("cancel", {}))[2].error).toBe("There is no such run.");
  expect((await act("cancel", {}, portico.adminKey))[2].error).toBeNull();
  await becomes(foreign.run_id, { status: "cancelled" });
});

describe("places", () => {
  const BUSY = ["import time", "time.sleep(9999)"];
  const addJob = (lines: string[]) => addRunnable(portico, lines, { language: "python" });
  const cancelAll = (runs: any[]) =>
    portico.ok("POST", "/portal/runs/cancel", { run_ids: runs.map((run) => run.run_id) });
  const concerns = async (id: string, key?: string) =>
    (await portico.ok("GET", "/portal/attention", undefined, { key })).items
      .filter((item: any) => item.script_id === id)
      .map((item: any) => `${item.kind} ${item.severity}`);

  test("endless runs leave a place for schedules, and make way for another owner", async () => {
    const scheduled = await addRunnable(portico, ["pass"], author);
    clock.set("2030-01-01T00:30Z");
    await portico.ok("PUT", `${scheduled.path}/schedule`, { cron: "0 * * * *" });
    const greedy = await addJob(["platform.kv.increment(run.run_id)", ...BUSY]);
    for (let count = 0; count < 4; count++) await greedy.run({ wait_seconds: 0 });
    await greedy.reaches("running", "running", "running", "queued");
    const counts = () =>
      portico.sql(`SELECT value FROM kv_entries WHERE namespace LIKE '%${greedy.id}'`);
    await expect.poll(counts).toHaveLength(3);
    await pass(1800);
    await scheduled.reaches("succeeded");

    expect((await scheduled.run()).status).toBe("succeeded");
    await greedy.reaches("running", "running", "running", "queued");
    await cancelAll(await greedy.history());
    await greedy.reaches(...Array(4).fill("cancelled"));
    await portico.ok("DELETE", `${scheduled.path}/schedule`);
    expect((await counts()).map(({ value }) => value)).toEqual(["1", "1", "1"]);
  });

  test("a script's own limit holds on all replicas, and its late and skipped fires are shown", async () => {
    const other = onPostgres ? await portico.replica() : undefined;
    const job = await addJob(['if "hold" in run.params:', ...BUSY.map((line) => `    ${line}`)]);
    await portico.ok("PATCH", job.path, { max_concurrent_runs: 1 });
    const hold = (server = portico) => server.ok("POST", `${job.path}/runs`, { args: { hold: 1 } });
    await Promise.all([hold(), hold(other), hold(), hold(other)]);
    const running = () => list(`script_id=${job.id}&status=running`);
    await expect.poll(running).toHaveLength(1);
    await other?.services.runs.ticker.tickNow();
    await pass(0);
    expect(await running()).toHaveLength(1);

    const held = await job.history();
    clock.set("2031-01-01T00:30Z");
    await portico.ok("PUT", `${job.path}/schedule`, { cron: "0 * * * *" });
    expect(await concerns(job.id)).toEqual([]);
    await pass(3600);
    await pass(3600);
    expect(await concerns(job.id)).toEqual(["late_schedule error", "skipped_schedule warning"]);
    expect(await concerns(job.id, author.key)).toEqual([]);
    await cancelAll(held);
    await expect.poll(() => list(`script_id=${job.id}&status=succeeded`)).toHaveLength(1);
    expect(await concerns(job.id)).toEqual(["late_schedule warning", "skipped_schedule warning"]);
    await portico.ok("DELETE", `${job.path}/schedule`);
    await other?.stop();
  });
});
