import type { Database } from "@/lib/kernel/db/database";
import { repeated } from "@/lib/kernel/db/kept-plans";
import type { AuditInsert } from "./audit-event";
import type { AuditRow } from "./audit-row";
import { createPartition, dayOf } from "./partitions";

const INSERT_TIMEOUT_MS = 10_000;

// A batch is one text, cut at ASCII's separators, which `toRow` keeps out of the fields. The embedded
// database reads that in half the time of JSON. Under load most rows differ only in their time, id
// and duration, so a line holds a group: what its rows share, and then a list for each of those.
// OFFSET 0 has each step done only once for a line.
const INSERT = `
  INSERT INTO audit_events (occurred_at, serial, source, event_kind, tool_name, principal,
                            session_id, user_id, success, error, duration_ms, parameters, alike_before)
  SELECT to_timestamp(unnest(times)::float8 / 1000), unnest(serials), source, event_kind, tool_name,
         principal, concat(string_to_table(session_ids, chr(29))), user_id, success, error, unnest(durations), parameters,
         unnest(alike_before)
  FROM (
    SELECT field[1] AS source, field[2] AS event_kind, field[3] AS tool_name, field[4] AS principal,
           nullif(field[5], '') AS user_id, nullif(field[6], '')::boolean AS success,
           nullif(field[7], '') AS error, field[8] AS parameters, field[9]::bigint[] AS times,
           field[10]::bigint[] AS serials, field[11]::float8[] AS durations, field[12] AS session_ids,
           field[13]::int[] AS alike_before
    FROM (SELECT string_to_array(line, chr(31)) AS field
          FROM string_to_table($1, chr(30)) AS line OFFSET 0) AS lines
    OFFSET 0) AS groups`;

// Looking for a conflict slows every row, so only a batch that may have one does it.
const UPSERT = `${INSERT}
  ON CONFLICT (occurred_at, serial) DO UPDATE
  SET success = excluded.success, error = excluded.error, duration_ms = excluded.duration_ms`;

type Group = [first: AuditRow, ...others: AuditRow[]];

function areAlike(row: AuditRow, other: AuditRow): boolean {
  return (
    row.source === other.source &&
    row.eventKind === other.eventKind &&
    row.toolName === other.toolName &&
    row.principal === other.principal &&
    row.userId === other.userId &&
    row.success === other.success &&
    row.error === other.error
  );
}

function groupsOf(rows: AuditRow[]): Group[] {
  const groups: Group[] = [];
  const latestByParameters = new Map<string, Group>();
  for (const row of rows) {
    const latest = latestByParameters.get(row.parameters);
    if (latest && areAlike(row, latest[0])) latest.push(row);
    else {
      const group: Group = [row];
      groups.push(group);
      latestByParameters.set(row.parameters, group);
    }
  }
  return groups;
}

/**
 * A burst of one caller's requests needs a single entry in the indexes by caller and by key: that of
 * its last row, which counts the others. Only requests are joined, as no later batch changes them.
 */
function alikeBefore(group: Group): (row: AuditRow, index: number) => number | undefined {
  let count = 0;
  return ({ source, serial, occurredAt }, index) => {
    const next = group[index + 1];
    if (source === "endpoint" && next?.serial === serial + 1 && next.occurredAt === occurredAt) {
      count++;
      return undefined;
    }
    const before = count;
    count = 0;
    return before;
  };
}

function lineOf(group: Group): string {
  const [{ source, eventKind, toolName, principal, userId, success, error, parameters }] = group;
  const numbers = (read: (row: AuditRow, index: number) => number | undefined): string =>
    `{${JSON.stringify(group.map(read)).slice(1, -1)}}`;
  return [
    source,
    eventKind,
    toolName,
    principal,
    userId,
    success,
    error,
    parameters,
    numbers((row) => row.occurredAt),
    numbers((row) => row.serial),
    numbers((row) => row.durationMs),
    group.map((row) => row.sessionId).join("\x1d"),
    numbers(alikeBefore(group)),
  ].join("\x1f");
}

/** The row may be there already, with its outcome. */
function insertOne(first: number): string {
  const parameters = Array.from({ length: 9 }, (_, index) => `$${first + index}`);
  return `
    INSERT INTO audit_events (occurred_at, serial, source, event_kind, tool_name, principal,
                              session_id, user_id, parameters)
    VALUES (${parameters.join()}) ON CONFLICT DO NOTHING`;
}

export function insertOf(row: AuditRow): AuditInsert {
  const { serial, source, eventKind, toolName, principal, sessionId, userId, parameters } = row;
  const what = [new Date(row.occurredAt).toISOString(), serial, source, eventKind, toolName];
  return { text: insertOne, values: [...what, principal, sessionId, userId, parameters] };
}

/** Stores a batch whole or not at all. With `mayExist`, a row that is there takes its outcome. */
export type StoreRows = (rows: AuditRow[], mayExist: boolean) => Promise<void>;

export function auditTable(db: Database): StoreRows {
  const readyDays = new Set<number>();

  async function prepare(day: number): Promise<void> {
    await db.transaction((tx) => createPartition(tx, day));
    readyDays.add(day);
  }

  return async (rows, mayExist) => {
    try {
      for (const { occurredAt } of rows) {
        if (!readyDays.has(dayOf(occurredAt))) await prepare(dayOf(occurredAt));
      }
      const text = mayExist ? UPSERT : INSERT;
      const values = [groupsOf(rows).map(lineOf).join("\x1e")];
      const query = { ...repeated(text, values), query_timeout: INSERT_TIMEOUT_MS };
      await db.pool.query(query);
    } catch (error) {
      // A sweep or a restore may have taken a partition away.
      readyDays.clear();
      throw error;
    }
  };
}
