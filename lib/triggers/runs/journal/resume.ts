import type { Actor } from "@/lib/kernel/base/actor";
import type { Clock } from "@/lib/kernel/base/clock";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { DataDict } from "@/lib/kernel/data/dict";
import type { Revisions } from "@/lib/kernel/db/revisions";
import { wholeSource } from "@/lib/scripts/keeping/kept-recording";
import { unlessBusy } from "@/lib/scripts/running/runner";
import type { Scripts, ScriptVersion } from "@/lib/scripts/types";
import { requestOf, whyNotRunnable } from "../execute-run";
import type { RunToolCall } from "../intake";
import { HELD_BY_RESTORE } from "../restore-notice";
import type { RunDetail } from "../schemas";
import type { Entry } from "./entry";
import { inBatches, type JournalTable, type Outline, outlineOf, type Row } from "./journal-table";
import { inTransaction } from "./journal-writer";
import { describeUnknown, type DidCommit, isUnknown, settled } from "./recover";
import { carryOver, madeWrites, wasRefused } from "./resume-point";
import { NO_OUTPUTS, Retrace } from "./retrace";
import { Credentials } from "./shown";

const RETRACE_TIMEOUT_MS = 120_000;

const STATE = `
  SELECT xmin::text, wrote, (SELECT id FROM script_runs later WHERE retry_of = run.id
    AND script_id = run.script_id AND sequence > run.sequence LIMIT 1) AS successor
  FROM script_runs run WHERE id = $1`;

interface State {
  xmin: string;
  wrote: boolean;
  /** The run that repeats it from the start. */
  successor: string | null;
}

/** `xmin` changes with the row, so the run has not been resumed or cancelled since it was read. */
const QUEUE_AGAIN = `
  UPDATE script_runs SET status = 'queued', version = $3, finished_at = NULL, cancelled_by = NULL,
    used_ms = 0, stalls = 0, progress = 0, sealed_report = NULL, sealed_error = NULL, error = NULL
  WHERE id = $1 AND xmin::text = $2`;

interface ResumerParts {
  table: JournalTable;
  scripts: Scripts;
  revisions: Revisions;
  clock: Clock;
  didCommit: DidCommit;
  /** Throws `not_found` unless the actor may see the run. */
  getRun(actor: Actor, runId: string): Promise<RunDetail>;
  onQueued(): void;
}

/** The journal after a resume: the first `kept` rows stay, and `rows` follow or replace them. */
interface Revision {
  kept: number;
  rows: Row[];
}

function conflict(message: string): PorticoError {
  return new PorticoError("conflict", message);
}

/** Lets a failed or interrupted run go on, with its script's current version. */
export class Resumer {
  constructor(private readonly parts: ResumerParts) {}

  /** `sendAgain` is the number of a call whose outcome is unknown, and that may be repeated. */
  async resume(actor: Actor, runId: string, sendAgain?: number): Promise<RunDetail> {
    const { table, getRun } = this.parts;
    const { rows } = await table.db.pool.query<State>(STATE, [runId.replaceAll("\0", "")]);
    const run = await getRun(actor, runId);
    await this.parts.scripts.authority.requireWithinReach(actor, run.script_id, run.version);
    if (run.status !== "failed" && run.status !== "interrupted") {
      throw conflict(`Only a failed or interrupted run can be resumed. This one is ${run.status}.`);
    }
    if (rows[0]?.successor) {
      throw conflict(
        `This run was started afresh as run ${rows[0].successor}, so resuming it would do its work twice.`,
      );
    }
    if (rows[0]?.wrote) {
      throw conflict(
        "This run's writes are no longer known, so it cannot go on: it is older than 30 days, or from before runs had journals. Start a new run.",
      );
    }
    const version = await this.versionFor(actor, run);
    const revision = await this.revise(actor, run, version, sendAgain);
    await inTransaction(table.db.pool, async (db) => {
      const { rowCount } = await db.query(QUEUE_AGAIN, [runId, rows[0]?.xmin, version.number]);
      if (!rowCount) throw conflict("Someone has just resumed or cancelled this run.");
      await table.dropAfter(db, runId, revision.kept);
      for (const batch of inBatches(revision.rows)) {
        await table.store(db, { id: runId, lease: null }, batch);
      }
    });
    this.parts.onQueued();
    return getRun(actor, runId);
  }

