// Does the work of autovacuum and the checkpointer, which are processes that PGlite does not have.
// Without them no space is ever reused, the log only grows, and recovery reads all of it.
//
// A round begins when enough has been written. It shares the one session with the callers, so it goes
// one step at a time, each between two requests and outside any transaction.
import { escapeLiteral } from "pg";
import { messageOf } from "@/lib/kernel/base/errors";
import { MIB, roomAt } from "./disk";
import type { Engine } from "./engine";
import { dropAbandonedFiles, dropSpareLog, dropWhatCannotBeFrozen } from "./leftovers";
import { LOG_EVERY_TABLE } from "./logged-tables";
import {
  DUE_COMMANDS,
  LOG_SINCE_CHECKPOINT,
  WASTEFUL_TABLES,
  type WastefulTable,
} from "./upkeep-queries";

const ROUND_BYTES = 16 * MIB;
/** A database that writes little gets a round after this long. */
const ROUND_MS = 5 * 60_000;
const CHECKPOINT_BYTES = 32 * MIB;
/** Callers wait for a rewrite, so a table with more data than this is left to the next start. */
const REWRITE_WHILE_SERVING_BYTES = 64 * MIB;

type Step = () => Promise<unknown>;

export class Upkeep {
  /** What is left of this round. A step may put more at the front. */
  private readonly steps: Step[] = [];
  /** The engine's count at the last round, with the steps' own writes added. */
  private seenBytes = 0;
  private lastRoundAt = performance.now();
  /** Guards against an estimate that is too low, which would have a table rewritten in every round. */
  private readonly rewrittenSizes = new Map<string, number>();

  constructor(
    private readonly engine: Engine,
    private readonly directory: string,
    private readonly warn: (message: string) => void,
  ) {}

  get isDue(): boolean {
    const written = this.engine.bytesWritten - this.seenBytes;
    if (this.steps.length > 0 || this.engine.madeUnlogged || written >= ROUND_BYTES) return true;
    return written > 0 && performance.now() - this.lastRoundAt >= ROUND_MS;
  }

  /** A whole round, before any caller is let in. It reclaims what was wasted without upkeep. */
  async catchUp(): Promise<void> {
    this.steps.push(
      () => dropWhatCannotBeFrozen(this.engine),
      () => dropAbandonedFiles(this.engine),
      () => this.logEveryTable(),
    );
    this.planRound(Infinity, CHECKPOINT_BYTES);
    this.steps.push(() => dropSpareLog(this.engine));
    while (this.steps.length > 0) await this.step();
  }

  /** Call it when `isDue`. A step that fails is tried again in a later round. */
  async step(): Promise<void> {
    if (this.engine.madeUnlogged) {
      this.steps.unshift(() => this.logEveryTable());
    } else if (this.steps.length === 0) {
      const quiet = this.engine.bytesWritten - this.seenBytes < ROUND_BYTES;
      this.planRound(REWRITE_WHILE_SERVING_BYTES, quiet ? 0 : CHECKPOINT_BYTES);
    }
    const before = this.engine.bytesWritten;
    try {
      await this.steps.shift()?.();
    } catch (error) {
      this.warn(`The embedded database's upkeep failed: ${messageOf(error)}`);
    }
    this.seenBytes += this.engine.bytesWritten - before;
  }

  private planRound(rewriteUpTo: number, checkpointAfter: number): void {
    this.seenBytes = this.engine.bytesWritten;
    this.lastRoundAt = performance.now();
    this.steps.push(
      // The log goes first too, since the other steps need room on the disk.
      () => this.checkpoint(CHECKPOINT_BYTES),
      () => this.planVacuums(),
      () => this.planRewrites(rewriteUpTo),
      () => this.checkpoint(checkpointAfter),
    );
  }

  private async logEveryTable(): Promise<void> {
    this.engine.madeUnlogged = false;
    await this.engine.run(LOG_EVERY_TABLE);
  }

  private async checkpoint(afterBytes: number): Promise<void> {
    const [logged] = await this.engine.run(LOG_SINCE_CHECKPOINT);
    if (Number(logged) >= afterBytes) await this.engine.checkpoint();
  }

  private async planVacuums(): Promise<void> {
    await this.engine.run("SELECT pg_stat_force_next_flush()");
    const commands = await this.engine.run(DUE_COMMANDS);
    this.steps.unshift(...commands.map((command) => () => this.engine.run(command)));
  }

  private async planRewrites(upToBytes: number): Promise<void> {
    const tables = (await this.engine.run(WASTEFUL_TABLES))
      .map((row) => JSON.parse(row) as WastefulTable)
      .filter(({ needed }) => needed <= upToBytes)
      .filter(({ name, size }) => size > 2 * (this.rewrittenSizes.get(name) ?? 0));
    this.steps.unshift(...tables.map((table) => () => this.rewrite(table)));
  }

  private async rewrite({ name, needed }: WastefulTable): Promise<void> {
    // The copy has indexes too, and all of it is written to the log as well.
    if (roomAt(this.directory).freeBytes < 4 * needed + CHECKPOINT_BYTES) return;
    await this.engine.run(`VACUUM (FULL, ANALYZE) ${name}`);
    const [size] = await this.engine.run(`SELECT pg_table_size(${escapeLiteral(name)})`);
    this.rewrittenSizes.set(name, Number(size));
  }
}
