import pg from "pg";
import type { AuditInsert } from "@/lib/access/audit/audit-event";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { decodeValue, type OwnStatement } from "@/lib/platform/kv/kv-store";
import type { CommitProof, Queryable, Recovery, Step } from "@/lib/platform/step";
import { RunParked } from "@/lib/platform/step";
import type { Entry } from "./entry";
import type { JournalWriter } from "./journal-writer";

/** An answer that took longer may have lain unread while this process was paused. */
const FRESH_LEASE_MS = 2_000;
/** The classes of SQLSTATE that blame a value, but for a missing partition of the audit log. */
const BAD_VALUE = /^(22|23(?!514)|54)/;

interface StepParts {
  runId: string;
  number: number;
  place: number;
  woken: boolean;
  writer: JournalWriter;
  /** Adds to an entry what it needs to be stored. */
  complete(entry: Entry): Entry;
}

/** A call that is being made, and how far its entry has got. */
export class LiveStep implements Step {
  readonly runId: string;
  readonly place: number;
  readonly woken: boolean;
  /** Its last entry is stored already, with the write itself. */
  isStored = false;
  parked: { until: Date | null } | undefined;
  /** Why the journal could not be written. A driver may have turned it into another error. */
  fault: unknown;

  constructor(
    public entry: Entry,
    private readonly parts: StepParts,
  ) {
    ({ runId: this.runId, place: this.place, woken: this.woken } = parts);
  }

  get startedAt(): number {
    return this.entry.startedAt;
  }

  async intend(recovery?: Recovery, audit?: AuditInsert): Promise<void> {
    if (audit) this.parts.writer.audit = audit;
    this.entry.writes = true;
    if (recovery === "step") return;
    await this.beforeSending({ resend: recovery && true });
  }

  beforeCommit(proof: CommitProof, result: Data, sharesLog: boolean): Promise<void> {
    return this.beforeSending({ proof, result }, sharesLog);
  }

  commit(work: (db: Queryable) => Promise<Data>): Promise<Data> {
    return this.storeWith(work, (result) => ({ status: "succeeded", result }));
  }

  async commitStatement(write: OwnStatement): Promise<Data | undefined> {
    const { number, writer, complete } = this.parts;
    const entry = complete({ ...this.entry, status: "succeeded", writes: true });
    const outcome = await this.guard(writer.storeWithStatement(number, entry, write));
    if (outcome === null) return undefined;
    this.entry = entry;
    this.isStored = true;
    return decodeValue(outcome);
  }

  async park(until: Date | null, work?: (db: Queryable) => Promise<unknown>): Promise<never> {
    const prepare = async (db: Queryable): Promise<null> => (await work?.(db), null);
    await this.storeWith(prepare, () => ({ status: "waiting" }));
    this.parked = { until };
    throw new RunParked();
  }

  private async storeWith(
    work: (db: Queryable) => Promise<Data>,
    outcome: (result: Data) => Partial<Entry>,
  ): Promise<Data> {
    const { number, writer, complete } = this.parts;
    let { entry } = this;
    const entryOf = (result: Data): Entry =>
      (entry = complete({ ...this.entry, writes: true, ...outcome(result) }));
    const result = await this.guard(writer.storeWithWork(number, work, entryOf));
    this.entry = entry;
    this.isStored = true;
    return result;
  }

  private async beforeSending(details: Partial<Entry>, sharesLog = false): Promise<void> {
    const { number, writer, complete } = this.parts;
    const entry = complete({ ...this.entry, status: "sending", writes: true, ...details });
    writer.add(number, entry);
    try {
      let askedAt;
      do {
        askedAt = performance.now();
        await (sharesLog ? writer.flushAheadOfCommit(number) : writer.flush());
      } while (performance.now() - askedAt > FRESH_LEASE_MS);
    } catch (error) {
      // The intent may have been stored, and nobody need wonder about a write that was never sent.
      writer.add(number, complete({ ...this.entry, status: "unmade" }));
      throw (this.fault = error);
    }
    this.entry = entry;
  }

  private async guard<Result>(storing: Promise<Result>): Promise<Result> {
    try {
      return await storing;
    } catch (error) {
      const isRefusal =
        error instanceof pg.DatabaseError
          ? BAD_VALUE.test(error.code ?? "")
          : error instanceof PorticoError && error.code !== "unavailable";
      if (!isRefusal) this.fault = error;
      throw error;
    }
  }
}
