import type { Sealer } from "@/lib/access/secrets/sealer";
import type { Actor } from "@/lib/kernel/base/actor";
import { invalidField, PorticoError } from "@/lib/kernel/base/errors";
import { DAY_MS } from "@/lib/kernel/base/time";
import type { Core } from "@/lib/kernel/core";
import { decodeData, encodeData } from "@/lib/kernel/data/encoding";
import { nextSlice } from "@/lib/kernel/data/slices";
import type { Prisma } from "@/lib/kernel/db/generated/client";
import { withoutResults } from "@/lib/scripts/activity/evidence";
import { HIDDEN } from "@/lib/scripts/projects/authority";
import type { Script, Scripts } from "@/lib/scripts/types";
import type { Binding } from "../binding";
import type { BindingStore } from "../binding-store";
import { type Entry, toSummary } from "./entry";
import { labelsOf, labelsWanted } from "./labels";
import type { RequestLog } from "./request-log";
import type { RequestDetail, RequestFilter, RequestPage } from "./schemas";

const CURSOR = /^(\d{1,18})\.(\d{1,4})$/;
const BATCHES_AT_ONCE = 500;
const LENGTH_AT_ONCE = 2 * 1024 * 1024;
/** A search for text opens every batch. After this long, it gives what it has and a cursor. */
const SEARCH_MS = 5_000;

export const ANSWER_IS_PRIVATE =
  "Its answer and recorded results are for administrators, the author of the version that answered while they hold its roles, and editors whose personas reach as far.";

/** One script's history, as one person may read it. */
export interface View {
  actor: Actor;
  script: Script;
  binding: Binding | null;
  /** What is older has expired, though it may not have been swept yet. */
  since: number;
  mayReadResults(version: number): Promise<boolean>;
  /** Without it, all that is shown is what the caller sent, and the answer's status. */
  mayUse(version: number): Promise<boolean>;
}

interface Found {
  entry: Entry;
  cursor: string;
}

interface SealedBatch {
  id: string;
  sealed: Uint8Array;
}

interface Parts {
  core: Pick<Core, "db" | "clock">;
  sealer: Sealer;
  log: RequestLog;
  scripts: Scripts;
  bindings: BindingStore;
}

function withoutEscapes(text: string): string {
  return new URLSearchParams(`=${text.replaceAll("&", "%26")}`).get("") ?? text;
}

/** A log, an error or the next call's arguments can quote what a call read. */
async function asShown(view: View, entry: Entry): Promise<Entry> {
  if (await view.mayUse(entry.version)) return entry;
  const error = entry.error === undefined ? undefined : HIDDEN;
  return { ...entry, error, log: "", recording: { calls: [] } };
}

/** Only what the reader may see is searched, or a search would tell them the rest. */
function holdsText(entry: Entry, wanted: string, withResults: boolean): boolean {
  const { id, request, response, log, error = "", recording } = entry;
  const address = `${request.method} ${request.path}?${request.query}`;
  const calls = withResults ? recording.calls : withoutResults(recording.calls);
  return [
    id,
    log,
    error,
    address,
    request.body,
    withoutEscapes(`${address} ${request.body}`),
    ...Object.values(request.headers),
    ...(withResults ? [response.body, ...Object.values(response.headers)] : []),
    encodeData(
      calls.map(({ tool, args, result, error }) => [tool, args, result ?? "", error ?? ""]),
    ),
  ].some((text) => text.toLowerCase().includes(wanted));
}

/** Reads kept requests. */
export class RequestReader {
  constructor(private readonly parts: Parts) {}

  /** It includes all that this replica has answered so far. */
  async view(actor: Actor, scriptId: string): Promise<View> {
    const { core, scripts, bindings, log } = this.parts;
    const script = await scripts.requireVisible(actor, scriptId);
    await log.writer.flush();
    const binding = await bindings.ofScript(scriptId);
    const days = binding?.history_days ?? 0;
    const verdicts = new Map<number, Promise<boolean>>();
    const viewer = scripts.authority.viewer(actor);
    return {
      actor,
      script,
      mayUse: (version) => viewer(scriptId, version),
      binding,
      since: days > 0 ? core.clock.now() - days * DAY_MS : Infinity,
      mayReadResults(version) {
        const verdict = verdicts.get(version) ?? scripts.mayReadResults(actor, scriptId, version);
        verdicts.set(version, verdict);
        return verdict;
      },
    };
  }

  async list(
    view: View,
    { limit, cursor, ...filter }: RequestFilter & { limit: number; cursor?: string },
  ): Promise<RequestPage> {
    const wanted = filter.q?.toLowerCase();
    const deadline = performance.now() + SEARCH_MS;
    const items: RequestPage["items"] = [];
    let next_cursor: string | null = null;
    let passed: string | undefined;
    for await (const found of this.newestFirst(view, filter, cursor)) {
      const entry = await asShown(view, found.entry);
      const matches = !wanted || holdsText(entry, wanted, await view.mayReadResults(entry.version));
      if (passed && ((matches && items.length === limit) || performance.now() > deadline)) {
        next_cursor = passed;
        break;
      }
      if (matches) items.push(toSummary(entry));
      passed = found.cursor;
    }
    const skipped = await this.skipped(view, filter);
    const history_days = view.binding?.history_days ?? 0;
    return { items, next_cursor, history_days, sampled: skipped > 0, skipped };
  }

