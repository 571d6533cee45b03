import { describe, expect, test } from "vitest";
import { publish } from "@/lib/testing/endpoints";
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
  const BUSY = ["while True:", '    platform.query("SELECT pg_sleep(0.05)")'];
  const cancelAll = (runs: any[]) =>
    portico.ok("POST", "/portal/runs/cancel", { run_ids: runs.map((run) => run.run_id) });
  const concerns = async (id: string, key?: string) =>
    (await portico.ok("GET", "/portal/attention", undefined, { key })).items
      .filter((item: any) => item.script_id === id)
      .map((item: any) => `${item.kind} ${item.severity}`);

  test("a script's own limit holds on all replicas, and its late and skipped fires are shown", async () => {
    const other = onPostgres ? await portico.replica() : undefined;
    const job = await addRunnable(portico, [
      'if "hold" in run.params:',
      ...BUSY.map((line) => `    ${line}`),
    ]);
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
