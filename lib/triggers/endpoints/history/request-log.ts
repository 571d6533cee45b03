/*
 * Keeps an endpoint's requests with their answers, for as long as its `history_days` say.
 *
 * A request's own cost is a decision and a place in a list. Once a second, those that were admitted
 * are cleaned, in slices, and stored in batches. One row, one compression and one seal then serve up
 * to a hundred requests, both now and when they are read again for a comparison.
 */
import { randomUUID } from "node:crypto";
import type { Sealer } from "@/lib/access/secrets/sealer";
import type { Core } from "@/lib/kernel/core";
import { encodeData } from "@/lib/kernel/data/encoding";
import { inSlices, type Work } from "@/lib/kernel/data/slices";
import type { Transaction } from "@/lib/kernel/db/database";
import type { Prisma } from "@/lib/kernel/db/generated/client";
import { BatchWriter } from "@/lib/scripts/activity/batch-writer";
import type { Refusal } from "@/lib/scripts/activity/refusal";
import { refusalAnswer } from "../stages/answers";
import type { Handled } from "../stages/record";
import { type Admitted, type Entry, toEntry, weightOf } from "./entry";
import { labelsOf } from "./labels";
import { Sampler } from "./sampler";

const MIB = 1024 * 1024;
const WRITE_INTERVAL_MS = 1_000;
const REQUESTS_PER_BATCH = 100;
const BATCH_LENGTH = MIB;
/** While the database is slow, requests past this much are only counted. */
const MAX_UNWRITTEN_BYTES = 64 * MIB;
/** What a waiting request holds apart from its weight, such as its headers. */
const OVERHEAD_BYTES = 4_096;
const KEPT_PER_SCRIPT = 100_000;
const LENGTH_PER_SCRIPT = 256 * MIB;

/** An endpoint that is gone, or whose history is off, keeps nothing. */
const EXPIRE = `
  DELETE FROM request_batches AS batch WHERE NOT EXISTS (
    SELECT FROM endpoints
    WHERE endpoints.script_id = batch.script_id
      AND (settings->>'history_days')::int > 0
      AND batch.last_at > $1::timestamptz - (settings->>'history_days')::int * interval '24 hours')`;

const TRIM = `
  DELETE FROM request_batches WHERE id IN (
    SELECT id FROM (
      SELECT id, sum(count) OVER newer AS requests, sum(length) OVER newer AS length
      FROM request_batches WINDOW newer AS (PARTITION BY script_id ORDER BY sequence DESC)
    ) AS totals WHERE requests > $1 OR length > $2)`;

type Row = Prisma.RequestBatchCreateManyInput;

/** What one endpoint has gathered since the last write. */
interface Gathered {
  admitted: Admitted[];
  skipped: number;
  lastAt: number;
}

export class RequestLog {
  readonly writer: BatchWriter;
  private readonly samplers = new Map<string, Sampler>();
  private gathered = new Map<string, Gathered>();
  private unwrittenBytes = 0;

  constructor(
    private readonly core: Pick<Core, "db" | "clock" | "log" | "loops">,
    private readonly sealer: Sealer,
  ) {
    const write = core.loops.watch("history", () => this.write());
    this.writer = new BatchWriter("kept requests", write, WRITE_INTERVAL_MS, core.log);
  }

  note(handled: Handled, refused?: true): void {
    const { binding, route, received, execution } = handled;
    const now = this.core.clock.now();
    let sampler = this.samplers.get(binding.scriptId);
    if (!sampler) this.samplers.set(binding.scriptId, (sampler = new Sampler()));
    const gathered = this.gatheredOf(binding.scriptId, now);
    const caller = (received.caller?.key_id ?? received.caller?.user_id) as string | undefined;
    const kind = `${caller} ${route.name} ${execution.response.status}`;
    if (this.unwrittenBytes > MAX_UNWRITTEN_BYTES || !sampler.admits(kind, now)) {
      gathered.skipped += 1;
      return;
    }
    const weight = weightOf(handled);
    sampler.spend(weight);
    this.unwrittenBytes += weight + OVERHEAD_BYTES;
    // The standard and CORS headers are about to be added, and they are not the script's.
    const response = { ...execution.response, headers: { ...execution.response.headers } };
    const answered = { ...handled, execution: { ...execution, response } };
    gathered.admitted.push({ handled: answered, at: now, refused });
  }

  /** For a request that did not fit its route's schemas. Its caller has passed every other check. */
  noteMisfit(request: Omit<Handled, "execution" | "durationMs">, misfit: Refusal): void {
    const response = refusalAnswer(misfit);
    const execution = { response, log: "", recording: { calls: [] }, durationMs: 0 };
    this.note({ ...request, execution, durationMs: 0 }, true);
  }

  async sweep(now: Date): Promise<void> {
    const { pool } = this.core.db;
    await pool.query(EXPIRE, [now]);
    await pool.query(TRIM, [KEPT_PER_SCRIPT, LENGTH_PER_SCRIPT]);
  }

  async forgetScript(scriptId: string, tx: Transaction): Promise<void> {
    this.samplers.delete(scriptId);
    this.gathered.delete(scriptId);
    await tx.requestBatch.deleteMany({ where: { scriptId } });
  }

  private gatheredOf(scriptId: string, now: number): Gathered {
    let gathered = this.gathered.get(scriptId);
    if (!gathered)
      this.gathered.set(scriptId, (gathered = { admitted: [], skipped: 0, lastAt: 0 }));
    gathered.lastAt = now;
    return gathered;
  }

  private async write(): Promise<void> {
    const taken = this.gathered;
    if (taken.size === 0) return;
    this.gathered = new Map();
    this.unwrittenBytes = 0;
    try {
      const data = await inSlices(this.makingRows(taken));
      await this.core.db.prisma.requestBatch.createMany({ data });
    } catch (error) {
      // They are lost, and the history must not seem whole.
      for (const [scriptId, { admitted, skipped }] of taken) {
        this.gatheredOf(scriptId, this.core.clock.now()).skipped += admitted.length + skipped;
      }
      throw error;
    }
  }

  private *makingRows(taken: Map<string, Gathered>): Work<Row[]> {
    const rows: Row[] = [];
    for (const [scriptId, gathered] of taken) {
      let batch: [Entry, line: string][] = [];
      let length = 0;
      for (const admitted of gathered.admitted) {
        if (batch.length === REQUESTS_PER_BATCH || length > BATCH_LENGTH) {
          rows.push(this.toRow(scriptId, batch, { skipped: 0, lastAt: admitted.at }));
          [batch, length] = [[], 0];
        }
        const entry = toEntry(admitted);
        const line = encodeData(entry);
        batch.push([entry, line]);
        length += line.length;
        yield;
      }
      rows.push(this.toRow(scriptId, batch, gathered));
    }
    return rows;
  }

  private toRow(
    scriptId: string,
    batch: [Entry, line: string][],
    { skipped, lastAt }: Pick<Gathered, "skipped" | "lastAt">,
  ): Row {
    const id = randomUUID();
    const entries = batch.map(([entry]) => entry);
    const times = [lastAt, ...entries.map(({ at }) => at)];
    const text = batch.map(([, line]) => line).join("\n");
    return {
      id,
      scriptId,
      firstAt: new Date(Math.min(...times)),
      lastAt: new Date(Math.max(...times)),
      count: entries.length,
      skipped,
      length: text.length,
      requestIds: entries.map((entry) => entry.id),
      labels: [...new Set(entries.flatMap(labelsOf))],
      sealed: this.sealer.seal("request_batches", id, text),
    };
  }
}
