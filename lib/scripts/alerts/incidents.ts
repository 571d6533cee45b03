/*
 * Decides what is worth a notice. An incident is a row for one endpoint, tool or function of runs.
 * It changes under its lock, in the transaction that posts the notice, so replicas tell each thing
 * once.
 *
 * Three rules keep a flapping or badly abused endpoint from flooding anyone:
 *
 * - A cause is told once, until the recovery has been told.
 * - A recovery is a success and then no failure for a while. The while grows each time that a
 *   recovery did not last, unless a new version made the success.
 * - A caller may be able to vary the cause at will, so a day has only so many notices.
 */
import { DAY_MS, HOUR_MS, MINUTE_MS } from "@/lib/kernel/base/time";
import type { Database } from "@/lib/kernel/db/database";
import { withTransaction } from "@/lib/kernel/db/with-transaction";
import { HIDDEN } from "../projects/authority";
import type { Script, Scripts } from "../types";
import type { Outbox } from "./outbox";
import { failureNotice, recoveryNotice } from "./wording";

/** By the number of relapses. The first is longer than any replica keeps a failure to itself. */
const QUIET_MS = [5_000, 15 * MINUTE_MS, 6 * HOUR_MS];
export const NOTICES_PER_DAY = 10;
const REMEMBERED_CAUSES = 100;
/** A job that runs once a quarter still has its recovery told. */
const KEPT_MS = 100 * DAY_MS;

const LOCK = `
  INSERT INTO incidents AS incident
    (script_id, source, name, causes, failures, relapses, failed_at, version, notices, counted_from)
  VALUES ($1, $2, $3, '{}', 0, 0, 'epoch', 0, 0, 'epoch')
  ON CONFLICT (script_id, source, name) DO UPDATE SET notices = incident.notices
  RETURNING *`;

const STORE = `
  UPDATE incidents SET causes = $4, failures = failures + $5, relapses = $6, notices = $7,
    counted_from = $8, failed_at = greatest(failed_at, $9), version = $10, recovers_at = NULL
  WHERE script_id = $1 AND source = $2 AND name = $3`;

const NOTE_SUCCESSES = `
  UPDATE incidents SET recovers_at = least(recovers_at, success.at + interval '1 millisecond'
    * ($2::int[])[CASE WHEN success.version > incidents.version THEN 1 ELSE relapses + 1 END])
  FROM json_to_recordset($1)
    AS success ("scriptId" text, source text, name text, version int, at timestamptz)
  WHERE (script_id, incidents.source, incidents.name) = ("scriptId", success.source, success.name)
    AND causes <> '{}' AND success.at > failed_at
    AND (recovers_at IS NULL OR success.version > incidents.version)`;

const DUE = "SELECT * FROM incidents WHERE recovers_at <= $1";

const RECOVER = `
  UPDATE incidents SET causes = '{}', failures = 0, recovers_at = NULL
  WHERE script_id = $1 AND source = $2 AND name = $3 AND recovers_at <= $4`;

/** An endpoint, a tool, or a function that runs call. */
export interface Target {
  scriptId: string;
  source: string;
  name: string;
}

export interface Sighting extends Target {
  version: number;
  at: number;
}

export interface Failure extends Sighting {
  cause: string;
  /** With stand-ins for its credentials. */
  message: string;
  page: string;
  /** A run that waits for a person to say how it goes on. */
  interrupted?: boolean;
}

/** What one replica has seen of one target's failures since it last stored them. */
export interface Failing {
  latest: Failure;
  count: number;
  firstByCause: Map<string, Failure>;
}

interface Row {
  script_id: string;
  source: string;
  name: string;
  causes: string[];
  failures: number;
  relapses: number;
  failed_at: Date;
  notices: number;
  counted_from: Date;
}

function relapsesAt(at: number, { causes, relapses, failed_at }: Row): number {
  if (causes.length > 0) return relapses;
  return at - failed_at.getTime() > DAY_MS ? 0 : Math.min(relapses + 1, QUIET_MS.length - 1);
}

export class Incidents {
  constructor(
    private readonly db: Database,
    private readonly outbox: Outbox,
    private readonly scripts: Pick<Scripts, "get" | "version" | "authority">,
  ) {}

  async noteFailures({ latest, count, firstByCause }: Failing): Promise<void> {
    const script = await this.scripts.get(latest.scriptId);
    if (!script) return;
    const key = [latest.scriptId, latest.source, latest.name];
    const failures = await Promise.all(
      [...firstByCause.values()].map((it) => this.asMailed(script, it)),
    );
    await withTransaction(this.db.pool, async (client) => {
      const row = (await client.query<Row>(LOCK, key)).rows[0] as Row;
      const isNewDay = latest.at - row.counted_from.getTime() > DAY_MS;
      let notices = isNewDay ? 0 : row.notices;
      const causes = [...row.causes];
      for (const failure of failures) {
        if (causes.includes(failure.cause) || notices >= NOTICES_PER_DAY) continue;
        const standing = { isFurther: causes.length > 0, isLast: ++notices === NOTICES_PER_DAY };
        await this.outbox.post(client, failureNotice(script.name, failure, standing));
        causes.push(failure.cause);
      }
      await client.query(STORE, [
        ...key,
        causes.slice(-REMEMBERED_CAUSES),
        count,
        relapsesAt(latest.at, row),
        notices,
        isNewDay ? new Date(latest.at) : row.counted_from,
        new Date(latest.at),
        latest.version,
      ]);
    });
  }

  async noteSuccesses(successes: readonly Sighting[]): Promise<void> {
    const rows = successes.map((success) => ({ ...success, at: new Date(success.at) }));
    await this.db.pool.query(NOTE_SUCCESSES, [JSON.stringify(rows), QUIET_MS]);
  }

  async tellRecoveries(now: Date): Promise<void> {
    for (const row of (await this.db.pool.query<Row>(DUE, [now])).rows) {
      const { script_id: scriptId, source, name, failures, failed_at: failedAt } = row;
      const script = await this.scripts.get(scriptId);
      await withTransaction(this.db.pool, async (client) => {
        const { rowCount } = await client.query(RECOVER, [scriptId, source, name, now]);
        if (!rowCount || !script) return;
        const past = { scriptId, source, name, failures, failedAt };
        await this.outbox.post(client, recoveryNotice(script.name, past));
      });
    }
  }

  async sweep(now: Date): Promise<void> {
    const where = { failedAt: { lt: new Date(now.getTime() - KEPT_MS) } };
    await this.db.prisma.incident.deleteMany({ where });
  }

  /** The notice goes to the owner, and the error may quote what an editor's version read. */
  private async asMailed({ id, ownerId }: Script, failure: Failure): Promise<Failure> {
    if (!(await this.scripts.version(id, failure.version))?.byEditor) return failure;
    const user = await this.db.prisma.user.findUnique({ where: { id: ownerId } });
    const owner = { userId: ownerId, roles: user?.roles ?? [] };
    const mayRead = await this.scripts.authority.mayUse(owner, id, failure.version);
    return mayRead ? failure : { ...failure, message: HIDDEN };
  }
}
