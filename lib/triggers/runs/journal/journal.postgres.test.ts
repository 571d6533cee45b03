import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { DAY_MS } from "@/lib/kernel/base/time";
import { startPortico, TestClock, type TestPortico } from "@/lib/testing/portico";
import { createScript, dedent, saveScript } from "@/lib/testing/scripts";
import { MAX_JOURNAL_BYTES } from "./journal";
import { JournalTable } from "./journal-table";
import { JournalWriter } from "./journal-writer";
import { LiveStep } from "./live-step";

const clock = new TestClock();
let portico: TestPortico;

/** What each path has been sent. A path that is `held` does not answer, and one that is `down` gives 503. */
const received = new Map<string, string[]>();
const [held, down] = [new Set<string>(), new Set<string>()];
const partner = http.createServer(async (request, response) => {
  const path = request.url!.split("?")[0]!;
  const body = (await text(request)) + (request.headers["idempotency-key"] ?? "");
  received.set(path, [...(received.get(path) ?? []), body]);
  if (held.has(path)) return;
  const items = Array.from({ length: 500 }, (_, n) => ({ n, note: `record ${n} of ${body}` }));
  response.writeHead(down.has(path) ? 503 : 200, { "content-type": "application/json" });
  response.end(JSON.stringify(path === "/page" ? items : { access_token: "planted-token-7f3a" }));
});

const sql = (statement: string) =>
  portico.ok("POST", "/admin/connections/local/sql", { sql: statement, write: true });
const marks = async (name: string) =>
  (await sql(`SELECT FROM marks WHERE name = '${name}'`)).row_count;

beforeAll(async () => {
  portico = await startPortico({ clock, env: { PORTICO_TOOL_RATE_LIMIT: "20" } });
  await once(partner.listen(0, "127.0.0.1"), "listening");
  const base_url = `http://127.0.0.1:${(partner.address() as AddressInfo).port}`;
  await portico.ok("PUT", "/admin/connections/partner", { kind: "http", base_url });
  const hasty = { kind: "http", base_url, timeout_seconds: 1 };
  await portico.ok("PUT", "/admin/connections/hasty", hasty);
  await sql("CREATE TABLE marks (name text)");
});
afterEach(() => {
  vi.restoreAllMocks();
  clock.advance(60_000);
});
afterAll(() => void partner.close().closeAllConnections());

async function start(source: string, body = {}) {
  const script = await createScript(portico, source, { language: "python" });
  const { run_id: id } = await portico.ok("POST", `/portal/scripts/${script.id}/runs`, body);
  const path = `/portal/runs/${id}`;
  const read = () => portico.ok("GET", path);
  return {
    id,
    path,
    script,
    read,
    calls: (query = "") => portico.ok("GET", `${path}/calls${query}`),
    resume: (given = {}) => portico.api("POST", `${path}/resume`, given),
    async save(next: string) {
      expect((await saveScript(portico, script.id, next)).body.error).toBeUndefined();
    },
    async ended() {
      await expect.poll(async () => (await read()).finished_at, { timeout: 120_000 }).toBeTruthy();
      return read();
    },
    async failure() {
      const failures = `/portal/scripts/${script.id}/failures`;
      return `${failures}/${(await portico.ok("GET", failures)).items[0].id}`;
    },
    /** What another replica does when this one's lease has lapsed. */
    async takeOver() {
      await portico.sql(
        `UPDATE script_runs SET status = 'queued', lease = NULL, progress = 0
         WHERE id = $1 AND status = 'running'`,
        [id],
      );
      await portico.services.runs.ticker.tickNow();
    },
  };
}

const arrives = (path: string, times = 1) =>
  expect.poll(() => received.get(path)?.length).toBe(times);

/** Has the first `beforeCommit` stand still once its entry is stored, as a paused replica would. */
function hangBeforeCommit() {
  const { beforeCommit } = LiveStep.prototype;
  const hung = { wake: undefined as (() => void) | undefined };
  vi.spyOn(LiveStep.prototype, "beforeCommit").mockImplementationOnce(async function (
    this: LiveStep,
    ...given
  ) {
    await beforeCommit.apply(this, given);
    await new Promise<void>((resolve) => (hung.wake = resolve));
  });
  return hung;
}

