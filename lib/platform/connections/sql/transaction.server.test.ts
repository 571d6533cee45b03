import { describe, expect, onTestFinished, test, vi } from "vitest";
import { publish } from "@/lib/testing/endpoints";
import { bareCaller } from "@/lib/testing/mcp-client";
import { startPortico } from "@/lib/testing/portico";
import { createScript } from "@/lib/testing/scripts";
import { actorWith, toolCaller } from "@/lib/testing/tools";
import { accountsOn, testTransactions } from "@/lib/testing/transaction-trials";
import { TRANSACTION_SECONDS } from "./limits";
import { TransactionSlot } from "./transaction";

const portico = await startPortico();
const call = toolCaller(portico);

testTransactions(portico, "local", "23505");

describe("in a script", () => {
  const { source, draft, runTests, balances } = accountsOn(portico, "local");
  const UNTOUCHED = ["100.00", "100.00"];
  const toolsOf = (run) => run.calls.map(({ tool }) => tool);

  test("each step is recorded and audited, and an inner block joins the outer one", async () => {
    const run = await draft(`
      def main():
          with platform.transaction():
              platform.transaction(DB, debit)
              platform.kv.get("a read is allowed")
    `);
    const tools = ["sql_begin", "sql_query", "sql_execute", "kv_get", "sql_commit"];
    expect(toolsOf(run)).toEqual(tools);
    expect(await balances()).toEqual(["90.00", "100.00"]);
    const [commit] = (await portico.ok("GET", "/admin/audit?tool_name=sql_commit")).items;
    const { items } = await portico.ok("GET", `/admin/audit?session_id=${commit.session_id}`);
    const rows = items.filter(({ event_kind }) => event_kind === "tool_call");
    expect(rows.map(({ tool_name }) => tool_name).sort()).toEqual(tools.toSorted());
    const write = rows.find(({ tool_name }) => tool_name === "sql_execute");
    expect(write.parameters).toMatchObject({ connection: "local", in_transaction: true });
  });

  test("an error that leaves an inner block rolls the outer one back", async () => {
    const run = await draft(`
      def main():
          with platform.transaction():
              debit(1)
              try:
                  platform.transaction(function=lambda: [debit(2), 1 / 0])
              except ZeroDivisionError:
                  pass
    `);
    expect(run.error).toContain("rolled back by an earlier error in it: division by zero");
    expect(await balances()).toEqual(UNTOUCHED);
  });

  test("fail() rolls back in Starlark", async () => {
    const source = `
      def main():
          platform.transaction(function = lambda: [debit(), fail("no funds")])
    `;
    const run = await draft(source, { language: "starlark" });
    expect(run.error).toContain("no funds");
    expect(toolsOf(run).at(-1)).toBe("sql_rollback");
    expect(await balances()).toEqual(UNTOUCHED);
  });

  test.each([
    'platform.kv.set("a", 1)',
    'platform.call("kv_increment", {"key": "a"})',
    'platform.http("crm", "/", method="post")',
    'platform.email("mail", "a@example.com", "Hello", "Text")',
    'platform.execute("DELETE FROM accounts", "other")',
    'platform.transaction("other", debit)',
    'platform.export("report", [])',
    "time.sleep(0.001)",
    "platform.sleep(1)",
    'platform.wait("paid", 1)',
    'platform.ask("Pay?", ["admin"])',
    'platform.enqueue("main")',
  ])("%s is refused inside one, in a test too", async (statement) => {
    const source = `
      import time
      def main():
          with platform.transaction(DB):
              ${statement}
      def test_main():
          main()
    `;
    const refusal = "cannot be used inside a transaction";
    expect((await draft(source)).error).toContain(refusal);
    expect((await runTests(source))[0].error).toContain(refusal);
  });

  test("a script that ends with one open fails", async () => {
    const run = await draft(`
      def debits():
          with platform.transaction():
              yield debit()
      def main():
          found = debits()
          return next(found)
    `);
    expect(run.error).toContain("ended inside a transaction");
    expect(await balances()).toEqual(UNTOUCHED);
  });

  test("a commit that the database refuses raises, and leaves the script outside", async () => {
    const run = await draft(`
      def main():
          try:
              with platform.transaction():
                  debit()
                  platform.execute([
                      "CREATE TABLE late (n int UNIQUE DEFERRABLE INITIALLY DEFERRED)",
                      "INSERT INTO late VALUES (1), (1)",
                  ])
          except PlatformError as error:
              return [error.sqlstate, platform.query("SELECT to_regclass('late') AS t")["rows"]]
    `);
    expect(run.result).toEqual(["23505", [{ t: null }]]);
    expect(await balances()).toEqual(UNTOUCHED);
  });

  test("a declared tool can hold one, and an MCP client cannot", async () => {
    const script = await createScript(
      portico,
      source("def pay():\n    return platform.transaction(function = debit)\n"),
    );
    const tool = { name: "pay", function: "pay", description: "Debits.", enable_provider: true };
    await portico.ok("POST", `/portal/scripts/${script.id}/tools`, tool);
    const agent = bareCaller(portico.url, portico.adminKey);
    const names = await agent.toolNames();
    expect(names.filter((name) => name.startsWith("sql_")).sort()).toEqual([
      "sql_execute",
      "sql_query",
    ]);
    expect((await agent.call(names.find((name) => name.endsWith("pay"))!)).text).toBe("90.00");
    expect(await balances()).toEqual(["90.00", "100.00"]);
  });

  test("a request that failed in one replays against a fix, and writes nothing", async () => {
    const handler = (divisor: number) =>
      source(
        `def handle(req):\n    return {"json": platform.transaction(function = lambda: debit() / ${divisor})}\n`,
      );
    const endpoint = await publish(portico, handler(0), { methods: ["POST"] });
    expect((await endpoint.call("", { method: "POST" })).status).toBe(500);
    const [{ id }] = await endpoint.failures();
    const path = `${endpoint.api}/failures/${id}/replay`;
    expect((await portico.ok("POST", path, {})).error).toContain("division by zero");
    expect((await portico.ok("POST", path, { source: handler(2) })).result).toEqual({ json: 45 });
    expect(await balances()).toEqual(UNTOUCHED);
  });

  test("a draft that may not write stops at its start", async () => {
    const source = "def main():\n    platform.transaction(function=debit)\n";
    expect((await draft(source, { allow_writes: false })).error).toContain("before sql_begin");
  });

  test("a test replays one with its errors' codes, or stubs only its statements", async () => {
    const source = `
      def main():
          left = platform.transaction(function=debit)
          try:
              platform.transaction(function=lambda: platform.query("SELECT 1 / 0"))
          except PlatformError as error:
              return [str(left), error.code, error.sqlstate]
    `;
    const { run_id, result } = await draft(source);
    expect(result).toEqual(["90.00", "invalid_input", "22012"]);
    const tests = await runTests(`${source}
      def test_replay():
          testing.replay("${run_id}")
          assert main() == ["90.00", "invalid_input", "22012"]
      def test_stubs():
          testing.stub("sql_query", {"rows": [{"balance": 30}]})
          testing.stub("sql_query", PlatformError("deadlock", code="conflict", sqlstate="40P01"))
          testing.stub("sql_execute", {"row_count": 1})
          assert main() == ["20", "conflict", "40P01"]
      def test_own_errors():
          class Refused(PlatformError):
              code = 402
          assert (Refused("no").code, Refused("no").sqlstate, str(Refused("no"))) == (402, None, "no")
    `);
    expect(tests.map(({ error }) => error)).toEqual([null, null, null]);
    expect(await balances()).toEqual(["90.00", "100.00"]);
  });
});