  private async versionFor(actor: Actor, run: RunDetail): Promise<ScriptVersion> {
    const { scripts } = this.parts;
    const script = await scripts.requireVisible(actor, run.script_id);
    // A held run has nothing to fix, and the current version may no longer fit its journal.
    const own = run.error === HELD_BY_RESTORE && (await scripts.version(script.id, run.version));
    const version = own || script.version;
    await scripts.authority.requireUsable(actor, version);
    const refusal = whyNotRunnable(script);
    if (refusal) throw conflict(refusal);
    if (version.number === run.version) return version;
    // A new version can print whatever the journal answers.
    if (await scripts.mayReadResults(actor, script.id, run.version)) {
      await scripts.authority.requireHandover(run.version, version);
      return version;
    }
    throw new PorticoError(
      "forbidden",
      `What version ${run.version} read is for administrators, its author while they hold its roles, and editors whose personas reach as far. Only they can resume its run with another version.`,
    );
  }

  private async revise(
    actor: Actor,
    run: RunDetail,
    version: ScriptVersion,
    sendAgain: number | undefined,
  ): Promise<Revision> {
    const { table, didCommit } = this.parts;
    const { run_id: id } = run;
    const outlines = await table.read(id);
    const stored = outlines.pop();
    if (!stored) return { kept: 0, rows: [] };
    const last = await settled(table.open(id, stored), didCommit);
    const lastRow = table.seal(id, stored.number, last);
    outlines.push(outlineOf(lastRow, last));

    const made = madeWrites(outlines);
    if (run.status === "failed" && wasRefused(last)) made.delete(stored.number);
    const kept = outlines.findLast(({ number }) => made.has(number))?.number ?? 0;
    const dropped = outlines.slice(kept).map((row) => this.withoutValues(id, row));
    const unknown = outlines[kept + dropped.findLastIndex(isUnknown)];
    if (dropped.some(isUnknown) && unknown && unknown.number !== sendAgain) {
      const doubt = describeUnknown(unknown.number, table.open(id, unknown));
      throw conflict(`${doubt}\nTo send it again, resume with {"send_again": ${unknown.number}}.`);
    }

    const isSameVersion = version.number === run.version;
    if (isSameVersion && run.status === "interrupted") {
      const again = last.status === "sending" ? { ...last, resend: true as const } : last;
      return { kept: stored.number - 1, rows: [table.seal(id, stored.number, again)] };
    }
    const revision =
      isSameVersion || kept === 0
        ? { kept, rows: kept === stored.number ? [lastRow] : [] }
        : await this.retrace(actor, run, version, outlines.slice(0, kept), made, last.seed);
    const carried = carryOver(dropped);
    const number = (revision.rows.at(-1)?.number ?? revision.kept) + 1;
    if (carried) revision.rows.push(table.seal(id, number, carried));
    return revision;
  }

  private withoutValues(runId: string, row: Row): Entry {
    return { ...this.parts.table.open(runId, row), args: null, result: undefined };
  }

  private async retrace(
    actor: Actor,
    run: RunDetail,
    version: ScriptVersion,
    outlines: Outline[],
    made: Set<number>,
    seed: string | undefined,
  ): Promise<Revision> {
    const { table, scripts, revisions, clock } = this.parts;
    const credentials = new Credentials(wholeSource(version), run.args);
    const old = { runId: run.run_id, outlines, made, seed, now: clock.now() };
    const journal = new Retrace(table, old, credentials);
    const fireTime = run.fire_time === null ? null : new Date(run.fire_time);
    const id = run.run_id;
    const row = await table.db.prisma.run.findUnique({ where: { id }, select: { toolCall: true } });
    const toolCall = row?.toolCall as RunToolCall | null;
    const request = requestOf({ ...run, id, fireTime, toolCall }, version, run.args as DataDict);
    const outcome = unlessBusy(
      await scripts.run({
        ...request,
        lane: "draft",
        fairnessKey: actor.userId,
        timeoutMs: RETRACE_TIMEOUT_MS,
        signal: journal.signal,
        outputs: NO_OUTPUTS,
        beforeCall: () => revisions.fresh(),
        journal,
      }),
    );
    if (!journal.missing) return { kept: 0, rows: journal.rows };
    const instead = journal.difference
      ? `It makes this call instead: ${journal.difference}`
      : outcome.status === "succeeded"
        ? "It ends before that call."
        : `It fails before that call: ${credentials.inProse(outcome.error.message)}`;
    throw conflict(
      `Version ${version.number} would not have made this run's earlier writes. The run made ${journal.missing}\n${instead}`,
    );
  }
}
