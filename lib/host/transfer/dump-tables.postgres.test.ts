import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { withTransaction } from "@/lib/kernel/db/with-transaction";
import { freshEnvironment } from "@/lib/testing/portico";
import { dumpTables } from "./dump-tables";

test("large rows that follow small ones are not all read at once", async () => {
  const pool = new pg.Pool({ connectionString: (await freshEnvironment()).DATABASE_URL });
  onTestFinished(() => pool.end());
  // Two partitions, whose rows are in the same places.
  await pool.query(`
    CREATE TABLE entries (n int, body text) PARTITION BY LIST ((n % 2));
    CREATE TABLE even PARTITION OF entries FOR VALUES IN (0);
    CREATE TABLE odd PARTITION OF entries FOR VALUES IN (1);
    INSERT INTO entries
    SELECT n, repeat('x', CASE WHEN n > 4000 THEN 200000 ELSE 1 END) FROM generate_series(1, 4100) n`);

  const dumped = new Map<number, number>();
  let rowCount = 0;
  let mostAtOnce = 0;
  await withTransaction(pool, async (client) => {
    async function query(...args: [string, unknown[]?]) {
      const result = await client.query(...args);
      mostAtOnce = Math.max(mostAtOnce, JSON.stringify(result.rows).length);
      return result;
    }
    for await (const entry of dumpTables({ query } as any)) {
      for (const row of entry.type === "rows" ? entry.rows : []) {
        const [n, body] = row.slice(1, -1).split(",");
        dumped.set(Number(n), body!.length);
        rowCount++;
      }
    }
  });
  expect([rowCount, dumped.size]).toEqual([4100, 4100]);
  expect([...dumped].filter(([n, length]) => length !== (n > 4000 ? 200_000 : 1))).toEqual([]);
  expect(mostAtOnce).toBeLessThan(1_000_000);
});
