// How a run gets into the queue, other than from a schedule, and the bounds on that.
//
// A run that enqueues makes a family: the first run, its root, and everything that descends from
// it. Both the family's depth and its size are bounded, so a function that enqueues itself, once or
// twice, ends with an error instead of filling the database.
import { createHash, randomUUID } from "node:crypto";
import type { Clock } from "@/lib/kernel/base/clock";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { DataDict } from "@/lib/kernel/data/dict";
import { repeated } from "@/lib/kernel/db/kept-plans";
import type { Queryable } from "@/lib/platform/step";
import type { RunTrigger } from "./schemas";
import type { SealedRuns } from "./sealed-runs";

const MAX_QUEUED_PER_SCRIPT = 10_000;
const MAX_DEPTH = 100;
const MAX_DESCENDANTS = 10_000;

/** What a run needs to call a function as its tool would have. Stored rows depend on these names. */
export type RunToolCall = { caller: Record<string, string>; readOnly: boolean };

export interface NewRun {
  /** Default: a new one. */
  id?: string;
  scriptId: string;
  version: number;
  trigger: RunTrigger;
  requestedBy: string;
  function: string;
  args: DataDict;
  /** A run that has a parent takes the parent's instead. */
  timeoutSeconds: number;
  /** Keys of different kinds never meet, so a webhook's sender cannot guess a person's. */
  key?: { kind: "enqueue" | "start" | "retry"; value: string };
  dueAt?: Date;
  retries?: number;
  retryOf?: string;
  toolCall?: RunToolCall;
  /** With one, `add` needs a transaction. */
  parentId?: string;
}

interface Lineage {
  rootId: string;
  depth: number;
  timeoutSeconds: number;
}

/** The lock makes a family's members count themselves one at a time, on every replica. */
const LINEAGE = `
  SELECT coalesce(root_id, id) AS "rootId", depth + 1 AS depth, timeout_seconds AS "timeoutSeconds",
    pg_advisory_xact_lock(hashtextextended(coalesce(root_id, id), 0))::text
  FROM script_runs WHERE id = $1`;

const ADD = `
  INSERT INTO script_runs (id, script_id, version, trigger, requested_by, function, sealed_args,
    timeout_seconds, status, queued_at, key, wake_at, retries, retry_of, parent_id, root_id, depth,
    tool_call, ordinal)
  SELECT $1, $2, $3, $4, $5, $6, $7, $8, 'queued', $9, $10, $11, $12, $13, $14, $15, $16, $17,
    (SELECT coalesce(max(ordinal), 0) + 1 FROM script_runs WHERE root_id = $15)
  WHERE (SELECT count(*) FROM script_runs WHERE status = 'queued' AND script_id = $2) < ${MAX_QUEUED_PER_SCRIPT}
  ON CONFLICT (script_id, key) DO NOTHING RETURNING ordinal`;

/** A key may be anything that a caller sent, and nothing needs to read it back. */
function digestOf({ kind, value }: NonNullable<NewRun["key"]>): Buffer {
  return createHash("sha256")
    .update(JSON.stringify([kind, value]))
    .digest();
}

function requireWithinBounds(depth: number, ordinal: number): void {
  if (depth > MAX_DEPTH) {
    const message = `A chain of runs that enqueue each other may be ${MAX_DEPTH} long. To repeat something, use a loop with platform.sleep, or a schedule.`;
    throw new PorticoError("forbidden", message);
  }
  if (ordinal > MAX_DESCENDANTS) {
    const message =
      "A run and the runs that descend from it may enqueue 10,000 runs in all. Give each run more of the work.";
    throw new PorticoError("forbidden", message);
  }
}

export class Intake {
  constructor(
    private readonly sealed: SealedRuns,
    private readonly clock: Clock,
  ) {}

  /** Gives the new run's id, or that of the earlier run with the same key. */
  async add(run: NewRun, db: Queryable): Promise<string> {
    const { id = randomUUID(), scriptId, parentId } = run;
    const key = run.key && digestOf(run.key);
    const lineage = parentId ? (await db.query<Lineage>(LINEAGE, [parentId])).rows[0] : undefined;
    const depth = lineage?.depth ?? 0;
    const adding = repeated(ADD, [
      id,
      scriptId,
      run.version,
      run.trigger,
      run.requestedBy,
      run.function,
      this.sealed.sealArgs(scriptId, run.args),
      lineage?.timeoutSeconds ?? run.timeoutSeconds,
      new Date(this.clock.now()),
      key,
      run.dueAt,
      run.retries ?? 0,
      run.retryOf,
      parentId,
      lineage?.rootId,
      depth,
      run.toolCall && JSON.stringify(run.toolCall),
    ]);
    const { rows } = await db.query<{ ordinal: number }>(adding);
    if (rows[0]) {
      // Only now, since a known key gives its run even at the bound. The refusal rolls the row back.
      requireWithinBounds(depth, rows[0].ordinal);
      return id;
    }
    const earlier = await db.query<{ id: string }>(
      "SELECT id FROM script_runs WHERE script_id = $1 AND key = $2",
      [scriptId, key],
    );
    if (earlier.rows[0]) return earlier.rows[0].id;
    throw new PorticoError("rate_limited", "This script already has 10,000 runs queued.", {
      retryAfterSeconds: 10,
    });
  }
}