  /** How many requests of this time were not kept. */
  async skipped(view: View, time: RequestFilter): Promise<number> {
    const where = this.during(view, time);
    if (!where) return 0;
    const { requestBatch } = this.parts.core.db.prisma;
    const { _sum } = await requestBatch.aggregate({ where, _sum: { skipped: true } });
    return _sum.skipped ?? 0;
  }

  async require(view: View, requestId: string): Promise<Entry> {
    const where = this.during(view, {});
    const row =
      where &&
      (await this.parts.core.db.prisma.requestBatch.findFirst({
        where: { ...where, requestIds: { has: requestId } },
        orderBy: { sequence: "desc" },
      }));
    const line = row && this.linesOf(row)[row.requestIds.indexOf(requestId)];
    const entry = line && decodeData<Entry>(line);
    if (entry && entry.at >= view.since) return entry;
    throw new PorticoError("not_found", "The endpoint's history has no such request.");
  }

  async detail(view: View, requestId: string): Promise<RequestDetail> {
    const entry = await asShown(view, await this.require(view, requestId));
    const { calls } = entry.recording;
    const mayRead = await view.mayReadResults(entry.version);
    return {
      ...toSummary(entry),
      request: entry.request,
      response: mayRead ? entry.response : null,
      error: entry.error ?? null,
      log: entry.log,
      calls: mayRead ? calls : withoutResults(calls),
      not_replayable: mayRead ? (entry.incomplete ?? null) : ANSWER_IS_PRIVATE,
    };
  }

  /** Those that match the filter, but for its text. Batches are opened only as they are reached. */
  async *newestFirst(view: View, filter: RequestFilter, cursor?: string): AsyncGenerator<Found> {
    const [, start, place] = CURSOR.exec(cursor ?? "") ?? [];
    if (cursor && !start) throw invalidField("cursor", "Use the next_cursor of the page before");
    const labels = labelsWanted(filter);
    const [from, to] = this.timesOf(view, filter);
    const matches = (entry: Entry): boolean =>
      entry.at >= from && entry.at < to && labels.every((each) => labelsOf(entry).includes(each));
    const during = this.during(view, filter);
    if (!during) return;
    const where = { ...during, count: { gt: 0 }, labels: { hasEvery: labels } };
    for await (const row of this.batches(where, start ? BigInt(start) : undefined)) {
      const end = String(row.sequence) === start ? Number(place) : undefined;
      await nextSlice();
      for (const [index, line] of [...this.linesOf(row).slice(0, end).entries()].reverse()) {
        const entry = decodeData<Entry>(line);
        if (matches(entry)) yield { entry, cursor: `${row.sequence}.${index}` };
      }
    }
  }

  /** A batch holds anything from one small request to a MiB, so their lengths are read first. */
  private async *batches(
    where: Prisma.RequestBatchWhereInput,
    start: bigint | undefined,
  ): AsyncGenerator<SealedBatch & { sequence: bigint }> {
    const { requestBatch } = this.parts.core.db.prisma;
    const orderBy = { sequence: "desc" } as const;
    for (let newest = start; ;) {
      const sizes = await requestBatch.findMany({
        where: { ...where, sequence: { lte: newest } },
        select: { id: true, sequence: true, length: true },
        orderBy,
        take: BATCHES_AT_ONCE,
      });
      let total = 0;
      const taken = sizes.filter(({ length }) => (total += length) - length < LENGTH_AT_ONCE);
      const last = taken.at(-1);
      if (!last) return;
      yield* await requestBatch.findMany({
        where: { id: { in: taken.map(({ id }) => id) } },
        select: { id: true, sequence: true, sealed: true },
        orderBy,
      });
      newest = last.sequence - 1n;
    }
  }

  private linesOf({ id, sealed }: SealedBatch): string[] {
    return this.parts.sealer.open("request_batches", id, sealed).split("\n");
  }

  private timesOf({ since }: View, { from, to }: RequestFilter): [from: number, to: number] {
    return [Math.max(since, from ? Date.parse(from) : 0), to ? Date.parse(to) : Infinity];
  }

  /** Undefined when history is off. */
  private during(view: View, time: RequestFilter): Prisma.RequestBatchWhereInput | undefined {
    const [from] = this.timesOf(view, time);
    if (from === Infinity) return undefined;
    return { scriptId: view.script.id, lastAt: { gte: new Date(from) }, firstAt: { lt: time.to } };
  }
}
