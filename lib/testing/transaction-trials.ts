import { beforeAll, beforeEach, describe, expect, test } from "vitest";
import { ExactDecimal } from "@/lib/kernel/data/decimal";
import { publish } from "./endpoints";
import type { TestPortico } from "./portico";
import { createScript, dedent } from "./scripts";
import { toolCaller } from "./tools";

const DEBIT = `def debit(id = 1):
    row = platform.query("SELECT balance FROM accounts WHERE id = :id FOR UPDATE", params = {"id": id})["rows"][0]
    left = row["balance"] - 10
    platform.execute("UPDATE accounts SET balance = :left WHERE id = :id", params = {"left": left, "id": id})
    return left
`;

/** Two accounts of 100.00, and the means to debit them from a script that has `debit()` and `DB`. */
export function accountsOn(portico: TestPortico, connection: string) {
  const call = toolCaller(portico);
  const execute = (sql: unknown) => call("sql_execute", { sql, connection });
  let scratch: { id: string };
  beforeAll(async () => {
    scratch = await createScript(portico, "");
    await execute("CREATE TABLE accounts (id int PRIMARY KEY, balance decimal(18, 2))");
    return () => execute("DROP TABLE accounts");
  });
  beforeEach(async () => {
    await execute(["DELETE FROM accounts", "INSERT INTO accounts VALUES (1, 100), (2, 100)"]);
  });
  const source = (rest: string) => `DB = "${connection}"\n${DEBIT}${dedent(rest)}`;
  const workbench = (action: string, rest: string, fields = {}) =>
    portico.ok("POST", `/portal/scripts/${scratch.id}/${action}`, {
      source: source(rest),
      language: "python",
      ...fields,
    });
  return {
    source,
    draft: (rest: string, fields = {}) =>
      workbench("dry-run", rest, { allow_writes: true, ...fields }),
    runTests: async (rest: string) => (await workbench("test", rest)).tests,
    /** It takes the rows' locks, so it also shows that no transaction has been left open. */
    async balances() {
      const { rows } = await execute("SELECT balance FROM accounts ORDER BY id FOR UPDATE");
      return rows.map(({ balance }: { balance: ExactDecimal }) => balance.text);
    },
  };
}

/** What holds of `platform.transaction` on every kind of database. */
export function testTransactions(portico: TestPortico, connection: string, duplicateKey: string) {
  describe(`a transaction on ${connection}`, () => {
    const { source, draft, balances } = accountsOn(portico, connection);

    test.each([
      ["python", "with platform.transaction(DB):\n        left = debit()"],
      ["starlark", "left = platform.transaction(DB, function = debit)"],
    ])("concurrent debits leave the right balance, in %s", async (language, body) => {
      const handler = `def handle(req):\n    ${body}\n    return {"json": left}\n`;
      const endpoint = await publish(portico, source(handler), { language, methods: ["POST"] });
      const debit = async () => (await endpoint.call("", { method: "POST" })).text();
      const answers = await Promise.all([debit(), debit(), debit(), debit()]);
      expect(answers.sort()).toEqual(["60.00", "70.00", "80.00", "90.00"]);
      expect(await balances()).toEqual(["60.00", "100.00"]);
    });

    test("an error rolls it back, and the script goes on outside it", async () => {
      const run = await draft(`
        def main():
            try:
                with platform.transaction(DB):
                    debit(1)
                    raise KeyError("stop")
            except KeyError:
                platform.execute("UPDATE accounts SET balance = 5 WHERE id = 2", DB)
      `);
      expect(run.error).toBeNull();
      expect(await balances()).toEqual(["100.00", "5.00"]);
    });

    test("a statement that fails rolls it back, even if the script catches the error", async () => {
      const run = await draft(`
        def main():
            seen = []
            try:
                with platform.transaction(DB):
                    debit(1)
                    for work in (lambda: platform.execute("INSERT INTO accounts VALUES (1, 0)"), debit):
                        try:
                            work()
                        except PlatformError as error:
                            seen.append([error.code, error.sqlstate, "rolled back" in str(error)])
            except PlatformError as error:
                seen.append([error.code, error.sqlstate, "rolled back" in str(error)])
            return seen
      `);
      expect(run.result).toEqual(
        [false, true, true].map((it) => ["invalid_input", duplicateKey, it]),
      );
      expect(await balances()).toEqual(["100.00", "100.00"]);
    });

    test("a script that is stopped inside one leaves nothing, and no lock", async () => {
      const run = await draft(`
        def main():
            with platform.transaction(DB):
                debit()
                return "x" * 10**10
      `);
      expect(run.error).toMatch(/memory/);
      expect(await balances()).toEqual(["100.00", "100.00"]);
    });
  });
}
