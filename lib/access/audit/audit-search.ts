import type { Database } from "@/lib/kernel/db/database";

export interface AuditFilter {
  source?: string;
  event_kind?: string;
  tool_name?: string;
  principal?: string;
  session_id?: string;
  success?: boolean;
  from?: Date;
  to?: Date;
}

export interface StoredEvent {
  /** `<milliseconds>-<serial>`: the primary key, so it is also a place to go on from. */
  id: string;
  occurred_at: Date;
  source: string;
  event_kind: string;
  tool_name: string;
  principal: string;
  session_id: string;
  user_id: string | null;
  success: boolean | null;
  error: string | null;
  duration_ms: number | null;
  parameters: string;
}

export const EVENT_ID = /^\d{1,14}-\d{1,18}$/;

/** Those that usually match the fewest rows come first. */
const EXACT_FILTERS = ["session_id", "principal", "tool_name", "event_kind", "source"] as const;

/**
 * Lets the planner use one index, the likeliest. It takes filters to be independent, so it would
 * guess that two leave a few rows, and read a million of them to sort.
 */
function withOneIndex([first = "true", ...rest]: string[]): string[] {
  return [first, ...rest.map((condition) => `CASE WHEN ${condition} THEN true ELSE false END`)];
}

function keyOf(id: string): [Date, string] {
  const [milliseconds, serial = ""] = id.split("-");
  return [new Date(Number(milliseconds)), serial];
}

/** A filter that no index serves may have to read the whole log. */
const SEARCH_DEADLINE_MS = 60_000;

async function select(db: Database, clauses: string, values: unknown[]): Promise<StoredEvent[]> {
  type Row = Omit<StoredEvent, "id"> & { serial: string };
  const text = `SELECT * FROM audit_events ${clauses}`;
  const query = { text, values, query_timeout: SEARCH_DEADLINE_MS };
  const { rows } = await db.pool.query<Row>(query);
  return rows.map(({ serial, ...row }) => ({
    id: `${row.occurred_at.getTime()}-${serial}`,
    ...row,
  }));
}

export async function findEvent(db: Database, id: string): Promise<StoredEvent | undefined> {
  const [event] = await select(db, "WHERE occurred_at = $1 AND serial = $2", keyOf(id));
  return event;
}

/** Newest first, going on after the event `after`. A deep page costs what the first does. */
export function searchEvents(
  db: Database,
  filter: AuditFilter,
  after: string | undefined,
  take: number,
): Promise<StoredEvent[]> {
  const values: unknown[] = [];
  const bind = (value: unknown): string => `$${values.push(value)}`;
  const matches = EXACT_FILTERS.filter((column) => filter[column] !== undefined).map(
    (column) => `${column} = ${bind(filter[column])}`,
  );
  // Failures are rare, and have an index of their own.
  if (filter.success === false) matches.splice(filter.session_id ? 1 : 0, 0, "NOT success");
  if (filter.success === true) matches.push("success");
  const conditions = withOneIndex(matches);
  if (filter.from) conditions.push(`occurred_at >= ${bind(filter.from)}`);
  if (filter.to) conditions.push(`occurred_at <= ${bind(filter.to)}`);
  if (after) {
    const [at, serial] = keyOf(after).map(bind);
    // The plain comparison is the one that rules partitions out.
    conditions.push(`occurred_at <= ${at}`, `(occurred_at, serial) < (${at}, ${serial})`);
  }
  const order = `ORDER BY occurred_at DESC, serial DESC LIMIT ${bind(take)}`;
  return select(db, `WHERE ${conditions.join(" AND ")} ${order}`, values);
}
