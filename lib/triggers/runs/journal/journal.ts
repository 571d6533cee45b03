/**
 * Makes a plain function durable.
 *
 * A script reaches the outside only by calls to its host, and takes its clock and its random numbers
 * from the host too. So if it is started again from the top and given the same answers, it comes to
 * the same place. The journal is those answers. Each attempt of a run replays it, and then makes its
 * calls for real and adds them.
 *
 * A read may be lost and made again, so its entry is stored when convenient. A write may not, so
 * every entry before it is stored before it can take effect (live-step.ts), in one of three ways:
 *
 * - A write to Portico's own database commits together with its entry.
 * - A write to PostgreSQL stores its result and its transaction's id just before COMMIT.
 * - Any other write stores the intent to send it.
 *
 * So only the last entry can be in doubt after a crash, and recover.ts settles it. Each store also
 * checks the attempt's lease, which keeps an attempt that has been taken over from writing.
 *
 * A fault of Portico's own is never shown to the script, which might catch it and take a path that
 * no later attempt would. It ends the attempt instead.
 */
import { setTimeout as sleep } from "node:timers/promises";
import type { Clock } from "@/lib/kernel/base/clock";
import { messageOf, PorticoError } from "@/lib/kernel/base/errors";
import { isOutage } from "@/lib/kernel/base/outage";
import type { Data } from "@/lib/kernel/data/data";
import type { Revisions } from "@/lib/kernel/db/revisions";
import type { Logger } from "@/lib/kernel/telemetry/logger";
import { FatalCallError, type HostCallControl, MIB } from "@/lib/engine/executor/job";
import type { Step } from "@/lib/platform/step";
import type { News, Past } from "@/lib/scripts/sandbox/contract";
import type { CallJournal } from "@/lib/scripts/types";
import type { ClaimedRun, Ending } from "../run-queue";
import type { Stops } from "../worker";
import { type Call, type Entry, isSameCall, isSettled, isSql, outcomeOf, pastOf } from "./entry";
import { Hearing } from "./hearing";
import { type JournalTable, LeaseLost, type Outline } from "./journal-table";
import { JournalWriter } from "./journal-writer";
import { LiveStep } from "./live-step";
import { Tail } from "./recording";
import type { DidCommit } from "./recover";
import { type Credentials, LEFT_JOURNAL, quoteEntry } from "./shown";

export const MAX_JOURNAL_BYTES = 128 * MIB;
/** How far the stored calls and log may lag behind the run, for those who watch it. */
const STORE_DELAY_MS = 500;
const JUST_NOW_MS = 20;
const STORE_RETRY_MS = 1_000;
/** About a byte each, once compressed. */
const MAX_READINGS_BETWEEN_CALLS = 2_000_000;
const NEVER_CONNECTED = /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|certificate/;

const TOO_LARGE = `Its journal is past the limit of ${MAX_JOURNAL_BYTES / MIB} MiB. Split the work among several runs with platform.enqueue.`;
const TOO_MANY_READINGS =
  "It read the clock in more than 2,000,000 different milliseconds with no platform call in between.";

export interface JournalParts {
  table: JournalTable;
  didCommit: DidCommit;
  revisions: Revisions;
  clock: Clock;
  log: Logger;
  /** Stores what the run has printed so far. */
  storeLog(run: ClaimedRun, log: string): Promise<unknown>;
}

function mayHaveArrived(error: Entry["error"]): boolean {
  if (error?.code === "timeout") return true;
  return error?.code === "unavailable" && !NEVER_CONNECTED.test(error.message);
}

/** One attempt's journal. */
export class Journal implements CallJournal {
  readonly past: Past;
  readonly tail: Tail;
  private readonly writer: JournalWriter;
  private readonly hearing: Hearing;
  private readonly halt = new AbortController();
  /** Why the attempt was ended, whatever its script says of it. */
  private halted: Ending | undefined;
  private calls = 0;
  private writes = 0;
  private underWay: Promise<Data> | undefined;
  /** When the replay ended. Only the time since then counts against the run's limit. */
  private liveSince: number | undefined;
  private storedLog = "";
  private timer: NodeJS.Timeout | undefined;
  private isClosed = false;
  /** The last call ended with a commit, and so has heard nothing since the journal was stored. */
  private hasJustCommitted = false;

