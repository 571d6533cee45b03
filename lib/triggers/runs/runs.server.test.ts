import { describe, expect, test } from "vitest";
import { addUser } from "@/lib/testing/identity";
import { startPortico, TestClock } from "@/lib/testing/portico";
import { addRunnable, FOREVER } from "@/lib/testing/runs";
import { actorWith, toolCaller } from "@/lib/testing/tools";

const clock = new TestClock();
const env = {
  PORTICO_MAX_RUNS: "2",
  PORTICO_MAX_HANDLERS: "1",
  PORTICO_TOOL_RATE_LIMIT: "100000000",
};
const portico = await startPortico({ clock, env });
const author = await addUser(portico, ["author"]);
const get = (path: string, key = portico.adminKey) =>
  portico.fetch(path, { headers: { authorization: `Bearer ${key}` } });
const cancel = (run: any) => portico.api("POST", `/portal/runs/${run.run_id}/cancel`);

async function tickAt(instant: string) {
  clock.set(instant);
  await portico.services.runs.ticker.tickNow();
}

describe("a run", () => {
  test("keeps its result, log and timings, and is audited under the script", async () => {
    const job = await addRunnable(portico, [
      'print("hello")',
      'platform.kv.set("k", 1)',
      "platform.result([run.params, run.run_id, run.fire_time])",
    ]);
    const body = '{"args": {"id": 9007199254740993, "x": 1.0}, "wait_seconds": 30}';
    const { status, text, body: run } = await portico.api("POST", `${job.path}/runs`, body);
    expect(status).toBe(201);
    expect(text).toContain(`"result":[{"id":9007199254740993,"x":1.0},"${run.run_id}",null]`);
    expect(run).toMatchObject({
      status: "succeeded",
      log: "hello\n",
      duration_ms: expect.any(Number),
    });
    const audit = async () =>
      (await portico.ok("GET", `/admin/audit?session_id=${run.run_id}`)).items;
    const principal = `script:${job.name}`;
    await expect.poll(audit).toMatchObject([
      { event_kind: "script_run", principal, success: true },
      { tool_name: "kv_set", principal },
    ]);
  });

  test("that fails has its traceback, and is not tried again", async () => {
    const job = await addRunnable(portico, ['print("a\\x00b")', 'run.params["x"] = 1']);
    const run = await job.run();
    expect(run).toMatchObject({
      status: "failed",
      error: expect.stringContaining("frozen"),
      frames: [{ line: 3 }],
    });
    await portico.services.runs.ticker.tickNow();
    await job.reaches("failed");
  });

  test("stops at its time limit", async () => {
    const job = await addRunnable(portico, FOREVER);
    expect(await job.run({ timeout_seconds: 1 })).toMatchObject({
      status: "failed",
      error: "It ran past its time limit of 1 s.",
    });
  });

  test("waits its turn with the version that it was queued at, and takes no handler's place", async () => {
    // Two runs of one script would have to make way.
    const blockers = [await addRunnable(portico, FOREVER), await addRunnable(portico, FOREVER)];
    const blocking = await Promise.all(blockers.map((each) => each.run({ wait_seconds: 0 })));
    for (const blocker of blockers) await blocker.reaches("running");
    const job = await addRunnable(portico, ["platform.result(1)"]);
    const [kept, dropped] = [
      await job.run({ wait_seconds: 0 }),
      await job.run({ wait_seconds: 0.05 }),
    ];
    expect([kept.status, dropped.status]).toEqual(["queued", "queued"]);

    const source =
      'def main():\n    platform.result(2)\ndef handle(req):\n    return {"json": 3}\n';
    await portico.ok("PUT", `${job.path}/source`, { source });
    await portico.ok("PUT", `${job.path}/endpoint`, { endpoint: "beside", auth_mode: "signed_in" });
    expect(await (await get("/endpoints/beside")).json()).toBe(3);

    for (const run of [dropped, ...blocking]) await cancel(run);
    for (const blocker of blockers) await blocker.reaches("cancelled");
    await job.reaches("succeeded", "cancelled");
    expect(await portico.ok("GET", `/portal/runs/${kept.run_id}`)).toMatchObject({
      version: 1,
      result: 1,
    });
    expect((await cancel(kept)).status).toBe(409);
  });

  test("is refused for a script that is disabled or has no main()", async () => {
    const job = await addRunnable(portico, ["pass"]);
    await portico.ok("PATCH", job.path, { status: "disabled" });
    await expect(job.run()).rejects.toThrow(/409.*is disabled/);
    await portico.ok("PUT", `${job.path}/source`, { source: "x = 1\n" });
    await expect(job.run()).rejects.toThrow(/400.*no main/);
    await job.reaches();
  });

  test("is started by run_script, for the script's owner alone", async () => {
    const job = await addRunnable(portico, ['platform.result(run.params["n"] + 1)'], {
      key: author.key,
    });
    const runAs = (userId: string) =>
      toolCaller(portico)(
        "run_script",
        { name: job.name, args: { n: 1 } },
        { origin: "mcp", actor: actorWith(["author"], { userId }) },
      );
    expect(await runAs(author.id)).toMatchObject({
      status: "succeeded",
      result: 2,
      trigger: "mcp",
    });
    await expect(runAs("someone else")).rejects.toMatchObject({ code: "not_found" });
  });
});