describe("a run that is cut short", () => {
  test("goes on with the same clock, random numbers, errors, outputs and log", async () => {
    held.add("/same");
    const run = await start(`
      import random, time
      def main():
          seen = [time.time() for _ in range(3000)][-1], random.random()
          print("once")
          try:
              platform.execute("INSERT INTO nowhere VALUES (1)")
          except PlatformError as error:
              state = error.sqlstate
          version = platform.export("out", [[1]], "csv")["version"]
          total = platform.kv.increment("total", by=10**20)
          platform.http("partner", "/same", method="PUT", json=[seen, platform.uuid()])
          return [state, version, str(total), platform.kv.get("total") == total]`);
    await arrives("/same");
    held.delete("/same");
    await run.takeOver();
    const { outputs, ...ended } = await run.ended();
    expect(ended).toMatchObject({ result: ["42P01", 1, `${10n ** 20n}`, true], log: "once\n" });
    expect(outputs).toHaveLength(1);
    const [first, second] = received.get("/same")!;
    expect(second).toBe(first);
  });

  test("by SIGTERM goes on after the restart", async () => {
    const run = await start(`
      import time
      def main():
          platform.kv.increment("before")
          print("ready")
          while not platform.query("SELECT FROM marks WHERE name = 'restarted'")["row_count"]:
              time.sleep(0.05)
          return platform.kv.get("before")`);
    await expect.poll(async () => (await run.read()).log).toBe("ready\n");
    await portico.restart();
    await sql("INSERT INTO marks VALUES ('restarted')");
    expect(await run.ended()).toMatchObject({ status: "succeeded", result: 1, attempt: 1 });
  });

  test("in a POST waits for a person, who can send it again or stop", async () => {
    const source = (path: string) => `
      def main():
          platform.kv.increment("before")
          platform.http("partner", "${path}", method="POST", json={"password": "planted-pw-1"})
          return platform.kv.get("before")`;
    for (const path of ["/again", "/stop"]) {
      held.add(path);
      const run = await start(source(path));
      await arrives(path);
      held.delete(path);
      await run.takeOver();
      const { status, error } = await run.ended();
      expect([status, error]).toEqual(["interrupted", expect.stringContaining(`"${path}"`)]);
      const { unknown_call } = await run.calls();
      expect(unknown_call).toMatchObject({ number: 2, status: "sending", args: { path } });
      expect(JSON.stringify([error, unknown_call])).not.toContain("planted");
      expect((await run.resume()).body.error.message).toContain('{"send_again": 2}');
      if (path === "/stop") await portico.ok("POST", `${run.path}/cancel`);
      const clicks = await Promise.all([1, 2].map(() => run.resume({ send_again: 2 })));
      const accepted = clicks.filter((click) => click.status === 200);
      const expected = path === "/stop" ? { status: "cancelled" } : { result: 1 };
      expect(await run.ended()).toMatchObject(expected);
      expect(accepted).toHaveLength(path === "/stop" ? 0 : 1);
      expect(received.get(path)).toHaveLength(1 + accepted.length);
    }
  });

  test("before a COMMIT ends that transaction, and makes its block again", async () => {
    const hung = hangBeforeCommit();
    const run = await start(`
      def main():
          with platform.transaction():
              platform.execute("INSERT INTO marks VALUES ('block')")
              platform.execute("INSERT INTO marks VALUES ('block')")`);
    await expect.poll(() => hung.wake).toBeDefined();
    await run.takeOver();
    expect((await run.ended()).status).toBe("succeeded");
    hung.wake!();
    expect(await marks("block")).toBe(2);
    expect((await run.calls()).total).toBe(4);
  });

  test("after a COMMIT is given that write's result", async () => {
    const { add } = JournalWriter.prototype;
    vi.spyOn(JournalWriter.prototype, "add").mockImplementation(function (
      this: JournalWriter,
      number,
      entry,
    ) {
      if (entry.status === "sending") add.call(this, number, entry);
    });
    const run = await start(`
      def main():
          made = platform.execute("INSERT INTO marks VALUES ('made') RETURNING name")
          while not platform.query("SELECT FROM marks WHERE name = 'taken over'")["row_count"]:
              pass
          return made["rows"]`);
    await expect.poll(() => marks("made")).toBe(1);
    await run.takeOver();
    await sql("INSERT INTO marks VALUES ('taken over')");
    expect((await run.ended()).result).toEqual([{ name: "made" }]);
    expect(await marks("made")).toBe(1);
  });

  test("stops, with both calls shown, if it no longer makes the call that its journal has", async () => {
    held.add("/differs");
    const alerted = vi.spyOn(portico.services.alerts, "failed");
    const source = `
      def main():
          platform.kv.set("first", 1)
          platform.http("partner", "/differs", method="PUT")`;
    const run = await start(source);
    await arrives("/differs");
    await run.save(source.replace("first", "other"));
    await portico.sql("UPDATE script_runs SET version = 2 WHERE id = $1", [run.id]);
    await run.takeOver();
    expect((await run.ended()).error).toMatch(
      /call 1 differs.*\nIt was: .*first.*\nIt is now: .*other/,
    );
    await expect
      .poll(() => alerted.mock.calls.find(([{ page }]) => page.endsWith(run.id))?.[0].message)
      .toBe("The run cannot go on, since call 1 differs from its journal.");
    alerted.mockRestore();
  });

  test("has only the rest of its time", async () => {
    const run = await start(`
      def main():
          platform.kv.set("begun", 1)
          while True:
              pass`);
    await expect.poll(async () => (await run.calls()).total).toBe(1);
    await portico.sql("UPDATE script_runs SET used_ms = 599900 WHERE id = $1", [run.id]);
    await run.takeOver();
    expect((await run.ended()).error).toBe("It ran past its time limit of 600 s.");
  });

  test("is interrupted if it keeps dying with no progress, or is from before journals", async () => {
    for (const [state, resumed] of [
      ["stalls = 9, progress = 0, lease = 'dead'", 200],
      ["wrote = true, lease = NULL", 409],
    ] as const) {
      const run = await start("import time\ndef main():\n    time.sleep(500)");
      await expect.poll(async () => (await run.read()).status).toBe("running");
      await portico.sql(
        `UPDATE script_runs SET ${state}, lease_until = now() - interval '1 s' WHERE id = $1`,
        [run.id],
      );
      expect((await run.ended()).status).toBe("interrupted");
      expect((await run.resume()).status).toBe(resumed);
      await portico.ok("POST", `${run.path}/cancel`);
    }
  });
});

