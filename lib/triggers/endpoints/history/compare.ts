/*
 * Checks a source against an endpoint's kept requests.
 *
 * Each request is compared with the answer that it really got. That answer may be an earlier
 * version's, so a change that was saved last week would show up before every later save. Such a
 * request is also given to the current version, and is marked `already_changed` if the two agree.
 *
 * Some requests go another way in a replay whatever the source, as when a password's stand-in does
 * not match a stored hash. If the version that answered one does just what the new source does with
 * it, the edit is not the cause, and the request counts as one that cannot be replayed.
 */
import { sameData } from "@/lib/kernel/data/equal";
import type { UnsavedSource } from "@/lib/scripts/authoring/replayer";
import type { Scripts } from "@/lib/scripts/types";
import type { Binding } from "../binding";
import { BindingHandlers } from "../script-hooks";
import { type Entry, toSummary } from "./entry";
import { type Replaying, replayRequest, type Verdict } from "./replay-request";
import { ANSWER_IS_PRIVATE, type RequestReader, type View } from "./request-reader";
import type { ComparedRequest, Comparison } from "./schemas";

/** Half of the places that drafts have. */
const REPLAYS_AT_ONCE = 16;
const TIME_LIMIT_MS = 20_000;
const OUT_OF_TIME = "The comparison's 20 seconds were over before its turn.";
const UNFAITHFUL =
  "The current version does not repeat its own answer either. It may check a credential, which was not kept, or have run out of time.";

/** `items[0].total` and `items[7].total` are one kind of difference. */
function groupsOf(items: readonly ComparedRequest[]): Comparison["groups"] {
  const groups = new Map<string, Comparison["groups"][number]>();
  for (const { differences } of items) {
    const counted = new Set<string>();
    for (const { kind, path: place } of differences) {
      const path = place.replace(/\[\d+\]/g, "[]");
      const key = `${kind} ${path}`;
      const group = groups.get(key) ?? { kind, path, count: 0 };
      if (!counted.has(key)) group.count += 1;
      counted.add(key);
      groups.set(key, group);
    }
  }
  return [...groups.values()].sort((a, b) => b.count - a.count);
}

/** Replays that run side by side share a process, and a slow one could then seem to time out. */
function needsRoom({ durationMs }: Entry, { timeout_seconds }: Binding): boolean {
  return durationMs * REPLAYS_AT_ONCE * 2 > timeout_seconds * 1000;
}

/** Any other replay is given all that the request was, so the version need not be tried. */
function mayMislead({ recording, error }: Entry): boolean {
  return (
    Boolean(recording.standIns) ||
    error !== undefined ||
    recording.calls.some((call) => call.unanswered)
  );
}

function notReplayed(entry: Entry, reason: string): ComparedRequest {
  return {
    ...toSummary(entry),
    outcome: "unanswered",
    differences: [],
    reason,
    replayed: false,
    already_changed: false,
  };
}

class Comparer {
  private readonly deadline = performance.now() + TIME_LIMIT_MS;
  private current: Promise<Replaying> | undefined;
  private slowOnes: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly scripts: Scripts,
    private readonly view: View,
    private readonly proposed: Replaying,
  ) {}

  /** Undefined for a request that is the same. */
  async compare(entry: Entry): Promise<ComparedRequest | undefined> {
    const mayRead = await this.view.mayReadResults(entry.version);
    const obstacle = mayRead ? entry.incomplete : ANSWER_IS_PRIVATE;
    if (obstacle) return notReplayed(entry, obstacle);
    const verdict = await this.replay(entry, this.proposed);
    if (verdict.differences.length === 0 && verdict.reason === null) return undefined;
    const isOfCurrent = entry.version === this.view.script.version.number;
    const isAsCurrent =
      (!isOfCurrent || mayMislead(entry)) && (await this.isAsCurrent(entry, verdict));
    if (isOfCurrent && isAsCurrent) return notReplayed(entry, UNFAITHFUL);
    return {
      ...toSummary(entry),
      outcome: verdict.differences.length > 0 ? "different" : "unanswered",
      ...verdict,
      replayed: true,
      already_changed: isAsCurrent,
    };
  }

  private async isAsCurrent(entry: Entry, verdict: Verdict): Promise<boolean> {
    const { actor, script } = this.view;
    if (verdict.reason === OUT_OF_TIME) return false;
    this.current ??= this.scripts
      .replayer(actor, script, { keep_libraries: true })
      .then((replayer) => ({ ...this.proposed, replayer }));
    return sameData(await this.replay(entry, await this.current), verdict);
  }

  private replay(entry: Entry, replaying: Replaying): Promise<Verdict> {
    const inTime = async (): Promise<Verdict> =>
      performance.now() < this.deadline
        ? replayRequest(entry, replaying)
        : { differences: [], reason: OUT_OF_TIME };
    if (!needsRoom(entry, replaying.binding)) return inTime();
    const turn = this.slowOnes.then(inTime);
    this.slowOnes = turn;
    return turn;
  }
}

/** No source can change the answer to a request that a schema refused. */
async function* handledRequests(reader: RequestReader, view: View): AsyncGenerator<Entry> {
  for await (const { entry } of reader.newestFirst(view, {})) if (!entry.refused) yield entry;
}

export async function compare(
  { scripts, reader }: { scripts: Scripts; reader: RequestReader },
  view: View,
  { limit, ...unsaved }: UnsavedSource & { limit: number },
): Promise<Comparison> {
  const { actor, script, binding } = view;
  if (!binding?.history_days)
    return { same: 0, different: 0, unanswered: 0, items: [], groups: [], sampled: false };
  const replayer = await scripts.replayer(actor, script, unsaved);
  const handlers = new BindingHandlers(binding);
  const comparer = new Comparer(scripts, view, { replayer, binding, handlers });

  const kept = handledRequests(reader, view);
  const results: (ComparedRequest | undefined)[] = [];
  let taken = 0;
  let oldest = Infinity;
  const work = async (): Promise<void> => {
    while (taken < limit) {
      const place = taken++;
      const next = await kept.next();
      if (next.done) return;
      oldest = Math.min(oldest, next.value.at);
      results[place] = await comparer.compare(next.value);
    }
  };
  // Ending the list also ends the other workers, when one of them has failed.
  await Promise.all(Array.from({ length: REPLAYS_AT_ONCE }, work)).finally(() => kept.return(null));

  const items = results.filter((item) => item !== undefined);
  const different = items.filter(({ outcome }) => outcome === "different").length;
  const from = results.length > 0 ? new Date(oldest).toISOString() : undefined;
  return {
    same: results.length - items.length,
    different,
    unanswered: items.length - different,
    items,
    groups: groupsOf(items.filter((item) => !item.already_changed)),
    sampled: (await reader.skipped(view, { from })) > 0,
  };
}
