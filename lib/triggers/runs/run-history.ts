import { DAY_MS } from "@/lib/kernel/base/time";
import { decodeData } from "@/lib/kernel/data/encoding";
import type { Database } from "@/lib/kernel/db/database";
import type { Run } from "@/lib/kernel/db/generated/client";
import type { Page } from "@/lib/kernel/operations/schemas";
import { OUTPUT_FIELDS, toOutputView } from "./outputs/output-store";
import type { StoredError } from "./run-queue";
import type { RunDetail, RunStatus, RunSummary, RunTrigger } from "./schemas";
import type { SealedRuns } from "./sealed-runs";

const KEPT_MS = 365 * DAY_MS;
const HEAVY_FIELDS = {
  sealedArgs: true,
  sealedReport: true,
  args: true,
  result: true,
  log: true,
} as const;

export interface RunFilter {
  status?: RunStatus;
  cursor?: string;
  limit: number;
}

export function hasEnded(status: RunStatus): boolean {
  return status !== "queued" && status !== "running";
}

function toSummary(run: Omit<Run, keyof typeof HEAVY_FIELDS>, sealed: SealedRuns): RunSummary {
  const { startedAt, finishedAt } = run;
  return {
    run_id: run.id,
    script_id: run.scriptId,
    version: run.version,
    status: run.status as RunStatus,
    trigger: run.trigger as RunTrigger,
    requested_by: run.requestedBy,
    fire_time: run.fireTime?.toISOString() ?? null,
    attempt: run.attempt,
    retry_of: run.retryOf,
    queued_at: run.queuedAt.toISOString(),
    started_at: startedAt?.toISOString() ?? null,
    finished_at: finishedAt?.toISOString() ?? null,
    duration_ms: startedAt && finishedAt && finishedAt.getTime() - startedAt.getTime(),
    error: sealed.openError(run) ?? (run.error && decodeData<StoredError>(run.error).message),
  };
}

/** Reads what runs have left behind. It checks no one's access. */
export class RunHistory {
  constructor(
    private readonly db: Database,
    private readonly sealed: SealedRuns,
  ) {}

  async find(id: string): Promise<RunDetail | undefined> {
    const run = await this.db.prisma.run.findUnique({
      where: { id },
      include: {
        outputs: {
          where: { complete: true },
          select: OUTPUT_FIELDS,
          orderBy: [{ name: "asc" }, { version: "asc" }],
        },
      },
    });
    if (!run) return undefined;
    const { result, log, traceback = null, frames = [] } = this.sealed.openReport(run);
    return {
      ...toSummary(run, this.sealed),
      args: this.sealed.openArgs(run),
      timeout_seconds: run.timeoutSeconds,
      cancelled_by: run.cancelledBy,
      ...(result !== undefined && { result }),
      log,
      traceback,
      frames,
      outputs: run.outputs.map(toOutputView),
    };
  }

  /** Newest first. */
  async list(scriptId: string, { status, cursor, limit }: RunFilter): Promise<Page<RunSummary>> {
    const rows = await this.db.prisma.run.findMany({
      where: {
        scriptId,
        status,
        sequence: { lt: cursor === undefined ? undefined : BigInt(cursor) },
      },
      omit: HEAVY_FIELDS,
      orderBy: { sequence: "desc" },
      take: limit + 1,
    });
    const last = rows.length > limit ? rows[limit - 1] : undefined;
    return {
      items: rows.slice(0, limit).map((run) => toSummary(run, this.sealed)),
      next_cursor: last ? String(last.sequence) : null,
    };
  }

  async lastScheduled(scriptId: string): Promise<RunSummary | null> {
    const run = await this.db.prisma.run.findFirst({
      where: { scriptId, trigger: "schedule", startedAt: { not: null }, finishedAt: { not: null } },
      omit: HEAVY_FIELDS,
      orderBy: { sequence: "desc" },
    });
    return run && toSummary(run, this.sealed);
  }

  sweep(now: Date): Promise<unknown> {
    const where = { finishedAt: { lt: new Date(now.getTime() - KEPT_MS) } };
    return this.db.prisma.run.deleteMany({ where });
  }
}