  constructor(
    private readonly parts: JournalParts,
    private readonly run: ClaimedRun,
    private readonly stored: Outline[],
    private readonly credentials: Credentials,
    private readonly stops: Stops,
  ) {
    this.past = pastOf(stored);
    this.tail = new Tail(credentials);
    this.hearing = new Hearing(this.past.seed);
    const bytes = stored.reduce((sum, { sealed }) => sum + sealed.length, 0);
    this.writer = new JournalWriter(parts.table, run, bytes, stored.length);
    if (this.past.calls === 0) this.liveSince = performance.now();
    const stopIfAsked = (): void => this.stopIfAsked();
    stops.abort.addEventListener("abort", stopIfAsked);
    stops.handOver.addEventListener("abort", stopIfAsked);
    stopIfAsked();
  }

  /** Ends the script, in a way that it cannot catch. */
  get signal(): AbortSignal {
    return this.halt.signal;
  }

  /** For the script as it starts. A replay took no longer than the limit the first time. */
  get timeoutMs(): number {
    return this.liveSince === undefined ? this.run.timeoutSeconds * 1000 : this.timeLeftMs;
  }

  /**
   * A run is long, and a persona changed on another replica holds from its very next call. The
   * statement that stored the last write has read the revisions, and may stand for this read.
   */
  fresh(): Promise<void> | undefined {
    const { revisions } = this.parts;
    const seen = this.hasJustCommitted ? this.writer.lastSeen : undefined;
    const isRecent = seen && performance.now() - seen.at < JUST_NOW_MS;
    return isRecent && revisions.isCurrent(seen.revisions) ? undefined : revisions.fresh();
  }

  hear(news: News): void {
    this.hearing.hear(news);
    if (news.log) this.storeSoon();
    if (this.hearing.readings > MAX_READINGS_BETWEEN_CALLS) {
      this.end({ status: "failed", error: { message: TOO_MANY_READINGS } });
    }
  }

  async answer(
    call: Call,
    control: HostCallControl,
    make: (step: Step) => Promise<Data>,
  ): Promise<Data> {
    const ledTo = this.hearing.take();
    const row = this.stored[this.calls++];
    const earlier = row && row.status !== "unmade" ? this.replayed(row, call) : undefined;
    if (this.calls === this.past.calls) {
      this.liveSince = performance.now();
      control.setTimeLeft(this.timeLeftMs);
    }
    if (earlier && isSettled(earlier)) {
      this.count(earlier);
      return outcomeOf(earlier);
    }
    if (this.writer.bytes > MAX_JOURNAL_BYTES) throw new FatalCallError(TOO_LARGE);

    const woken = earlier?.status === "waiting";
    const startedAt = woken ? earlier.startedAt : this.parts.clock.now();
    const step = new LiveStep(
      { ...call, ...ledTo, status: "unmade", startedAt },
      {
        runId: this.run.id,
        number: this.calls,
        place: this.writes,
        woken,
        writer: this.writer,
        complete: (entry) => this.complete(entry),
      },
    );
    try {
      return await (this.underWay = this.makeCall(step, control, make));
    } finally {
      this.underWay = undefined;
      this.hasJustCommitted = step.isStored || step.entry.proof !== undefined;
      this.stopIfAsked();
    }
  }

  /** Stores what is left, and says how the attempt ended. `ending` is how its script did. */
  async close(ending: Ending): Promise<Ending> {
    await this.underWay?.catch(() => {});
    this.isClosed = true;
    clearTimeout(this.timer);
    const usedMs = performance.now() - (this.liveSince ?? performance.now());
    await this.storeRest();
    const ended = (ending.status === "queued" && this.halted) || this.unlessShort(ending);
    // An attempt that ended in its replay has printed less than the one before it.
    const keepsLog = this.liveSince === undefined && ended.status === "queued";
    const log = keepsLog ? undefined : this.credentials.inProse(ending.log || this.hearing.log);
    const error = ended.error && {
      ...ended.error,
      message: this.credentials.inProse(ended.error.message),
    };
    return { ...ended, error, log, usedMs };
  }

  private get timeLeftMs(): number {
    return Math.max(1, this.run.timeoutSeconds * 1000 - this.run.usedMs);
  }

  private replayed(row: Outline, call: Call): Entry {
    const entry = this.parts.table.open(this.run.id, row);
    if (isSameCall(entry, call)) return entry;
    throw new FatalCallError(
      `${LEFT_JOURNAL} call ${row.number} differs from its journal.\n` +
        `It was: ${quoteEntry(entry)}\nIt is now: ${this.credentials.quote(call)}`,
    );
  }

  private unlessShort(ending: Ending): Ending {
    const missed = this.stored[this.calls];
    if (ending.status !== "succeeded" || this.calls >= this.past.calls || !missed) return ending;
    const entry = quoteEntry(this.parts.table.open(this.run.id, missed));
    const message = `${LEFT_JOURNAL} it ended without call ${missed.number} of its journal.\nIt was: ${entry}`;
    return { status: "failed", error: { message } };
  }

