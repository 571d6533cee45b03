import { createHash } from "node:crypto";
import type { Sealer } from "@/lib/access/secrets/sealer";
import type { Clock } from "@/lib/kernel/base/clock";
import { DAY_MS } from "@/lib/kernel/base/time";
import type { Database } from "@/lib/kernel/db/database";
import type { Prisma } from "@/lib/kernel/db/generated/client";
import type { TraceFrame } from "@/lib/scripts/schemas";
import type { ScriptVersion } from "@/lib/scripts/types";
import type { Logger } from "@/lib/kernel/telemetry/logger";
import type { Loops } from "@/lib/kernel/telemetry/loops";
import { BatchWriter } from "./batch-writer";
import { encodeEvidence, type KeptFailure } from "./evidence";
import { storableText } from "./storable-text";

const KEPT_MS = 7 * DAY_MS;
const KEPT_PER_SOURCE = 10_000;
/** A flood of failures is trimmed after this many, and does not wait for the next sweep. */
const TRIM_EVERY = 500;
const MAX_ERROR_LENGTH = 2_000;
/** While the database is slow, failures past this much unwritten evidence are only counted. */
const MAX_UNWRITTEN_LENGTH = 32 * 1024 * 1024;
const MAX_WAIT_MS = 1_000;

const TRIM = `
  DELETE FROM failures WHERE script_id = $1 AND source = $2 AND sequence <= (
    SELECT sequence FROM failures WHERE script_id = $1 AND source = $2
    ORDER BY sequence DESC OFFSET $3 LIMIT 1)`;

export interface FailedCall extends KeptFailure {
  id: string;
  cause: string;
  source: string;
  /** The endpoint's or tool's name. */
  name: string;
  route?: string;
  version: ScriptVersion;
  requestId: string;
  /** 500 for an error, 503 for memory, 504 for time. */
  status: number;
  durationMs: number;
}

/** The same for failures at one place whose messages differ only in their values. */
export function causeOf(message: string, status = 500, frames: readonly TraceFrame[] = []): string {
  const shape = message.slice(0, MAX_ERROR_LENGTH).replace(/"[^"]*"|'[^']*'|\S*\d\S*/g, "_");
  // A limit is met at whichever line happens to be running.
  const frame = status === 500 ? frames.at(-1) : undefined;
  const key = JSON.stringify([status, shape, frame?.file, frame?.line]);
  return createHash("sha256").update(key).digest("hex").slice(0, 16);
}

/** Stores failed calls, for seven days and up to a count. */
export class FailureLog {
  readonly writer: BatchWriter;
  private unwritten: Prisma.FailureCreateManyInput[] = [];
  private unwrittenLength = 0;
  private readonly sinceTrim = new Map<string, number>();

  constructor(
    private readonly db: Database,
    private readonly sealer: Sealer,
    private readonly clock: Clock,
    log: Logger,
    loops: Loops,
  ) {
    const write = loops.watch("failures", () => this.write());
    this.writer = new BatchWriter("failures", write, MAX_WAIT_MS, log);
  }

  /**
   * Await it before answering, so that whoever sees the answer can find the failure on any replica.
   * It never rejects, and waits for a slow database a second at most.
   */
  keep(call: FailedCall): Promise<void> {
    if (this.unwrittenLength < MAX_UNWRITTEN_LENGTH) {
      const row = this.toRow(call);
      this.unwritten.push(row);
      this.unwrittenLength += row.sealed?.length ?? 0;
    }
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, MAX_WAIT_MS);
      void this.writer.flush().then(() => resolve(clearTimeout(timer)));
    });
  }

  async sweep(now: Date): Promise<void> {
    const { failure } = this.db.prisma;
    await failure.deleteMany({ where: { occurredAt: { lt: new Date(now.getTime() - KEPT_MS) } } });
    const crowded = await failure.groupBy({
      by: ["scriptId", "source"],
      having: { id: { _count: { gt: KEPT_PER_SOURCE } } },
    });
    for (const { scriptId, source } of crowded) await this.trim(scriptId, source);
  }

  private toRow(call: FailedCall): Prisma.FailureCreateManyInput {
    const { id, version, evidence } = call;
    return {
      id,
      scriptId: version.scriptId,
      source: call.source,
      name: call.name,
      route: call.route,
      version: version.number,
      requestId: call.requestId,
      occurredAt: new Date(this.clock.now()),
      status: call.status,
      durationMs: call.durationMs,
      error: storableText(call.message, MAX_ERROR_LENGTH),
      line: evidence.frames.findLast((frame) => frame.file === version.name)?.line,
      cause: call.cause,
      sealed: this.sealer.seal("failures", id, encodeEvidence(evidence)),
    };
  }

  private async write(): Promise<void> {
    const rows = this.unwritten;
    if (rows.length === 0) return;
    this.unwritten = [];
    this.unwrittenLength = 0;
    await this.db.prisma.failure.createMany({ data: rows });
    for (const { scriptId, source } of rows) {
      const key = `${scriptId} ${source}`;
      const count = (this.sinceTrim.get(key) ?? 0) + 1;
      this.sinceTrim.set(key, count % TRIM_EVERY);
      if (count === TRIM_EVERY) await this.trim(scriptId, source);
    }
  }

  private async trim(scriptId: string, source: string): Promise<void> {
    await this.db.pool.query(TRIM, [scriptId, source, KEPT_PER_SOURCE]);
  }
}