describe("an intent on the server of its own write", () => {
  test("is the only entry that does not wait for the disk", async () => {
    await portico.sql(`
      CREATE TABLE commits (run_id text, number int, setting text);
      CREATE FUNCTION note_commit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        INSERT INTO commits VALUES (NEW.run_id, NEW.number, current_setting('synchronous_commit'));
        RETURN NULL;
      END $$;
      CREATE CONSTRAINT TRIGGER noted AFTER INSERT ON script_run_calls INITIALLY DEFERRED
        FOR EACH ROW EXECUTE FUNCTION note_commit()`);
    onTestFinished(async () => {
      await portico.sql("DROP FUNCTION note_commit CASCADE; DROP TABLE commits");
    });
    const run = await start(`
      def main():
          platform.execute("INSERT INTO marks VALUES ('lazy')")
          platform.kv.increment("after")
          platform.http("partner", "/eager", method="POST")`);
    expect((await run.ended()).status).toBe("succeeded");
    const noted = "SELECT setting FROM commits WHERE run_id = $1 ORDER BY number";
    const settings = (await portico.sql(noted, [run.id])).map(({ setting }) => setting);
    expect(settings).toEqual(["off", "on", "on"]);
  });

  test("leaves no gap if a crash takes it, after a COMMIT that flushed nothing", async () => {
    const { beforeCommit } = LiveStep.prototype;
    vi.spyOn(LiveStep.prototype, "beforeCommit").mockImplementationOnce(async function (
      this: LiveStep,
      ...given
    ) {
      await beforeCommit.apply(this, given);
      await portico.sql("DELETE FROM script_run_calls WHERE run_id = $1", [this.runId]);
    });
    const run = await start(`
      def main():
          platform.kv.get("first")
          platform.execute("DELETE FROM marks WHERE false")
          platform.execute("INSERT INTO marks VALUES ('after the loss')")`);
    expect((await run.ended()).status).toBe("succeeded");
    const stored = "SELECT number FROM script_run_calls WHERE run_id = $1 ORDER BY number";
    expect((await portico.sql(stored, [run.id])).map(({ number }) => number)).toEqual([1, 2, 3]);
    expect(await marks("after the loss")).toBe(1);
  });
});