  private async makeCall(
    step: LiveStep,
    control: HostCallControl,
    make: (step: Step) => Promise<Data>,
  ): Promise<Data> {
    let outcome: Pick<Entry, "status" | "result" | "error">;
    try {
      outcome = { status: "succeeded", result: await make(step) };
    } catch (error) {
      if (error instanceof FatalCallError || this.endsAttempt(step, error, control)) {
        throw new FatalCallError(messageOf(error));
      }
      outcome = { status: "failed", result: undefined, error: this.forScript(error) };
    }
    const wasInDoubt = step.entry.status === "sending" && !step.entry.resend && !step.entry.proof;
    if (step.isStored) {
      const stored = { ...step.entry, ...outcome };
      this.count(stored);
      return outcomeOf(stored);
    }
    const unsure = (wasInDoubt && mayHaveArrived(outcome.error)) || undefined;
    const entry = this.complete({ ...step.entry, ...outcome, unsure });
    this.count(entry);
    this.writer.add(this.calls, entry);
    this.storeSoon();
    // Until its outcome is stored, a crash would leave such a write to a person.
    if (wasInDoubt || this.writer.isBacklogged) await this.writer.flush().catch(this.onFault);
    return outcomeOf(entry);
  }

  /** If so, the call's entry stays as it is, for the next attempt to settle. */
  private endsAttempt(step: LiveStep, error: unknown, control: HostCallControl): boolean {
    // Only the database's own refusal of a COMMIT shows that it was not made.
    const isCommitInDoubt =
      step.entry.proof && !(error instanceof PorticoError && error.code === "invalid_input");
    if (step.parked) this.end({ status: "waiting", wakeAt: step.parked.until });
    else if (control.signal.aborted) return true;
    else if (step.fault || isOutage(error) || isCommitInDoubt) this.onFault(step.fault ?? error);
    else return false;
    return true;
  }

  private forScript(error: unknown): Entry["error"] {
    if (error instanceof PorticoError) {
      return { code: error.code, message: error.message, sqlstate: error.sqlstate };
    }
    this.parts.log.error({ err: error, run_id: this.run.id }, "A run's call failed unexpectedly");
    return { code: "internal", message: "The call failed: the server's log has the cause." };
  }

  private complete(entry: Entry): Entry {
    const { credentials } = this;
    // Until then, the call's own values name every credential that showing it must replace.
    entry.shown = credentials.areKnown ? credentials.show(entry) : undefined;
    if (isSettled(entry)) entry.durationMs = this.parts.clock.now() - entry.startedAt;
    return entry;
  }

  private count(entry: Entry): void {
    // A transaction that was rolled back may be left out by a new version, which must move no place.
    if (entry.writes && entry.status === "succeeded" && !isSql(entry)) this.writes++;
    this.tail.add(entry);
  }

  private stopIfAsked(): void {
    const { abort, handOver } = this.stops;
    if (abort.aborted || (handOver.aborted && !this.underWay)) this.end({ status: "queued" });
  }

  private readonly onFault = (fault: unknown): void => {
    const error = fault instanceof LeaseLost ? undefined : { message: messageOf(fault) };
    this.end({ status: "queued", error });
  };

  private end(ending: Ending): void {
    this.halted ??= ending;
    this.halt.abort();
  }

  private storeSoon(): void {
    if (this.isClosed) return;
    this.timer ??= setTimeout(() => {
      // What could not be stored goes with the next write, which fails if the trouble lasts.
      this.storeForWatchers()
        .catch(() => {})
        .finally(() => {
          this.timer = undefined;
          if (!this.writer.isEmpty || this.hearing.log !== this.storedLog) this.storeSoon();
        });
    }, STORE_DELAY_MS);
  }

  private async storeForWatchers(): Promise<void> {
    if (!this.writer.isEmpty) await this.writer.flush();
    const { log } = this.hearing;
    if (this.liveSince === undefined || log === this.storedLog) return;
    await this.parts.storeLog(this.run, this.credentials.inProse(log));
    this.storedLog = log;
  }

  /** The outcome of a write outlasts a database that is down for a while. */
  private async storeRest(): Promise<void> {
    while (!this.writer.isEmpty) {
      try {
        await this.writer.flush();
      } catch (error) {
        if (error instanceof LeaseLost || this.stops.abort.aborted) return;
        await sleep(STORE_RETRY_MS);
      }
    }
  }
}
