import { describe, expect, it } from "vitest";
import { startPortico } from "@/lib/testing/portico";
import { createScript, saveScript } from "@/lib/testing/scripts";

const portico = await startPortico();
const { service } = portico.services.scripts;

/** Saves a source, and gives a function that runs its `main`. */
async function prepare(source, language: any = "python") {
  const { id } = await createScript(portico, source, { language });
  const { version } = (await service.get(id))!;
  return (request = {}): Promise<any> =>
    service.call({
      source: "tool",
      name: "test",
      version,
      function: "main",
      lane: "live",
      timeoutMs: 20_000,
      sessionId: "test",
      ...request,
    });
}

const body = (...lines) => ["def main():", ...lines.map((line) => `    ${line}`)].join("\n");
const catching = (...lines) =>
  body(
    "while True:",
    "    try:",
    ...lines.map((line) => `        ${line}`),
    "    except BaseException:",
    "        pass",
  );

describe("a script that goes too far", async () => {
  const neighbour = await prepare(body('return "fine"'));

  it.each([
    ["loops for ever", catching("while True: pass"), "timeout", "time limit"],
    ["sleeps", "import time\n" + catching("time.sleep(1e9)"), "timeout", "time limit"],
    ["repeats a string", catching('"x" * 10000000000'), "memory", "memory limit"],
    [
      "doubles a list",
      catching("items = [1]", "while True: items += items"),
      "memory",
      "memory limit",
    ],
    ["recurses", body("return main()"), "failed", "recursion"],
    [
      "returns a cycle",
      body("items = []", "items.append(items)", "return items"),
      "failed",
      "contains itself",
    ],
    ["returns a function", body("return main"), "failed", "function"],
    ["returns too much", body('return ["x" * 1000000] * 100000'), "failed", "10 MiB"],
    ["sends too much", body('platform.kv.set("k", ["x" * 1000000] * 100000)'), "failed", "32 MiB"],
    ["calls without end", catching('platform.call("nothing")'), "failed", "1,000 platform calls"],
  ])("ends when it %s, while another runs beside it", async (_what, source, status, message) => {
    const run = await prepare(source);
    let ended = false;
    const running = run(status === "timeout" ? { timeoutMs: 400 } : {}).finally(
      () => (ended = true),
    );
    do expect(await neighbour()).toMatchObject({ value: "fine" });
    while (!ended);
    expect(await running).toMatchObject({
      status,
      error: { message: expect.stringContaining(message) },
    });
  });

  it("is limited in what it holds, not in what it churns through", async () => {
    const limit = { memoryBytes: 8 * 1024 * 1024 };
    const churning = await prepare(body("for n in range(200):", "    held = [n] * 100000"));
    const holding = await prepare(
      body("held = [[n] * 100000 for n in range(21)]", "return len(held)"),
    );
    expect((await churning(limit)).status).toBe("succeeded");
    expect((await holding(limit)).status).toBe("memory");
  });

  it("leaves its log and its place when it times out", async () => {
    const run = await prepare(body('print("started")', "while True:", "    pass"), "starlark");
    const { log, error } = await run({ timeoutMs: 200 });
    expect(log).toBe("started\n");
    expect(error.frames.at(-1).function).toBe("main");
  });
});

it("passes nothing from one run to the next", async () => {
  const run = await prepare(`
    seen = []
    def main():
        seen.append(1)
        shared = [platform, platform.kv, platform.query, run, testing, PlatformError]
        found = [hasattr(each, "note") for each in shared]
        for each in shared:
            try:
                each.note = 1
            except (AttributeError, TypeError):
                pass
        return [len(seen), any(found), run.params]
  `);
  expect((await run({ run: { params: { a: 1 } } })).value).toEqual([1, false, { a: 1 }]);
  expect((await run()).value).toEqual([1, false, {}]);
});

it("tells fail() from other errors", async () => {
  const run = await prepare('def main(how):\n    fail("no such order") if how else {}["key"]');
  expect((await run({ kwargs: { how: true } })).error).toMatchObject({
    deliberate: true,
    message: "no such order",
  });
  expect((await run({ args: [false] })).error).toMatchObject({
    deliberate: false,
    message: "KeyError: 'key'",
  });
});

it("refuses writes when read-only, and outputs and testing outside their places", async () => {
  const errorOf = async (line, request = {}) =>
    (await (await prepare(body(line)))(request)).error?.message;
  expect(await errorOf('platform.kv.set("k", 1)')).toBeUndefined();
  expect(await errorOf('platform.kv.set("k", 1)', { readOnly: true })).toMatch(/read-only/);
  expect(await errorOf('platform.export("a", [], "csv")')).toContain("only in a run");
  expect(await errorOf('testing.stub("kv_get", 1)')).toContain("only in a test");
});

it("gives the last expression of source that belongs to no script", async () => {
  const { id } = await createScript(portico, "");
  const { actor } = (await service.get(id))!.version;
  const run = (source) =>
    service.runSource({ source, language: "python", actor, timeoutMs: 5_000, sessionId: "test" });
  expect(await run("print('hi')\n2 ** 64")).toMatchObject({ value: 2n ** 64n, log: "hi\n" });
  expect(await run("x = (")).toMatchObject({
    status: "failed",
    error: { message: expect.stringContaining("script:1:") },
  });
});

it("sees a save at once on another replica", async () => {
  const { services } = await portico.replica();
  const { id } = await createScript(portico, body("return 0"));
  for (const number of [2, 3]) {
    await saveScript(portico, id, body(`return ${number}`));
    await services.core.revisions.fresh();
    const { version } = (await services.scripts.service.get(id))!;
    const request = {
      version,
      function: "main",
      lane: "live",
      timeoutMs: 5_000,
      sessionId: "test",
    } as const;
    expect(
      await services.scripts.service.call({ ...request, source: "tool", name: "test" }),
    ).toMatchObject({ value: number });
  }
});

it("describes the language and the platform to the editor", async () => {
  const { items } = await portico.ok("GET", "/portal/reference?language=python");
  const names = items.map(({ name }) => name);
  expect(names).toEqual(
    expect.arrayContaining(["len", "platform.kv.get", "assert.eq", "run.params", "req.json"]),
  );
  expect(items.find(({ name }) => name === "platform.query").signature).toContain(
    "connection=None",
  );
});
