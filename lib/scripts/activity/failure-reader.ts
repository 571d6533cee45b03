import type { Sealer } from "@/lib/access/secrets/sealer";
import { type Actor, isAdmin } from "@/lib/kernel/base/actor";
import { invalidField, PorticoError } from "@/lib/kernel/base/errors";
import { decodeData } from "@/lib/kernel/data/encoding";
import type { Database } from "@/lib/kernel/db/database";
import { containing } from "@/lib/kernel/db/like";
import type { Failure, Prisma } from "@/lib/kernel/db/generated/client";
import { type Page, toPage } from "@/lib/kernel/operations/schemas";
import type { HookList } from "@/lib/scripts/hooks";
import type { KeptCall, Scripts } from "@/lib/scripts/types";
import { type Evidence, withoutResults } from "./evidence";
import type { FailureDetail, FailureFilter, FailureGroup, FailureSummary } from "./schemas";
import type { ScriptScope } from "./visible-scripts";
import { HIDDEN } from "../projects/authority";

const MAX_GROUPS = 100;
const RESULTS_ARE_PRIVATE =
  "Its recorded results are for administrators, the author of the version that failed while they hold its roles, and editors whose personas reach as far.";

export type KeptCalls = Pick<Scripts, "authority"> & Pick<HookList, "journaledCall">;

function matching(scope: ScriptScope, filter: FailureFilter): Prisma.FailureWhereInput {
  const { source, route, status, version, cause, q, from, to } = filter;
  return {
    scriptId: scope === "all" ? undefined : { in: [...scope] },
    source,
    route,
    status,
    version,
    cause,
    occurredAt: { gte: from, lt: to },
    OR: q ? [{ error: containing(q) }, { requestId: q }] : undefined,
  };
}

function toSummary(row: Omit<Failure, "sealed">): FailureSummary {
  return {
    id: row.id,
    script_id: row.scriptId,
    source: row.source,
    name: row.name,
    route: row.route,
    version: row.version,
    request_id: row.requestId,
    occurred_at: row.occurredAt.toISOString(),
    status: row.status,
    error: row.error,
    line: row.line,
    cause: row.cause,
    duration_ms: row.durationMs,
  };
}

/** Reads kept failures. Its callers have checked that the actor may see the script. */
export class FailureReader {
  constructor(
    private readonly db: Database,
    private readonly sealer: Sealer,
    private readonly scripts: KeptCalls,
  ) {}

  async list(
    actor: Actor,
    scope: ScriptScope,
    { limit, cursor, ...filter }: FailureFilter & { limit: number; cursor?: string },
  ): Promise<Page<FailureSummary>> {
    if (cursor && !/^\d{1,18}$/.test(cursor)) {
      throw invalidField("cursor", "Use the next_cursor of the page before");
    }
    const rows = await this.db.prisma.failure.findMany({
      where: {
        ...(await this.searchable(actor, scope, filter)),
        sequence: cursor ? { lt: BigInt(cursor) } : undefined,
      },
      omit: { sealed: true },
      orderBy: { sequence: "desc" },
      take: limit + 1,
    });
    const page = toPage(rows, limit, (last) => String(last.sequence));
    return { ...page, items: await this.summarize(actor, page.items) };
  }

  /** The most recent causes first. */
  async groups(actor: Actor, scope: ScriptScope, filter: FailureFilter): Promise<FailureGroup[]> {
    const groups = await this.db.prisma.failure.groupBy({
      by: ["scriptId", "cause"],
      where: await this.searchable(actor, scope, filter),
      _count: true,
      _min: { occurredAt: true },
      _max: { sequence: true },
      orderBy: { _max: { sequence: "desc" } },
      take: MAX_GROUPS,
    });
    const latestRows = await this.db.prisma.failure.findMany({
      where: {
        scriptId: { in: groups.map((group) => group.scriptId) },
        sequence: { in: groups.flatMap((group) => group._max.sequence ?? []) },
      },
      omit: { sealed: true },
    });
    const summaries = await this.summarize(actor, latestRows);
    return groups.flatMap(({ cause, _count, _min, _max }) => {
      const latest = summaries[latestRows.findIndex((row) => row.sequence === _max.sequence)];
      if (!latest || !_min.occurredAt) return [];
      const first_at = _min.occurredAt.toISOString();
      return [{ cause, count: _count, first_at, latest }];
    });
  }