describe("outputs", () => {
  test("are versioned, downloadable, and their script's owner's alone", async () => {
    const job = await addRunnable(portico, ['platform.export("Sales Q1", [run.params], "csv")']);
    const first = await job.run({ args: { n: "=1" } });
    await job.run({ args: { n: 2 } });
    const [{ download_url, view_url }] = first.outputs;
    const file = await get(download_url);
    expect(file.headers.get("content-disposition")).toContain("Sales%20Q1.csv");
    expect(await file.text()).toBe("n\r\n'=1\r\n");
    expect(await (await get(download_url.split("?")[0])).text()).toBe("n\r\n2\r\n");
    expect((await portico.ok("GET", `${job.path}/outputs`)).items).toMatchObject([{ version: 2 }]);

    for (const path of [download_url, view_url, `/api/v1/portal/runs/${first.run_id}`]) {
      expect((await get(path, author.key)).status).toBe(404);
      expect((await portico.fetch(path)).status).toBe(401);
    }
  });

  test("of several megabytes come back whole", async () => {
    const job = await addRunnable(portico, ['platform.export("big", "aé" * 3000000, "text")']);
    const [{ download_url }] = (await job.run()).outputs;
    expect((await (await get(download_url)).text()) === "aé".repeat(3_000_000)).toBe(true);
  });

  test("take new data into a page, which is shown sandboxed and outlives its runs", async () => {
    const job = await addRunnable(portico, [
      "if not run.params:",
      `    platform.export("board", '<script id="data">0</script>', "html")`,
      'platform.publish_data("board", run.params)',
    ]);
    expect((await job.run({ args: { n: 1 } })).error).toContain('no output named "board"');
    await job.run();
    const [{ view_url, version }] = (await job.run({ args: { n: 2 } })).outputs;
    const page = await get(view_url);
    expect([version, await page.text()]).toEqual([3, '<script id="data">{"n":2}</script>']);
    expect(page.headers.get("content-security-policy")).toMatch(
      /^sandbox allow-scripts; default-src 'none'/,
    );

    const sweepIn = (days: number) =>
      portico.services.core.sweeper.sweep(new Date(clock.now() + days * 86_400_000));
    await sweepIn(364);
    expect(await job.history()).toHaveLength(3);
    await sweepIn(366);
    expect(await job.history()).toEqual([]);
    const { items } = await portico.ok("GET", `${job.path}/outputs/board/versions`);
    expect(items).toMatchObject([{ version: 3, run_id: null }]);
  });

  test("go with their script, as do its runs and state", async () => {
    const job = await addRunnable(portico, [
      'platform.kv.set("k", 1)',
      'platform.export("o", [], "json")',
    ]);
    await job.run();
    await portico.ok("DELETE", job.path);
    const { script_runs, script_outputs, kv_entries } = await portico.dump();
    expect(JSON.stringify([script_runs, script_outputs, kv_entries])).not.toContain(job.id);
  });
});

