// Finds out whether a new version would have made the writes that its run has made, and builds the
// journal that it would have left. The version runs against the old journal and can write nothing.
// It must make the same writes in the same order. Between two of them it may read as it likes: a
// read that the journal has is answered from there, and any other is made now.
import { hash } from "node:crypto";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { fingerprint } from "@/lib/kernel/data/equal";
import { FatalCallError, type HostCallControl } from "@/lib/engine/executor/job";
import type { Step } from "@/lib/platform/step";
import { notExported } from "@/lib/platform/tool";
import type { News, Past } from "@/lib/scripts/sandbox/contract";
import type { CallJournal, Outputs } from "@/lib/scripts/types";
import { type Call, type Entry, isSameCall, outcomeOf, pastOf } from "./entry";
import { Hearing } from "./hearing";
import { MAX_JOURNAL_BYTES } from "./journal";
import type { JournalTable, Outline, Row } from "./journal-table";
import { type Credentials, quoteEntry } from "./shown";

function keyOf({ tool, args }: Call): string {
  return hash("sha256", fingerprint([tool, args]));
}

/** An output that the journal does not have is a write like any other, which its step refuses. */
export const NO_OUTPUTS: Outputs = {
  export: async (_name, _rows, _format, step) => (await step?.intend(), null),
  publishData: async (_name, _data, step) => (await step?.intend(), null),
  file: (name) => Promise.reject(notExported(name)),
};

interface Retraced {
  runId: string;
  /** The old journal, whose last call is one of `made`. */
  outlines: readonly Outline[];
  made: ReadonlySet<number>;
  seed: string | undefined;
  now: number;
}

export class Retrace implements CallJournal {
  readonly past: Past;
  readonly rows: Row[] = [];
  /** Set when the version has done something that the run did not. */
  difference: string | undefined;
  private readonly hearing: Hearing;
  private readonly halt = new AbortController();
  /** The calls between the last write that was matched and the next. */
  private reads = new Map<string, Outline[]>();
  private next: { number: number; entry: Entry } | undefined;
  private bytes = 0;

  constructor(
    private readonly table: JournalTable,
    private readonly old: Retraced,
    private readonly credentials: Credentials,
  ) {
    // Every sleep is skipped, since it comes before a write that has been made.
    this.past = { ...pastOf(old.outlines), calls: Number.MAX_SAFE_INTEGER, seed: old.seed };
    this.hearing = new Hearing(old.seed);
    this.advancePast(0);
  }

  get signal(): AbortSignal {
    return this.halt.signal;
  }

  /** The first write that the version has not made. */
  get missing(): string | undefined {
    return this.next && `call ${this.next.number}: ${quoteEntry(this.next.entry)}`;
  }

  hear(news: News): void {
    this.hearing.hear(news);
  }

  async answer(
    call: Call,
    _control: HostCallControl,
    make: (step: Step) => Promise<Data>,
  ): Promise<Data> {
    const { clock, seed } = this.hearing.take();
    const entry = { ...(this.recorded(call) ?? (await this.read(call, make))), clock, seed };
    this.credentials.learn(entry);
    if (this.credentials.areKnown) entry.shown ??= this.credentials.show(entry);
    const row = this.table.seal(this.old.runId, this.rows.length + 1, entry);
    this.rows.push(row);
    this.bytes += row.sealed.length;
    if (this.bytes > 2 * MAX_JOURNAL_BYTES) throw new FatalCallError("It reads too much.");
    if (!this.next) this.halt.abort();
    return outcomeOf(entry);
  }

  private recorded(call: Call): Entry | undefined {
    const read = this.reads.get(keyOf(call))?.pop();
    if (read) return this.table.open(this.old.runId, read);
    const { next } = this;
    if (!next || !isSameCall(next.entry, call)) return undefined;
    this.advancePast(next.number);
    return next.entry;
  }

  private advancePast(number: number): void {
    const { runId, outlines, made } = this.old;
    this.reads = new Map();
    this.next = undefined;
    for (let index = number; index < outlines.length && !this.next; index++) {
      const outline = outlines[index] as Outline;
      const entry = this.table.open(runId, outline);
      if (made.has(outline.number)) {
        this.next = { number: outline.number, entry };
      } else {
        const key = keyOf(entry);
        this.reads
          .set(key, this.reads.get(key) ?? [])
          .get(key)
          ?.push(outline);
      }
    }
    // Each list is taken from its end, which costs the same however long it is.
    for (const same of this.reads.values()) same.reverse();
  }

  private async read(call: Call, make: (step: Step) => Promise<Data>): Promise<Entry> {
    const { runId, now: startedAt } = this.old;
    const refuse = (): never => {
      this.difference = this.credentials.quote(call);
      throw new FatalCallError("The run did not make this write.");
    };
    const step: Step = {
      runId,
      startedAt,
      place: 0,
      woken: false,
      intend: refuse,
      commit: refuse,
      commitStatement: refuse,
      park: refuse,
      beforeCommit: refuse,
    };
    try {
      return { ...call, startedAt, status: "succeeded", result: await make(step) };
    } catch (error) {
      if (!(error instanceof PorticoError)) throw error;
      const { code, message, sqlstate } = error;
      return { ...call, startedAt, status: "failed", error: { code, message, sqlstate } };
    }
  }
}
