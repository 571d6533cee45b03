import { randomInt } from "node:crypto";
import type { Clock } from "@/lib/kernel/base/clock";
import { messageOf, PorticoError } from "@/lib/kernel/base/errors";
import type { Logger } from "@/lib/kernel/telemetry/logger";
import type { Audit, AuditEvent, AuditIntent, AuditOutcome } from "./audit-event";
import { type AuditRow, toRow } from "./audit-row";
import { insertOf, type StoreRows } from "./audit-table";
import { dayOf } from "./partitions";

const BATCH_INTERVAL_MS = 100;
const RETRY_INTERVAL_MS = 250;
/** Small enough that others get their turn on the embedded database's one connection. */
const MAX_BATCH_BYTES = 1024 * 1024;
const DEFAULT_MAX_QUEUED_BYTES = 32 * 1024 * 1024;
/** About what a row weighs without its parameters and error. */
const ROW_BYTES = 300;

interface Batch {
  rows: AuditRow[];
  bytes: number;
  /** Once it has been sent it takes no more rows. */
  sent: boolean;
  mayExist: boolean;
  waiters: { resolve(): void; reject(error: unknown): void }[];
}

function unavailable(message: string, cause?: unknown): PorticoError {
  return new PorticoError("unavailable", message, { cause, retryAfterSeconds: 1 });
}

/** Writes audit rows in order, in batches. A batch that fails stays first in the queue. */
export class AuditWriter implements Audit {
  private readonly batches: Batch[] = [];
  private queuedBytes = 0;
  /** Each replica counts from its own random start. */
  private serial = randomInt(2 ** 47);
  private timer: NodeJS.Timeout | undefined;
  private writing = false;
  private failing = false;
  private stopped = false;
  /** A day whose partition is known to be there. */
  private storedDay: number | undefined;

  constructor(
    private readonly store: StoreRows,
    private readonly clock: Clock,
    private readonly log: Logger,
    private readonly maxQueuedBytes = DEFAULT_MAX_QUEUED_BYTES,
  ) {}

  get queuedRows(): number {
    return this.batches.reduce((sum, batch) => sum + batch.rows.length, 0);
  }

  hasRoom(): boolean {
    return this.queuedBytes < this.maxQueuedBytes;
  }

  requireRoom(): void {
    if (!this.hasRoom()) throw unavailable("The audit log is behind. Try again in a moment.");
  }

  record(event: AuditEvent): void {
    this.enqueue(toRow(event, this.clock.now(), this.serial++));
  }

  async recordBefore(intent: AuditIntent): Promise<(outcome: AuditOutcome) => void> {
    this.requireRoom();
    const row = toRow(intent, this.clock.now(), this.serial++);
    const finish = this.finisher(intent, row);
    const batch = this.enqueue(row);
    try {
      await this.flush();
    } catch (error) {
      // One statement cannot both add a row and change it.
      batch.sent = true;
      finish({ success: false, error: "Not attempted: the audit log could not be written." });
      throw error;
    }
    return finish;
  }

  recordWith(intent: AuditIntent): ReturnType<Audit["recordWith"]> {
    const now = this.clock.now();
    if (this.failing || dayOf(now) !== this.storedDay) return undefined;
    const row = toRow(intent, now, this.serial++);
    return { insert: insertOf(row), finish: this.finisher(intent, row) };
  }

  flush(): Promise<void> {
    const last = this.batches.at(-1);
    if (!last) return Promise.resolve();
    return new Promise((resolve, reject) => {
      last.waiters.push({ resolve, reject });
      // The writes that arrive in one turn of the event loop share an insert.
      if (last.waiters.length === 1) setImmediate(() => void this.write());
    });
  }

  async stop(): Promise<void> {
    await this.flush().catch(() => {
      this.log.error(`Stopping with ${this.queuedRows} audit rows that could not be stored`);
    });
    this.stopped = true;
    clearTimeout(this.timer);
  }

  private finisher(intent: AuditIntent, row: AuditRow): (outcome: AuditOutcome) => void {
    return (outcome) => {
      this.enqueue(toRow({ ...intent, ...outcome }, row.occurredAt, row.serial)).mayExist = true;
    };
  }

  private enqueue(row: AuditRow): Batch {
    let batch = this.batches.at(-1);
    if (!batch || batch.sent || batch.bytes >= MAX_BATCH_BYTES) {
      batch = { rows: [], bytes: 0, sent: false, mayExist: false, waiters: [] };
      this.batches.push(batch);
      this.writeIn(BATCH_INTERVAL_MS);
    }
    const bytes = ROW_BYTES + row.parameters.length + (row.error?.length ?? 0);
    batch.rows.push(row);
    batch.bytes += bytes;
    this.queuedBytes += bytes;
    return batch;
  }

  private writeIn(delayMs: number): void {
    if (this.stopped) return;
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      void this.write(true);
    }, delayMs);
  }

  /** Writes the oldest batch if its time has come, and any that is full or is waited for. */
  private async write(due = false): Promise<void> {
    if (this.writing) return;
    this.writing = true;
    try {
      for (let batch = this.batches[0]; batch; batch = this.batches[0]) {
        if (!due && this.batches.length === 1 && batch.waiters.length === 0) break;
        due = false;
        await this.send(batch);
      }
    } catch (error) {
      this.fail(error);
    } finally {
      this.writing = false;
      if (this.batches.length > 0) {
        this.writeIn(this.failing ? RETRY_INTERVAL_MS : BATCH_INTERVAL_MS);
      }
    }
  }

  private async send(batch: Batch): Promise<void> {
    // An earlier attempt may have been committed, with only its answer lost.
    const mayExist = batch.mayExist || batch.sent;
    batch.sent = true;
    await this.store(batch.rows, mayExist);
    this.batches.shift();
    this.storedDay = dayOf(batch.rows.at(-1)?.occurredAt ?? 0);
    this.queuedBytes -= batch.bytes;
    for (const waiter of batch.waiters) waiter.resolve();
    if (this.failing) this.log.info("The audit log is being written again");
    this.failing = false;
  }

  private fail(cause: unknown): void {
    if (!this.failing) this.log.error(`Could not write the audit log: ${messageOf(cause)}`);
    this.failing = true;
    const error = unavailable("The audit log cannot be written.", cause);
    for (const batch of this.batches) {
      for (const waiter of batch.waiters.splice(0)) waiter.reject(error);
    }
  }
}
