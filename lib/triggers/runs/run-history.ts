import { DAY_MS } from "@/lib/kernel/base/time";
import { decodeData } from "@/lib/kernel/data/encoding";
import type { Database } from "@/lib/kernel/db/database";
import type { Run } from "@/lib/kernel/db/generated/client";
import { type Page, toPage } from "@/lib/kernel/operations/schemas";
import type { Script, Scripts } from "@/lib/scripts/types";
import { OUTPUT_FIELDS, toOutputView } from "./outputs/output-store";
import type { StoredError } from "./run-queue";
import type { RunDetail, RunStatus, RunSummary, RunTrigger, WaitingFor } from "./schemas";
import type { SealedRuns } from "./sealed-runs";

export const KEPT_MS = 365 * DAY_MS;
const HEAVY_FIELDS = {
  sealedArgs: true,
  sealedReport: true,
  args: true,
  result: true,
  log: true,
} as const;

export interface RunFilter {
  status?: RunStatus;
  trigger?: RunTrigger;
  function?: string;
  parent_run_id?: string;
  since?: string;
  until?: string;
  cursor?: string;
  limit: number;
}

export function hasEnded(status: RunStatus): boolean {
  return status !== "queued" && status !== "running" && status !== "waiting";
}

/** Reads what runs have left behind. It checks no one's access. */
export class RunHistory {
  constructor(
    private readonly db: Database,
    private readonly sealed: SealedRuns,
    private readonly scripts: Scripts,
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
      ...(await this.toSummary(run)),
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

  /** Newest first. Without `scriptIds`, those of every script. */
  async list(scriptIds: string[] | undefined, filter: RunFilter): Promise<Page<RunSummary>> {
    const { status, trigger, parent_run_id: parentId, since, until, cursor, limit } = filter;
    const rows = await this.db.prisma.run.findMany({
      where: {
        scriptId: { in: scriptIds },
        status,
        trigger,
        function: filter.function,
        ...(parentId !== undefined && { parentId, rootId: await this.rootOf(parentId) }),
        queuedAt: { gte: since && new Date(since), lt: until && new Date(until) },
        sequence: { lt: cursor === undefined ? undefined : BigInt(cursor) },
      },
      omit: HEAVY_FIELDS,
      orderBy: { sequence: "desc" },
      take: limit + 1,
    });
    const { items, next_cursor } = toPage(rows, limit, (last) => String(last.sequence));
    return { items: await Promise.all(items.map((run) => this.toSummary(run))), next_cursor };
  }

  /** Its script, without opening anything that is sealed. */
  async scriptOf(id: string): Promise<Script | null> {
    const run = await this.db.prisma.run.findUnique({ where: { id }, select: { scriptId: true } });
    return run && this.scripts.get(run.scriptId);
  }

  /** The number of the version that it runs, or 0 if there is no such run. */
  async versionOf(id: string): Promise<number> {
    const run = await this.db.prisma.run.findUnique({ where: { id }, select: { version: true } });
    return run?.version ?? 0;
  }

  async lastScheduled(scriptId: string): Promise<RunSummary | null> {
    const run = await this.db.prisma.run.findFirst({
      where: { scriptId, trigger: "schedule", startedAt: { not: null }, finishedAt: { not: null } },
      omit: HEAVY_FIELDS,
      orderBy: { sequence: "desc" },
    });
    return run && this.toSummary(run);
  }

  sweep(now: Date): Promise<unknown> {
    const where = { finishedAt: { lt: new Date(now.getTime() - KEPT_MS) } };
    return this.db.prisma.run.deleteMany({ where });
  }

  /** Runs are indexed by their root, and not by their parent. */
  private async rootOf(id: string): Promise<string> {
    const run = await this.db.prisma.run.findUnique({ where: { id }, select: { rootId: true } });
    return run?.rootId ?? id;
  }

  private async toSummary(run: Omit<Run, keyof typeof HEAVY_FIELDS>): Promise<RunSummary> {
    const { status, startedAt, finishedAt } = run;
    const script = await this.scripts.get(run.scriptId);
    return {
      run_id: run.id,
      script_id: run.scriptId,
      script_name: script?.name ?? "",
      project: script?.project ?? "",
      version: run.version,
      function: run.function,
      status: status as RunStatus,
      waiting_for: status === "waiting" ? (run.waitingFor as WaitingFor) : null,
      due_at: (status !== "running" && run.wakeAt?.toISOString()) || null,
      trigger: run.trigger as RunTrigger,
      requested_by: run.requestedBy,
      fire_time: run.fireTime?.toISOString() ?? null,
      attempt: run.attempt,
      retries: run.retries,
      retry_of: run.retryOf,
      parent_run_id: run.parentId,
      queued_at: run.queuedAt.toISOString(),
      started_at: startedAt?.toISOString() ?? null,
      finished_at: finishedAt?.toISOString() ?? null,
      duration_ms: startedAt && finishedAt && finishedAt.getTime() - startedAt.getTime(),
      error:
        this.sealed.openError(run) ?? (run.error && decodeData<StoredError>(run.error).message),
    };
  }
}
