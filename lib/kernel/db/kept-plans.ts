// A few of Portico's own statements run for every step of every run, and PostgreSQL spends more on
// parsing and planning them than on running them. Those are prepared under a name, but only on a
// connection that has a session to itself: behind a pooler, the name would be in some other session.
import type pg from "pg";

/** A plan that was made for an empty table must not outlast a burst that fills it. */
const PLAN_LIFETIME_MS = 3_000;

export type Repeated = pg.QueryConfig & { repeated?: true };

/** Marks a query as worth preparing. Its text must be one of a fixed few, with one good plan. */
export function repeated(text: string, values: unknown[] = []): Repeated {
  return { text, values, repeated: true };
}

/** A pooler gives its clients a process id of its own making. */
export async function hasOwnSession(client: pg.ClientBase): Promise<boolean> {
  const { processID } = client as pg.ClientBase & { processID: number };
  const same = await client.query("SELECT WHERE pg_catalog.pg_backend_pid() = $1", [processID]);
  return same.rowCount === 1;
}

/** The prepared statements of one session. */
export class KeptPlans {
  private readonly names = new Map<string, string>();
  private staleAt = performance.now() + PLAN_LIFETIME_MS;

  nameOf(text: string): string {
    const name = this.names.get(text) ?? `portico_${this.names.size}`;
    this.names.set(text, name);
    return name;
  }

  /** True once in each lifetime, and the caller then discards the plans. */
  haveGoneStale(): boolean {
    if (performance.now() < this.staleAt) return false;
    this.staleAt = performance.now() + PLAN_LIFETIME_MS;
    return true;
  }
}
