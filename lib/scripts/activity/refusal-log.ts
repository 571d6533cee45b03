import type { Clock } from "@/lib/kernel/base/clock";
import { DAY_MS, floorTo, HOUR_MS } from "@/lib/kernel/base/time";
import type { Database } from "@/lib/kernel/db/database";
import type { Prisma } from "@/lib/kernel/db/generated/client";
import type { Logger } from "@/lib/kernel/telemetry/logger";
import type { Loops } from "@/lib/kernel/telemetry/loops";
import { BatchWriter } from "./batch-writer";
import type { Refusal } from "./refusal";
import type { Refusals } from "./schemas";
import { storableText } from "./storable-text";

const FLUSH_INTERVAL_MS = 1_000;
const COUNTED_MS = DAY_MS;
const SAMPLES_KEPT_MS = 7 * DAY_MS;
const SAMPLES_PER_ENDPOINT = 100;
/** Past this many of one reason between two writes, a refusal is only counted. */
const SAMPLES_PER_WRITE = 50;
const MAX_TEXT_LENGTH = 300;

const ADD_COUNTS = `
  INSERT INTO refusal_counts AS stored (script_id, hour, status, reason, count)
  SELECT * FROM json_to_recordset($1)
    AS added (script_id text, hour timestamptz, status int, reason text, count bigint)
  ORDER BY script_id, hour, status, reason
  ON CONFLICT (script_id, hour, status, reason)
    DO UPDATE SET count = stored.count + excluded.count`;

const TRIM_SAMPLES = `
  DELETE FROM refusal_samples WHERE id IN (
    SELECT old.id FROM unnest($1::text[]) AS script (id), LATERAL (
      SELECT id FROM refusal_samples WHERE script_id = script.id ORDER BY id DESC OFFSET $2
    ) AS old)`;

interface CountRow {
  script_id: string;
  hour: Date;
  status: number;
  reason: string;
  count: number;
}

interface RefusedRequest {
  scriptId: string;
  requestId: string;
  method: string;
  path: string;
}

/** Counts every refusal, and keeps each endpoint's latest. A flood costs one write a second. */
export class RefusalLog {
  readonly writer: BatchWriter;
  private counts = new Map<string, CountRow>();
  private samples: Prisma.RefusalSampleCreateManyInput[] = [];

  constructor(
    private readonly db: Database,
    private readonly clock: Clock,
    log: Logger,
    loops: Loops,
  ) {
    const write = loops.watch("refusals", () => this.write());
    this.writer = new BatchWriter("refusals", write, FLUSH_INTERVAL_MS, log);
  }

  note(request: RefusedRequest, { status, reason, message }: Refusal): void {
    const now = this.clock.now();
    const hour = floorTo(now, HOUR_MS);
    const key = `${request.scriptId} ${hour} ${reason}`;
    let row = this.counts.get(key);
    if (!row) {
      row = { script_id: request.scriptId, hour: new Date(hour), status, reason, count: 0 };
      this.counts.set(key, row);
    }
    row.count += 1;
    if (row.count > SAMPLES_PER_WRITE) return;
    this.samples.push({
      ...request,
      path: storableText(request.path, MAX_TEXT_LENGTH),
      occurredAt: new Date(now),
      status,
      reason,
      detail: storableText(message, MAX_TEXT_LENGTH),
    });
  }

  async read(scriptId: string): Promise<Refusals> {
    await this.writer.flush();
    const since = new Date(floorTo(this.clock.now() - COUNTED_MS, HOUR_MS));
    const counts = await this.db.prisma.refusalCount.groupBy({
      by: ["status", "reason"],
      where: { scriptId, hour: { gte: since } },
      _sum: { count: true },
      orderBy: { _sum: { count: "desc" } },
    });
    const samples = await this.db.prisma.refusalSample.findMany({
      where: { scriptId },
      orderBy: { id: "desc" },
      take: SAMPLES_PER_ENDPOINT,
    });
    return {
      since: since.toISOString(),
      counts: counts.map(({ status, reason, _sum }) => ({
        status,
        reason,
        count: Number(_sum.count),
      })),
      samples: samples.map(({ requestId, occurredAt, method, path, status, reason, detail }) => ({
        request_id: requestId,
        occurred_at: occurredAt.toISOString(),
        method,
        path,
        status,
        reason,
        detail,
      })),
    };
  }

  async sweep(now: Date): Promise<void> {
    const { refusalCount, refusalSample } = this.db.prisma;
    const before = (ageMs: number): { lt: Date } => ({ lt: new Date(now.getTime() - ageMs) });
    await refusalCount.deleteMany({ where: { hour: before(COUNTED_MS + HOUR_MS) } });
    await refusalSample.deleteMany({ where: { occurredAt: before(SAMPLES_KEPT_MS) } });
  }

  private async write(): Promise<void> {
    const { counts, samples } = this;
    if (counts.size === 0) return;
    this.counts = new Map();
    this.samples = [];
    const scriptIds = [...new Set(samples.map((sample) => sample.scriptId))];
    await this.db.pool.query(ADD_COUNTS, [JSON.stringify([...counts.values()])]);
    await this.db.transaction(async (tx) => {
      await tx.refusalSample.createMany({ data: samples });
      await tx.$executeRawUnsafe(TRIM_SAMPLES, scriptIds, SAMPLES_PER_ENDPOINT);
    });
  }
}
