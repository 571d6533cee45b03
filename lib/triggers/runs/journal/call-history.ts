import type { Actor } from "@/lib/kernel/base/actor";
import type { Scripts } from "@/lib/scripts/types";
import type { RunDetail } from "../schemas";
import type { Entry } from "./entry";
import type { JournalTable } from "./journal-table";
import { isUnknown } from "./recover";
import { wasRefused } from "./resume-point";
import type { RunCall, RunCalls } from "./schemas";
import { shownValues } from "./shown";

/** A script that a write has failed in makes few calls before it ends. */
const SEARCHED_FOR_UNKNOWN = 50;

export interface CallRange {
  cursor?: number;
  limit: number;
  order: "asc" | "desc";
}

type Numbered = [number: number, entry: Entry];

function toView([number, entry]: Numbered, withResult: boolean): RunCall[] {
  const { tool, status, writes = false, startedAt, durationMs = null } = entry;
  if (status === "unmade") return [];
  const { args, result, error, abridged } = shownValues(entry);
  return [
    {
      number,
      tool,
      args,
      writes,
      status,
      started_at: new Date(startedAt).toISOString(),
      duration_ms: durationMs,
      // The statement that stored a key-value write's entry added its result.
      ...(withResult && status === "succeeded" && { result: result ?? entry.result ?? null }),
      ...(error !== undefined && { error }),
      abridged,
    },
  ];
}

/** A run's calls, as people are shown them. It reads only what is stored, so any replica can. */
export class CallHistory {
  constructor(
    private readonly table: JournalTable,
    private readonly scripts: Scripts,
  ) {}

  async page(actor: Actor, run: RunDetail, { cursor, limit, order }: CallRange): Promise<RunCalls> {
    if (!(await this.scripts.authority.mayUse(actor, run.script_id, run.version))) {
      // A call's arguments can quote what an earlier one read.
      return { items: [], next_cursor: null, total: 0, log: run.log, unknown_call: null };
    }
    const withResults = await this.scripts.mayReadResults(actor, run.script_id, run.version);
    const page = await this.read(run, order, cursor, limit);
    const mayResume = run.status === "failed" || run.status === "interrupted";
    const latest = await this.read(run, "desc", undefined, mayResume ? SEARCHED_FOR_UNKNOWN : 2);
    const [total = 0] = latest.find(([, { status }]) => status !== "unmade") ?? [];
    const lastWrite = latest.find(
      ([, entry]) => isUnknown(entry) || (entry.writes && !entry.error && !wasRefused(entry)),
    );
    const unknown = mayResume && lastWrite && isUnknown(lastWrite[1]) ? lastWrite : undefined;
    const [reached] = page.at(-1) ?? [];
    const hasMore = reached !== undefined && (order === "asc" ? reached < total : reached > 1);
    return {
      items: page.flatMap((call) => toView(call, withResults)),
      next_cursor: hasMore ? String(reached) : null,
      total,
      log: run.log,
      unknown_call: (unknown && toView(unknown, false)[0]) ?? null,
    };
  }

  private async read(
    { run_id: id }: RunDetail,
    order: CallRange["order"],
    from: number | undefined,
    limit: number,
  ): Promise<Numbered[]> {
    const rows = await this.table.page(id, order, from, limit);
    return rows.map((row) => [row.number, this.table.open(id, row)]);
  }
}