  async sources(scriptId: string): Promise<string[]> {
    const rows = await this.db.prisma.failure.groupBy({ by: ["source"], where: { scriptId } });
    return rows.map(({ source }) => source).sort();
  }

  async routes(scriptId: string): Promise<string[]> {
    const rows = await this.db.prisma.failure.groupBy({ by: ["route"], where: { scriptId } });
    return rows.flatMap(({ route }) => route ?? []).sort();
  }

  async latest(
    actor: Actor,
    scriptId: string,
    source: string,
    take: number,
  ): Promise<FailureDetail[]> {
    const rows = await this.db.prisma.failure.findMany({
      where: { scriptId, source },
      orderBy: { sequence: "desc" },
      take,
    });
    return Promise.all(rows.map((row) => this.toDetail(actor, row)));
  }

  async detail(actor: Actor, scriptId: string, id: string): Promise<FailureDetail> {
    return this.toDetail(actor, await this.require(scriptId, id));
  }

  /** The failed call, for a replay or a test. Either would show the actor its recorded results. */
  async keptCall(actor: Actor, scriptId: string, id: string): Promise<KeptCall> {
    const row = await this.require(scriptId, id);
    const { version } = row;
    if (!(await this.scripts.authority.mayReadResults(actor, scriptId, version))) {
      throw new PorticoError("forbidden", RESULTS_ARE_PRIVATE);
    }
    const { function: name, input, recording, incomplete, journaled } = this.evidenceOf(row);
    const fromJournal = journaled && (await this.scripts.journaledCall(row.requestId, version));
    if (fromJournal) return fromJournal;
    if (incomplete) throw new PorticoError("conflict", `It cannot be replayed. ${incomplete}`);
    const route = row.route ?? undefined;
    return { source: row.source, route, scriptId, version, function: name, recording, ...input };
  }

  /** A search of errors that the actor may not read would tell them, letter by letter. */
  private async searchable(
    actor: Actor,
    scope: ScriptScope,
    filter: FailureFilter,
  ): Promise<Prisma.FailureWhereInput> {
    const where = matching(scope, filter);
    if (!filter.q || isAdmin(actor)) return where;
    const versions = await this.db.prisma.failure.groupBy({
      by: ["scriptId", "version"],
      where: { scriptId: where.scriptId },
    });
    const hidden: Prisma.FailureWhereInput[] = [];
    for (const { scriptId, version } of versions) {
      if (await this.scripts.authority.mayUse(actor, scriptId, version)) continue;
      hidden.push({ scriptId, version, requestId: { not: filter.q } });
    }
    return { ...where, NOT: hidden };
  }

  private summarize(actor: Actor, rows: Omit<Failure, "sealed">[]): Promise<FailureSummary[]> {
    const mayUse = this.scripts.authority.viewer(actor);
    return Promise.all(
      rows.map(async (row) =>
        toSummary((await mayUse(row.scriptId, row.version)) ? row : { ...row, error: HIDDEN }),
      ),
    );
  }

  private async require(scriptId: string, id: string): Promise<Failure> {
    const row = await this.db.prisma.failure.findUnique({ where: { id, scriptId } });
    if (row) return row;
    throw new PorticoError("not_found", "There is no such failure. They are kept for seven days.");
  }

  private evidenceOf({ id, sealed }: Failure): Evidence {
    if (sealed) return decodeData<Evidence>(this.sealer.open("failures", id, sealed));
    throw new PorticoError("unavailable", "This failure is being upgraded. Try again in a moment.");
  }

  private async toDetail(actor: Actor, row: Failure): Promise<FailureDetail> {
    const evidence = this.evidenceOf(row);
    const { calls } = evidence.recording;
    const mayRead = await this.scripts.authority.mayReadResults(actor, row.scriptId, row.version);
    const detail = {
      ...toSummary(row),
      traceback: evidence.traceback,
      frames: evidence.frames,
      log: evidence.log,
      calls: mayRead ? calls : withoutResults(calls),
      request: evidence.request ?? null,
      arguments: evidence.input?.kwargs ?? null,
      not_replayable: evidence.incomplete ?? (mayRead ? null : RESULTS_ARE_PRIVATE),
    };
    if (await this.scripts.authority.mayUse(actor, row.scriptId, row.version)) return detail;
    // A message, a log or the next call's arguments can quote what a call read.
    return { ...detail, error: HIDDEN, traceback: HIDDEN, log: "", calls: [], arguments: null };
  }
}