describe("resuming a failed run", () => {
  const SYNC = `
    def main():
        stamp = platform.uuid()
        for n in range(3):
            platform.kv.get("cursor")
            with platform.transaction():
                platform.execute("INSERT INTO marks VALUES (:name)", params={"name": run.run_id})
            platform.kv.set("stamp", stamp)
            100 // (2 - n)
        return platform.kv.increment("done")`;

  test("goes on with a fixed version, which may read differently", async () => {
    const run = await start(SYNC);
    expect((await run.ended()).error).toContain("ZeroDivisionError");
    await run.save(SYNC.replace("2 - n", "9 - n").replace('get("cursor")', 'get("other")'));
    expect((await run.resume()).body).toMatchObject({ run_id: run.id, version: 2, error: null });
    expect(await run.ended()).toMatchObject({ status: "succeeded", result: 1 });
    expect(await marks(run.id)).toBe(3);
    expect((await run.resume()).status).toBe(409);
  });

  test("is refused, and changes nothing, if the version would not have made its writes", async () => {
    const run = await start(SYNC);
    const failed = await run.ended();
    for (const [from, to, reason] of [
      ['set("stamp"', 'set("other"', /call 5: kv_set.*"stamp".*\n.*instead: kv_set.*"other"/],
      ["range(3)", "range(1)", /instead: kv_increment/],
      ["100 //", "return 1 +", /ends before that call/],
      ["2 - n", "n", /fails before that call: ZeroDivisionError/],
    ] as const) {
      await run.save(SYNC.replace(from, to));
      const { status, body } = await run.resume();
      expect([status, body.error.message]).toEqual([409, expect.stringMatching(reason)]);
    }
    expect(await run.read()).toEqual(failed);
    expect(await marks(run.id)).toBe(3);
  });

  test("makes the failed call again: a read, a statement or a request that was refused", async () => {
    down.add("/read").add("/write");
    const run = await start(`
      def main():
          platform.kv.increment("before")
          assert platform.http("partner", "/read")["status"] == 200, "read"
          platform.execute("INSERT INTO later VALUES (1)")
          key = {"Idempotency-Key": platform.uuid() + platform.now()}
          sent = platform.http("partner", "/write", method="POST", headers=key)
          assert sent["status"] == 200, "write"
          return platform.kv.get("before"), platform.query("SELECT FROM later")["row_count"]`);
    for (const [error, fix] of [
      ["read", () => down.delete("/read")],
      ["later", () => sql("CREATE TABLE later (n int)")],
      ["write", () => down.delete("/write")],
    ] as const) {
      expect((await run.ended()).error).toContain(error);
      await fix();
      expect((await run.resume()).status).toBe(200);
    }
    expect((await run.ended()).result).toEqual([1, 1]);
    expect(new Set(received.get("/write")).size).toBe(1);
  });

  test("asks before it repeats a POST that timed out", async () => {
    held.add("/slow");
    const run = await start('def main():\n    platform.http("hasty", "/slow", method="POST")');
    expect((await run.ended()).status).toBe("failed");
    expect((await run.calls()).unknown_call.number).toBe(1);
    expect((await run.resume()).status).toBe(409);
    await portico.ok("PUT", "/admin/connections/hasty", {
      ...(await portico.ok("GET", "/admin/connections/hasty")),
      timeout_seconds: 60,
    });
    held.delete("/slow");
    await run.resume({ send_again: 1 });
    expect((await run.ended()).status).toBe("succeeded");
  });

  test("is refused once it has been started afresh, also in the same moment", async () => {
    const [first, second] = [await start(SYNC), await start(SYNC)];
    const afresh = async ({ id }: typeof first) =>
      (await portico.ok("POST", "/portal/runs/retry", { run_ids: [id], afresh: true })).items[0];
    for (const run of [first, second]) {
      await run.ended();
      await run.save(SYNC.replace("2 - n", "9"));
    }
    await portico.sql("UPDATE script_runs SET status = 'interrupted' WHERE id = $1", [first.id]);
    await afresh(first);
    expect((await first.read()).status).toBe("cancelled");

    // The fresh start comes while the resume is trying the new version.
    const { read } = JournalTable.prototype;
    let successor = "";
    vi.spyOn(JournalTable.prototype, "read").mockImplementation(async function (
      this: JournalTable,
      id,
    ) {
      if (id === second.id) successor ||= (await afresh(second)).new_run_id;
      return read.call(this, id);
    });
    expect((await second.resume()).status).toBe(409);
    expect((await second.resume()).body.error.message).toContain(`afresh as run ${successor}`);
  });

  test("is refused once its journal has been swept", async () => {
    const [failed, succeeded] = [await start(SYNC), await start(SYNC.replace("2 - n", "9"))];
    await Promise.all([failed.ended(), succeeded.ended()]);
    const totalsAfter = async (days: number) => {
      await portico.sql("UPDATE script_runs SET finished_at = $2 WHERE id = ANY($1)", [
        [failed.id, succeeded.id],
        new Date(clock.now() - days * DAY_MS),
      ]);
      await portico.services.core.sweeper.sweep();
      return [(await failed.calls()).total, (await succeeded.calls()).total];
    };
    expect(await totalsAfter(6)).toEqual([15, 16]);
    expect(await totalsAfter(8)).toEqual([15, 0]);
    expect(await totalsAfter(31)).toEqual([0, 0]);
    expect((await failed.resume()).body.error.message).toContain("no longer known");
  });
});

