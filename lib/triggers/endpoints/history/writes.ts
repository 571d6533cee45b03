// The writes of a replayed request: what to answer them with, and how they differ from those kept.
import { type ErrorCode, PorticoError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { dictGet, isDict } from "@/lib/kernel/data/dict";
import { fingerprint } from "@/lib/kernel/data/equal";
import { PLATFORM_TOOLS } from "@/lib/platform/declarations";
import { isTransactionStep, SQL_BEGIN, SQL_COMMIT } from "@/lib/platform/declarations/sql";
import type { PlatformCall } from "@/lib/scripts/schemas";
import { differenceOf, differencesIn, type Equal } from "./differences";
import type { Difference } from "./schemas";

type Call = Pick<PlatformCall, "tool" | "args">;

const WRITES_BY_TOOL = new Map(PLATFORM_TOOLS.map(({ name, writes }) => [name, writes]));

/** A tool that is not declared, such as `run_script`, may do anything. */
export function isWrite({ tool, args }: Call): boolean {
  if (isTransactionStep(tool)) return false;
  const writes = WRITES_BY_TOOL.get(tool) ?? true;
  if (typeof writes === "boolean") return writes;
  // The arguments are as the script gave them, with no defaults.
  const method = isDict(args) && dictGet(args, "method");
  return writes({ method: typeof method === "string" ? method.toUpperCase() : "GET" });
}

/** The same for two writes whose results have the same form, such as two inserts into one table. */
function targetOf({ tool, args }: Call): string {
  const field = (name: string): Data | undefined => (isDict(args) ? dictGet(args, name) : null);
  const sql = field("sql");
  const statement =
    typeof sql === "string"
      ? sql
          .toLowerCase()
          .match(/[\w.]+/g)
          ?.slice(0, 3)
      : [];
  return fingerprint([tool, field("connection"), field("method"), field("path"), statement]);
}

/** Answers writes from a recording, and makes none. */
export class RecordedWrites {
  private readonly unspent: Set<PlatformCall>;
  private readonly unlent: Set<PlatformCall>;

  constructor(
    calls: readonly PlatformCall[],
    private readonly equal: Equal,
  ) {
    const answered = calls.filter((call) => isWrite(call) && !call.unanswered);
    this.unspent = new Set(answered);
    this.unlent = new Set(answered.filter(({ error }) => error === undefined));
  }

  /**
   * A write whose values have changed gets the result of the write that it replaces, such as the new
   * row's id, so that the request can go on to its answer. Undefined when it replaces none.
   */
  answer(asked: Call): Data | undefined {
    const same = [...this.unspent].find(
      ({ tool, args }) => tool === asked.tool && this.equal(args, asked.args),
    );
    const call = same ?? [...this.unlent].find((each) => targetOf(each) === targetOf(asked));
    if (!call) return undefined;
    if (same) this.unspent.delete(same);
    this.unlent.delete(call);
    const { error, code = "internal", sqlstate } = call;
    if (error !== undefined) throw new PorticoError(code as ErrorCode, error, { sqlstate });
    return call.result ?? null;
  }
}

/** Those of a transaction that was rolled back changed nothing. */
function lastingWrites(calls: readonly PlatformCall[]): PlatformCall[] {
  const writes: PlatformCall[] = [];
  let begunAt = 0;
  for (const call of calls) {
    if (isWrite(call)) writes.push(call);
    else if (call.tool === SQL_BEGIN.name) begunAt = writes.length;
    else if (isTransactionStep(call.tool) && (call.tool !== SQL_COMMIT.name || call.error)) {
      writes.length = begunAt;
    }
  }
  return writes;
}

/** A replay that did not `finish` might yet have made the writes that it lacks. */
export function writeDifferences(
  kept: readonly PlatformCall[],
  replayed: readonly PlatformCall[],
  { equal, finished }: { equal: Equal; finished: boolean },
): Difference[] {
  const [before, after] = [lastingWrites(kept), lastingWrites(replayed)];
  const left = new Set(before);
  const take = (isPartner: (call: PlatformCall) => boolean): PlatformCall | undefined => {
    const partner = [...left].find(isPartner);
    if (partner) left.delete(partner);
    return partner;
  };
  const twins = after.map((is) => take((was) => was.tool === is.tool && equal(was.args, is.args)));
  const differences = after
    .filter((_, index) => !twins[index])
    .flatMap((is) => {
      const was = take((each) => targetOf(each) === targetOf(is));
      if (!was) return differenceOf("writes", is.tool, undefined, is.args);
      return differencesIn("writes", is.tool, [was.args, is.args], equal);
    });
  for (const was of finished ? left : []) {
    differences.push(differenceOf("writes", was.tool, was.args, undefined));
  }
  const places = twins.flatMap((twin) => (twin ? before.indexOf(twin) + 1 : []));
  const inOrder = places.toSorted((a, b) => a - b);
  if (places.join() === inOrder.join()) return differences;
  return [...differences, differenceOf("writes", "order", inOrder, places)];
}
