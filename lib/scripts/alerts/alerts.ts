import type { Clock } from "@/lib/kernel/base/clock";
import { MINUTE_MS } from "@/lib/kernel/base/time";
import type { Database } from "@/lib/kernel/db/database";
import type { Revisions } from "@/lib/kernel/db/revisions";
import type { Logger } from "@/lib/kernel/telemetry/logger";
import type { Loops } from "@/lib/kernel/telemetry/loops";
import { BatchWriter } from "../activity/batch-writer";
import { storableText } from "../activity/storable-text";
import type { Channels } from "./channels";
import {
  type Failing,
  type Failure,
  type Incidents,
  NOTICES_PER_DAY,
  type Sighting,
} from "./incidents";
import type { Outbox, Queryable } from "./outbox";
import { type Question, questionNotice } from "./wording";

const ROUND_MS = 2_000;
const NOTICES_PER_ROUND = 20;
/** A round of notices that all time out is slow, and not stuck. */
const SENDING_STUCK_AFTER_MS = 10 * MINUTE_MS;
const QUESTIONS_PER_HOUR = 30;
const MAX_TEXT_LENGTH = 2_000;

interface AlertParts {
  db: Database;
  revisions: Revisions;
  channels: Channels;
  incidents: Incidents;
  outbox: Outbox;
  clock: Clock;
  log: Logger;
  loops: Loops;
}

/** Tells people when a script starts failing and when it recovers. A call only touches memory. */
export class Alerts {
  /** By script, so that a success builds no key. */
  private readonly successes = new Map<string, Sighting[]>();
  private readonly failing = new Map<string, Failing>();
  private writers: BatchWriter[] = [];

  constructor(private readonly parts: AlertParts) {}

  succeeded(scriptId: string, source: string, name: string, version: number): void {
    const at = this.parts.clock.now();
    const ofScript = this.successes.get(scriptId) ?? [];
    for (const known of ofScript) {
      if (known.name !== name || known.source !== source) continue;
      known.at = at;
      known.version = version;
      return;
    }
    this.successes.set(scriptId, [...ofScript, { scriptId, source, name, version, at }]);
  }

  failed(seen: Omit<Failure, "at">): void {
    const message = storableText(seen.message, MAX_TEXT_LENGTH);
    const latest = { ...seen, message, at: this.parts.clock.now() };
    this.gather({ latest, count: 1, firstByCause: new Map([[latest.cause, latest]]) });
  }

  /** Tells those who may answer. `client` is that of the transaction that stores the question. */
  asked(asked: Question, client: Queryable = this.parts.db.pool): Promise<void> {
    const question = storableText(asked.question, MAX_TEXT_LENGTH);
    const limit = { topic: `questions of ${asked.scriptId}`, perHour: QUESTIONS_PER_HOUR };
    return this.parts.outbox.post(client, questionNotice({ ...asked, question }), limit);
  }

  start(): void {
    const { loops, log } = this.parts;
    const store = loops.watch("alerts", () => this.store());
    const send = loops.watch("notices", () => this.send(), SENDING_STUCK_AFTER_MS);
    this.writers = [
      new BatchWriter("alerts", store, ROUND_MS, log),
      new BatchWriter("what became of a notice", send, ROUND_MS, log),
    ];
  }

  /** Stores what has gathered and sends what is due, without waiting for the next round. */
  async flush(): Promise<void> {
    for (const writer of this.writers) await writer.flush();
  }

  /** What is stored and not yet sent waits for another replica, or for the next start. */
  async stop(): Promise<void> {
    for (const writer of this.writers.splice(0)) await writer.stop();
  }

  private gather(more: Failing): void {
    const { scriptId, source, name } = more.latest;
    const key = `${scriptId} ${source} ${name}`;
    const known = this.failing.get(key);
    if (!known) return void this.failing.set(key, more);
    known.count += more.count;
    if (more.latest.at >= known.latest.at) known.latest = more.latest;
    for (const [cause, failure] of more.firstByCause) {
      const hasRoom = known.firstByCause.size < 2 * NOTICES_PER_DAY;
      if (hasRoom && !known.firstByCause.has(cause)) known.firstByCause.set(cause, failure);
    }
  }

  private async store(): Promise<void> {
    const { incidents, clock } = this.parts;
    const now = new Date(clock.now());
    // Taken first, so that each failure that came before one of them is stored before it.
    const successes = [...this.successes.values()].flat();
    this.successes.clear();
    if (this.failing.size > 0) await this.storeFailures();
    if (successes.length > 0) await incidents.noteSuccesses(successes);
    await incidents.tellRecoveries(now);
  }

  private async storeFailures(): Promise<void> {
    const { revisions, channels, incidents } = this.parts;
    await revisions.fresh();
    // With nobody to tell, nothing counts as told. So the first channel hears of what is failing.
    if (!(await channels.anyIsSetUp())) return this.failing.clear();
    for (const [key, failing] of [...this.failing]) {
      this.failing.delete(key);
      await incidents.noteFailures(failing).catch((error: unknown) => {
        this.gather(failing);
        throw error;
      });
    }
  }

  private async send(): Promise<void> {
    for (let sent = 0; sent < NOTICES_PER_ROUND && this.writers.length > 0; sent++) {
      if (!(await this.parts.outbox.sendNext())) return;
    }
  }
}
