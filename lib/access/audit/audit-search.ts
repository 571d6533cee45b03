import type { Database } from "@/lib/kernel/db/database";

export interface AuditFilter {
  source?: string;
  event_kind?: string;
  tool_name?: string;
  principal?: string;
  session_id?: string;
  caller?: string;
  key_id?: string;
  /** The values in a REST call's path, by their names in its route. */
  target?: Record<string, string>;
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
  caller: string | null;
  key_id: string | null;
  success: boolean | null;
  error: string | null;
  duration_ms: number | null;
  parameters: string;
}

export const EVENT_ID = /^\d{1,14}-\d{1,18}$/;

/**
 * What each exact filter compares. Those that usually match the fewest rows come first. The two
 * functions, and their indexes, are in the migration `audit_callers`.
 */
const SEARCHED = {
  session_id: "session_id",
  key_id: 'audit_key_id(source, parameters) COLLATE "C"',
  caller: 'audit_caller(source, principal, parameters) COLLATE "C"',
  principal: "principal",
  tool_name: "tool_name",
  event_kind: "event_kind",
  source: "source",
};

const NEWEST_FIRST = "ORDER BY occurred_at DESC, serial DESC";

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

async function select(db: Database, rows: string, values: unknown[]): Promise<StoredEvent[]> {
  type Row = Omit<StoredEvent, "id"> & { serial: string; alike_before: unknown };
  const text = `
    SELECT *, ${SEARCHED.caller} AS caller, ${SEARCHED.key_id} AS key_id
    FROM (${rows}) AS found ${NEWEST_FIRST}`;
  const query = { text, values, query_timeout: SEARCH_DEADLINE_MS };
  return (await db.pool.query<Row>(query)).rows.map(({ serial, alike_before: _, ...row }) => ({
    id: `${row.occurred_at.getTime()}-${serial}`,
    ...row,
  }));
}

export async function findEvent(db: Database, id: string): Promise<StoredEvent | undefined> {
  const row = "SELECT * FROM audit_events WHERE occurred_at = $1 AND serial = $2";
  const [event] = await select(db, row, keyOf(id));
  return event;
}

/** The ways that `parameters` may spell one of its fields. A version's number can be either. */
function spellings(name: string, value: string): string[] {
  const field = `${JSON.stringify(name)}:`;
  return [field + JSON.stringify(value), ...(/^\d+$/.test(value) ? [`${field}${value},`] : [])];
}

function conditionsOf(filter: AuditFilter, bind: (value: unknown) => string): string[] {
  const matches = Object.entries(SEARCHED).flatMap(([name, searched]) => {
    const value = filter[name as keyof typeof SEARCHED];
    return value === undefined ? [] : `${searched} = ${bind(value)}`;
  });
  // Failures are rare, and have an index of their own.
  if (filter.success === false) matches.splice(filter.session_id ? 1 : 0, 0, "NOT success");
  if (filter.success === true) matches.push("success");
  for (const [name, value] of Object.entries(filter.target ?? {})) {
    const found = spellings(name, value).map((text) => `strpos(parameters, ${bind(text)}) > 0`);
    matches.push(found.join(" OR "));
  }
  const conditions = withOneIndex(matches);
  if (filter.from) conditions.push(`occurred_at >= ${bind(filter.from)}`);
  if (filter.to) conditions.push(`occurred_at <= ${bind(filter.to)}`);
  return conditions;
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
  const conditions = conditionsOf(filter, bind);
  const [at, serial] = after ? keyOf(after).map(bind) : [];
  // The plain comparison is the one that rules partitions out.
  if (after) conditions.push(`occurred_at <= ${at}`);
  const isOlder = (place: string): string =>
    after ? `(occurred_at, ${place}) < (${at}, ${serial})` : "true";
  const limit = `LIMIT ${bind(take)}`;
  const matching = `SELECT * FROM audit_events WHERE ${conditions.join(" AND ")}`;

  const byCallerOrKey =
    (filter.caller ?? filter.key_id) !== undefined &&
    !filter.session_id &&
    filter.success !== false;
  if (!byCallerOrKey) {
    return select(db, `${matching} AND ${isOlder("serial")} ${NEWEST_FIRST} ${limit}`, values);
  }
  // Those indexes hold only the last row of a burst, and whatever it matches, the others do.
  const bursts = `
    ${matching} AND alike_before IS NOT NULL AND ${isOlder("serial - alike_before")}
    ${NEWEST_FIRST} ${limit}`;
  const rows = `
    SELECT each.* FROM (${bursts}) AS burst, LATERAL (
      SELECT * FROM audit_events
      WHERE occurred_at = burst.occurred_at AND ${isOlder("serial")}
        AND serial BETWEEN burst.serial - burst.alike_before AND burst.serial
      ORDER BY serial DESC ${limit}) AS each
    ORDER BY burst.occurred_at DESC, burst.serial DESC, each.serial DESC ${limit}`;
  return select(db, rows, values);
}
