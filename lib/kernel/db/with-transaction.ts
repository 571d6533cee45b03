import type pg from "pg";
import { BULK_DEADLINE_MS, ServerClient } from "./server-client";

function setDeadline(client: pg.ClientBase, deadlineMs: number | undefined): void {
  if (client instanceof ServerClient) client.deadlineMs = deadlineMs;
}

/** A transaction on the plain driver, for what Prisma does not do: scripts of DDL, and cursors. */
export async function withTransaction<Result>(
  pool: pg.Pool,
  work: (client: pg.PoolClient) => Promise<Result>,
): Promise<Result> {
  const client = await pool.connect();
  try {
    await client.query("BEGIN");
    setDeadline(client, BULK_DEADLINE_MS);
    const result = await work(client);
    await client.query("COMMIT");
    setDeadline(client, undefined);
    client.release();
    return result;
  } catch (error) {
    setDeadline(client, undefined);
    await client.query("ROLLBACK").then(
      () => client.release(),
      () => client.release(true),
    );
    throw error;
  }
}