describe("a schedule", () => {
  test("is checked when it is set, and holds on to main()", async () => {
    const job = await addRunnable(portico, ["pass"]);
    const put = (body: object) => portico.api("PUT", `${job.path}/schedule`, body);
    expect((await put({ cron: "every day" })).body.error.details).toMatchObject([
      { field: "cron" },
    ]);
    expect((await put({ cron: "0 9 * * *", timezone: "CEST+1" })).body.error.details).toMatchObject(
      [{ field: "timezone" }],
    );
    expect((await portico.api("GET", `${job.path}/schedule`)).status).toBe(404);

    await put({ cron: "0 9 * * *", enabled: false });
    expect((await portico.api("PUT", `${job.path}/source`, { source: "x = 1\n" })).text).toContain(
      "schedule",
    );
    expect((await portico.api("DELETE", job.path)).status).toBe(409);
    const { fires } = await portico.ok(
      "GET",
      "/portal/schedules/preview?cron=0+9+*+*+*&timezone=Asia/Tokyo",
    );
    expect(fires).toEqual(Array(5).fill(expect.stringMatching(/T00:00:00/)));
  });

  test("fires once at each change of the clocks, and only its latest fire after downtime", async () => {
    const job = await addRunnable(portico, ['platform.result([run.fire_time, run.params["to"]])']);
    clock.set("2027-03-27T12:00Z");
    await portico.ok("PUT", `${job.path}/schedule`, {
      cron: "30 2 * * *",
      timezone: "Europe/Berlin",
      args: { to: "ops" },
    });
    for (const time of ["00:31", "01:01", "01:31", "02:31"]) await tickAt(`2027-03-28T${time}Z`);
    await job.reaches("succeeded");
    await tickAt("2027-10-30T12:00Z");
    await job.reaches("succeeded", "succeeded");
    for (const time of ["00:31", "01:01", "01:31", "02:31"]) await tickAt(`2027-10-31T${time}Z`);
    await job.reaches("succeeded", "succeeded", "succeeded");

    await portico.ok("POST", `${job.path}/schedule/disable`);
    await tickAt("2027-11-05T12:00Z");
    const enabled = await portico.ok("POST", `${job.path}/schedule/enable`);
    expect(enabled.next_fire_at).toBe("2027-11-06T01:30:00.000Z");
    const sentBack = await portico.ok("PUT", `${job.path}/schedule`, {
      ...enabled,
      timeout_seconds: 5,
    });
    expect(sentBack).toMatchObject({
      args: { to: "ops" },
      timeout_seconds: 5,
      next_fire_at: enabled.next_fire_at,
    });
    await portico.ok("DELETE", `${job.path}/schedule`);
    const runs = await job.history();
    expect(runs.map((run) => run.fire_time.slice(5, 16))).toEqual([
      "03-28T01:00",
      "10-30T00:30",
      "10-31T00:30",
    ]);
    expect((await portico.ok("GET", `/portal/runs/${runs[0].run_id}`)).result).toEqual([
      "2027-03-28T01:00:00Z",
      "ops",
    ]);
  });

  test("records a fire during its previous run as skipped", async () => {
    const job = await addRunnable(portico, FOREVER);
    clock.set("2028-01-01T00:30Z");
    await portico.ok("PUT", `${job.path}/schedule`, { cron: "0 * * * *" });
    await tickAt("2028-01-01T01:00Z");
    await tickAt("2028-01-01T02:00Z");
    await job.reaches("running", "skipped_overlap");
    await portico.ok("DELETE", `${job.path}/schedule`);
    await cancel((await job.history())[0]);
  });

  test("that fails is listed as failing", async () => {
    const job = await addRunnable(portico, ['fail("no stock")'], { key: author.key });
    await job.run();
    clock.set("2029-01-01T00:30Z");
    await portico.ok("PUT", `${job.path}/schedule`, { cron: "0 * * * *" }, { key: author.key });
    await tickAt("2029-01-01T01:00Z");
    await job.reaches("failed", "failed");
    const failing = async (key: string) =>
      (await portico.ok("GET", "/portal/schedules?failing=true", undefined, { key })).items;
    expect(await failing(author.key)).toMatchObject([
      { script_name: job.name, last_run: { status: "failed" } },
    ]);
    expect(await failing((await addUser(portico, ["author"])).key)).toEqual([]);
  });
});
