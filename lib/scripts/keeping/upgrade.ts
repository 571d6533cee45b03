// Release 0.1.0 stored failures and recordings as plain text, with their credentials. A migration's
// SQL has no root key, so this step follows the migrations: at each start, and after a restore.
import type pg from "pg";
import type { Sealer } from "@/lib/access/secrets/sealer";
import { decodeData, encodeData } from "@/lib/kernel/data/encoding";
import { BULK_DEADLINE_MS } from "@/lib/kernel/db/server-client";
import { withTransaction } from "@/lib/kernel/db/with-transaction";
import { type Evidence, withoutValues, withStandIns } from "../activity/evidence";
import type { Recording } from "../types";
import { keptWithTests, withoutGeneratedTests } from "./generated-tests";

const ROWS_PER_TRANSACTION = 100;
/** As 0.1.0 stored it. */
const NOT_CAPTURED = "Its request was not kept, because capture_failures is off.";
/** Those rows have no type of their own, but a Python error's message begins with it. */
const ERROR_TYPE = /^\w+(?:Error|Exception)(?=:|$)/;

/** A version's source, with that of every library that it reaches. */
const WHOLE_SOURCE = `
  WITH RECURSIVE reached (script_id, number) AS (
    SELECT $1::text, $2::int
    UNION
    SELECT pin->>'scriptId', (pin->>'version')::int
    FROM reached JOIN script_versions USING (script_id, number), jsonb_array_elements(pins) pin)
  SELECT string_agg(source, E'\\n') AS source FROM reached JOIN script_versions USING (script_id, number)`;

interface PlainRow {
  script_id: string;
  id: string;
  version: number;
}

type Upgrade = (
  client: pg.ClientBase,
  row: PlainRow,
  source: string,
  sealer: Sealer,
) => Promise<void>;

const upgradeFailure: Upgrade = async (client, { id }, source, sealer) => {
  const { rows } = await client.query<{ error: string; evidence: string }>(
    "SELECT error, evidence FROM failures WHERE id = $1 AND evidence IS NOT NULL FOR UPDATE",
    [id],
  );
  if (!rows[0]) return;
  const failure = { message: rows[0].error, evidence: decodeData<Evidence>(rows[0].evidence) };
  const { message, evidence } =
    failure.evidence.incomplete === NOT_CAPTURED
      ? withoutValues(failure, ERROR_TYPE.exec(failure.message)?.[0])
      : withStandIns(failure, source);
  await client.query("UPDATE failures SET evidence = NULL, error = $2, sealed = $3 WHERE id = $1", [
    id,
    message.toWellFormed(),
    sealer.seal("failures", id, encodeData(evidence)),
  ]);
};

const upgradeRecording: Upgrade = async (client, { script_id, id }, source, sealer) => {
  const thisRow = "script_id = $1 AND id = $2";
  const { rows } = await client.query<{ body: string }>(
    `SELECT body FROM script_recordings WHERE ${thisRow} AND body IS NOT NULL FOR UPDATE`,
    [script_id, id],
  );
  if (!rows[0]) return;
  const { rows: versions } = await client.query<{ number: number; source: string }>(
    `SELECT number, source FROM script_versions WHERE script_id = $1 AND strpos(source, $2) > 0
     ORDER BY number DESC FOR UPDATE`,
    [script_id, id],
  );
  const before = versions.map((version) => version.source);
  const { recording, sources } = keptWithTests(
    id,
    decodeData<Recording>(rows[0].body),
    before,
    source,
  );
  for (const [index, { number }] of versions.entries()) {
    if (sources[index] === before[index]) continue;
    await client.query(
      "UPDATE script_versions SET source = $3 WHERE script_id = $1 AND number = $2",
      [script_id, number, sources[index]],
    );
  }
  await client.query(`UPDATE script_recordings SET body = NULL, sealed = $3 WHERE ${thisRow}`, [
    script_id,
    id,
    sealer.seal("script_recordings", `${script_id}/${id}`, encodeData(recording)),
  ]);
};

const TABLES = [
  {
    tables: "failures",
    plainRows: "SELECT script_id, id, version FROM failures WHERE evidence IS NOT NULL",
    upgrade: upgradeFailure,
  },
  {
    tables: "script_recordings, script_versions",
    plainRows: `SELECT script_id, kept.id, version FROM script_recordings kept
                JOIN scripts ON scripts.id = script_id WHERE body IS NOT NULL`,
    upgrade: upgradeRecording,
  },
];

/** It can be interrupted, and replicas can run it together: they lock rows in the same order. */
export async function upgradeKeptData(pool: pg.Pool, sealer: Sealer): Promise<void> {
  let last = { version: "", source: "" };
  async function sourceOf(
    client: pg.ClientBase,
    { script_id, version }: PlainRow,
  ): Promise<string> {
    const wanted = `${script_id}@${version}`;
    if (last.version !== wanted) {
      const { rows } = await client.query<{ source: string | null }>(WHOLE_SOURCE, [
        script_id,
        version,
      ]);
      last = { version: wanted, source: withoutGeneratedTests(rows[0]?.source ?? "") };
    }
    return last.source;
  }

  for (const { tables, plainRows, upgrade } of TABLES) {
    const { rows } = await pool.query<PlainRow>(`${plainRows} ORDER BY 1, 3, 2`);
    for (let start = 0; start < rows.length; start += ROWS_PER_TRANSACTION) {
      await withTransaction(pool, async (client) => {
        for (const row of rows.slice(start, start + ROWS_PER_TRANSACTION)) {
          await upgrade(client, row, await sourceOf(client, row), sealer);
        }
      });
    }
    // An update leaves the old row in the table's file.
    const rewrite = { text: `VACUUM FULL ${tables}`, query_timeout: BULK_DEADLINE_MS };
    if (rows.length > 0) await pool.query(rewrite);
  }
}
