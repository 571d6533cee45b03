// A journal holds the real values, since the run goes on from them. People are shown the start of
// each value, with stand-ins for its credentials.
import type { Data } from "@/lib/kernel/data/data";
import { dictEntries, dictOf, isDict, isList } from "@/lib/kernel/data/dict";
import { stringifyJson } from "@/lib/kernel/data/json";
import { nameOfResult } from "@/lib/scripts/keeping/kept-recording";
import { StandIns } from "@/lib/scripts/keeping/stand-ins";
import type { Call, Entry, ShownValues } from "./entry";

const SEARCHED = { items: 50, values: 300, characters: 16_384 };
const SHOWN = { items: 20, values: 100, characters: 1_000 };
const QUOTED_CHARACTERS = 600;

type Values = Call & Pick<Entry, "result" | "error">;

class Abridger {
  abridged = false;
  private room = 0;

  constructor(private readonly limits: typeof SHOWN) {}

  abridge(value: Data): Data {
    this.room = this.limits.values;
    return this.cut(value);
  }

  private cut(value: Data): Data {
    const { characters, items } = this.limits;
    if (typeof value === "string" || value instanceof Uint8Array) {
      if (value.length <= characters) return value;
      this.abridged = true;
      const head = value.slice(0, characters);
      return typeof head === "string" ? `${head.toWellFormed()}…` : head;
    }
    if (isList(value)) return this.head(value, items).map((item) => this.cut(item));
    if (!isDict(value)) return value;
    return dictOf(this.head(dictEntries(value), Infinity).map(([key, it]) => [key, this.cut(it)]));
  }

  private head<Item>(all: readonly Item[], most: number): Item[] {
    const head = all.slice(0, Math.min(most, this.room));
    this.room -= head.length;
    this.abridged ||= head.length < all.length;
    return head;
  }
}

/** The credentials that one run has handled so far. */
export class Credentials {
  private readonly standIns: StandIns;

  /** `source` is that of the script and its libraries, and `given` the run's arguments. */
  constructor(source = "", given: Data = null) {
    this.standIns = new StandIns(source);
    this.standIns.learn([[given]]);
  }

  get areKnown(): boolean {
    return this.standIns.count > 0;
  }

  /** Gives the call with only the part of its values that it has searched. */
  learn<Given extends Values>(call: Given): Given {
    const searched = new Abridger(SEARCHED);
    const args = searched.abridge(call.args);
    const result = call.result && searched.abridge(call.result);
    this.standIns.learn([[args], [result ?? null, nameOfResult(call)]]);
    return { ...call, args, result };
  }

  show(call: Values): ShownValues {
    this.learn(call);
    // A credential that was cut in two would no longer be found, so the last cut comes after.
    const [searched, shown] = [new Abridger(SEARCHED), new Abridger(SHOWN)];
    const clean = (value: Data, name?: Data): Data =>
      shown.abridge(this.standIns.replace(searched.abridge(value), name));
    return {
      args: clean(call.args),
      result: call.result === undefined ? undefined : clean(call.result, nameOfResult(call)),
      error: call.error && this.inProse(call.error.message),
      abridged: searched.abridged || shown.abridged,
    };
  }

  /** For a message. */
  quote(call: Call): string {
    const text = stringifyJson(this.show(call).args, { lenient: true });
    const isLong = text.length > QUOTED_CHARACTERS;
    return `${call.tool} ${isLong ? `${text.slice(0, QUOTED_CHARACTERS).toWellFormed()}…` : text}`;
  }

  inProse(text: string): string {
    if (text === "") return text;
    this.standIns.learn([[text]]);
    return this.standIns.replaceInProse(text);
  }
}

export function shownValues(entry: Entry): ShownValues {
  return entry.shown ?? new Credentials().show(entry);
}

export function quoteEntry(entry: Entry): string {
  return new Credentials().quote({ tool: entry.tool, args: shownValues(entry).args });
}

/** Begins the error of a run that has strayed from its journal. The later lines quote its calls. */
export const LEFT_JOURNAL = "The run cannot go on, since";

/** For a notice, whose readers may have no right to a run's data. */
export function withoutQuotedCalls(error: string): string {
  return error.startsWith(LEFT_JOURNAL) ? error.replace(/\n.*/s, "") : error;
}
