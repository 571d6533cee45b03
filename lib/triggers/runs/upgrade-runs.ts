// Release 0.1.0 stored runs as plain text. A migration's SQL has no root key, so this step follows
// the migrations: at each start, and after a restore.
import type pg from "pg";
import type { Sealer } from "@/lib/access/secrets/sealer";
import type { DataDict } from "@/lib/kernel/data/dict";
import { decodeData } from "@/lib/kernel/data/encoding";
import { BULK_DEADLINE_MS } from "@/lib/kernel/db/server-client";
import { withTransaction } from "@/lib/kernel/db/with-transaction";
import { standInsFor } from "@/lib/scripts/keeping/kept-recording";
import type { StoredError } from "./run-queue";
import { SealedRuns } from "./sealed-runs";

const ROWS_AT_ONCE = 200;
const BYTES_AT_ONCE = 8 * 1024 * 1024;

const NEXT_PLAIN_RUNS = `
  WITH next AS (
    SELECT * FROM script_runs WHERE sequence > $1 AND args IS NOT NULL
    ORDER BY sequence LIMIT ${ROWS_AT_ONCE} FOR UPDATE
  ), measured AS (
    SELECT *, sum(octet_length(args) + octet_length(log) + coalesce(octet_length(result), 0))
      OVER (ORDER BY sequence ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
    FROM next)
  SELECT id, sequence::text AS place, script_id, args, result, log, error FROM measured
  WHERE coalesce(bytes_before, 0) < ${BYTES_AT_ONCE} ORDER BY sequence`;

const SEAL_RUNS = `
  UPDATE script_runs SET args = NULL, result = NULL, log = '', error = NULL,
    sealed_args = decode(new.args, 'base64'), sealed_report = decode(new.report, 'base64'),
    sealed_error = decode(new.error, 'base64')
  FROM json_to_recordset($1::json) AS new (id text, error text, args text, report text)
  WHERE script_runs.id = new.id`;

interface PlainRun {
  id: string;
  place: string;
  script_id: string;
  args: string;
  result: string | null;
  log: string;
  error: string | null;
}

function base64(sealed: Uint8Array): string {
  return Buffer.from(sealed).toString("base64");
}

/** Those runs kept no calls, so only their arguments and their text can name a credential. */
function sealRun(run: PlainRun, sealed: SealedRuns): object {
  const args = decodeData<DataDict>(run.args);
  const error = run.error === null ? undefined : decodeData<StoredError>(run.error);
  const standIns = standInsFor({ calls: [] }, "", [args, run.log, error?.message ?? null]);
  const report = sealed.sealReport(run.id, {
    ...(run.result !== null && { result: decodeData(run.result) }),
    log: standIns.replaceInProse(run.log),
    traceback: error?.traceback && standIns.replaceInProse(error.traceback),
    frames: error?.frames,
  });
  return {
    id: run.id,
    args: base64(sealed.sealArgs(run.script_id, args)),
    report: base64(report),
    error: error && base64(sealed.sealError(run.id, standIns.replaceInProse(error.message))),
  };
}

/** It can be interrupted, and replicas can run it together: they lock rows in the same order. */
export async function upgradeRuns(pool: pg.Pool, sealer: Sealer): Promise<void> {
  const sealed = new SealedRuns(sealer);
  const upgradeAfter = (place: string): Promise<string | undefined> =>
    withTransaction(pool, async (client) => {
      const { rows } = await client.query<PlainRun>(NEXT_PLAIN_RUNS, [place]);
      if (rows.length === 0) return undefined;
      const upgraded = rows.map((run) => sealRun(run, sealed));
      await client.query(SEAL_RUNS, [JSON.stringify(upgraded)]);
      return rows.at(-1)?.place;
    });

  let place = await upgradeAfter("0");
  if (place === undefined) return;
  while (place !== undefined) place = await upgradeAfter(place);
  // An update leaves the old row in the table's file.
  const rewrite = { text: "VACUUM FULL script_runs", query_timeout: BULK_DEADLINE_MS };
  await pool.query(rewrite);
}