describe("at the gate", () => {
  const { balances } = accountsOn(portico, "local");
  const sql = "UPDATE accounts SET balance = 0";

  async function begin(context = {}) {
    const transaction = new TransactionSlot();
    onTestFinished(() => transaction.close());
    await call("sql_begin", {}, { transaction, ...context });
    return (tool: string, args = {}) => call(tool, args, { transaction, ...context });
  }

  test("it takes a caller who may use sql_execute, and who need name nothing else", async () => {
    for (const [name, tool] of [
      ["reader", "sql_query"],
      ["writer", "sql_execute"],
    ]) {
      const persona = {
        roles: [name],
        tools: { allow: [tool] },
        connections: { allow: ["local"] },
      };
      await portico.ok("PUT", `/admin/personas/${name}`, persona);
    }
    await expect(begin({ actor: actorWith(["reader"]) })).rejects.toThrow("tool sql_execute");
    await expect(begin({ readOnly: true })).rejects.toThrow("read-only");
    await expect(call("sql_begin")).rejects.toThrow("Only a script");
    const step = await begin({ actor: actorWith(["writer"]) });
    await expect(step("sql_execute", { sql, connection: "other" })).rejects.toThrow("its own");
    await step("sql_execute", { sql });
    await step("sql_commit");
    expect(await balances()).toEqual(["0.00", "0.00"]);
  });

  test("another caller neither sees nor joins it, and goes on when its caller leaves", async () => {
    const caller = new AbortController();
    const step = await begin({ signal: caller.signal });
    await step("sql_execute", { sql });
    const waiting = balances();
    await step("sql_query", { sql: "SELECT 1" });
    caller.abort();
    expect(await waiting).toEqual(["100.00", "100.00"]);
  });

  test.each([
    ["waits for its script", undefined],
    ["runs a statement", "SELECT pg_sleep(600)"],
  ])("its time limit rolls it back while it %s", async (_, statement) => {
    const timers = vi.spyOn(globalThis, "setTimeout");
    onTestFinished(() => timers.mockRestore());
    const step = await begin();
    const [expire] = timers.mock.calls.findLast(
      ([{ name }, ms]) => name === "expire" && ms === TRANSACTION_SECONDS * 1000,
    )!;
    await step("sql_execute", { sql });
    const slow = statement && step("sql_query", { sql: statement }).catch((error) => error.code);
    await portico.services.core.revisions.fresh();
    await new Promise((resolve) => setImmediate(resolve));
    expire();
    if (slow) expect(await slow).toBe("timeout");
    await expect(step("sql_commit")).rejects.toThrow("limit of 15 s, and was rolled back");
    expect(await balances()).toEqual(["100.00", "100.00"]);
  });
});