test("a run's calls and log are shown as it runs, with stand-ins, and are stored encrypted", async () => {
  const run = await start(`
    import time
    def main():
        token = platform.http("partner", "/token", method="POST")["json"]["access_token"]
        platform.http("partner", "/use?t=" + token)
        platform.kv.get("Zebedee " * 40, default="x" * 5000)
        print("got", token)
        time.sleep(500)`);
  await expect.poll(async () => (await run.calls()).log).toBe("got stand-in-000001\n");
  const first = await run.calls("?limit=2");
  expect(first).toMatchObject({ total: 3, next_cursor: "2", unknown_call: null });
  expect(first.items).toMatchObject([
    { number: 1, writes: true, status: "succeeded", result: { status: 200 } },
    { number: 2, writes: false, args: { path: "/use?t=stand-in-000001" } },
  ]);
  const rest = await run.calls("?cursor=2");
  expect(rest).toMatchObject({ items: [{ number: 3, abridged: true }], next_cursor: null });
  expect((await run.calls("?order=desc&limit=1")).items).toEqual(rest.items);
  expect(JSON.stringify([first, rest])).not.toContain("planted");
  const stored = await portico.sql("SELECT encode(sealed, 'escape') FROM script_run_calls");
  expect(JSON.stringify(stored)).not.toMatch(/planted|Zebedee|kv_get/);
  await portico.ok("POST", `${run.path}/cancel`);
});

test("a long run outlasts the rate limit, and its failure replays and becomes a test", async () => {
  held.add("/midway");
  const source = dedent(`
    def main():
        token = platform.http("partner", "/token", method="POST")["json"]["access_token"]
        total = 0
        for page in range(run.params["pages"]):
            total += len(platform.http("partner", "/page", query={"page": page, "t": token})["json"])
        for n in range(1100):
            total += platform.kv.get(f"item {n}", default=1)
        platform.http("partner", "/midway", method="PUT", json=[platform.uuid(), platform.now()])
        print(token, platform.export("out", [[total]], "csv")["version"])
        return total // 0`);
  const run = await start(source, { args: { pages: 30 } });
  await expect.poll(() => received.get("/midway"), { timeout: 120_000 }).toHaveLength(1);
  held.delete("/midway");
  await run.takeOver();
  const { error, log } = await run.ended();
  expect([error, log]).toEqual([expect.stringContaining("ZeroDivision"), "stand-in-000001 1\n"]);

  const route = await run.failure();
  const failure = await portico.ok("GET", route);
  expect(failure).toMatchObject({ request_id: run.id, not_replayable: null, log });
  expect(failure.calls.at(-1).tool).toBe("export");
  expect(await portico.ok("POST", `${route}/replay`, {})).toMatchObject({ error, log });
  const fixed = source.replace("// 0", "// 1");
  const replayed = await portico.ok("POST", `${route}/replay`, { source: fixed });
  expect(replayed.result).toBe(16_100);
  expect(JSON.stringify([failure, replayed])).not.toContain("planted");
  const made = await portico.ok("POST", `${route}/test`, {});
  const refused = await saveScript(portico, run.script.id, made.source);
  expect(JSON.stringify(refused.body)).toContain("ZeroDivisionError");
  await run.save(made.source.replace("// 0", "// 1"));
}, 180_000);

test("a write's audit row is stored before the write is made, and gets its outcome", async () => {
  const hung = hangBeforeCommit();
  const run = await start(`
    def main():
        platform.kv.set("a", 1)
        return platform.execute("INSERT INTO marks VALUES ('audited')")`);
  const rows = () =>
    portico.sql("SELECT success FROM audit_events WHERE session_id = $1 AND tool_name = $2", [
      run.id,
      "sql_execute",
    ]);
  await expect.poll(() => hung.wake).toBeDefined();
  expect(await rows()).toEqual([{ success: null }]);
  hung.wake!();
  expect((await run.ended()).result).toEqual({ columns: [], rows: [], row_count: 1 });
  await expect.poll(rows).toEqual([{ success: true }]);
});

test("a run whose journal is full fails at its next call, which it cannot catch", async () => {
  const { add } = JournalWriter.prototype;
  vi.spyOn(JournalWriter.prototype, "add").mockImplementationOnce(function (
    this: JournalWriter,
    ...given
  ) {
    this.bytes += MAX_JOURNAL_BYTES;
    add.apply(this, given);
  });
  const run = await start(`
    def main():
        platform.kv.get("large")
        try:
            platform.execute("INSERT INTO marks VALUES ('full')")
        except Exception:
            pass`);
  expect((await run.ended()).error).toContain("past the limit of 128 MiB");
  expect(await marks("full")).toBe(0);
});
