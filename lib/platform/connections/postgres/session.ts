import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";
import { command } from "@/lib/kernel/db/query-in-schema";
import type { StopSignal } from "@/lib/kernel/base/stop-signal";
import { interruptible } from "../deadline";
import type { Pooled } from "../pool";
import { Exchange, type Replies, type Reply } from "./exchange";
import { Streak } from "./kept-plan";

type IdSafety = "flush" | "same server" | "none";

/** What differs between a PostgreSQL server and the embedded database. */
export interface Backend {
  connect(): Promise<pg.Client>;
  /**
   * The SET commands that the next call needs. They go with each call, since a pooler refuses most
   * settings at start-up, and may give each transaction another session.
   */
  settings?(client: pg.Client): Buffer[];
  /** Makes the database end a script's transaction by itself, should Portico fall silent in it. */
  idleLimit?: Buffer;
  /** Whether a statement that `client` prepares is there, and means the same, in its next call. */
  keepsPlans?(client: pg.Client): boolean;
  /** What keeps a transaction's id from being used again after a crash. See commit-proof.ts. */
  idSafety(client: pg.Client): IdSafety;
  /** Whether `client` is certain to be on the server that holds Portico's own database. */
  sharesLog?(client: pg.Client): boolean;
  /** Commands to end a transaction that ran `statements`. */
  beforeCommit?(statements: readonly string[]): Buffer[];
  /** Stops the statement that `client` is running. It may be called again, and never rejects. */
  cancel(client: pg.Client): Promise<void>;
  /** How long an abandoned statement may go on by itself before it is cancelled. */
  graceMs: number;
}

/** A cancel request does nothing when it arrives between two messages, so it is repeated. */
const CANCEL_ATTEMPTS = 8;
const CANCEL_INTERVAL_MS = 250;

/** One connection to PostgreSQL. */
export class Session implements Pooled {
  usable = true;
  /** It stayed silent through every attempt to cancel its statement. */
  dead = false;
  /** It holds the read of its streak as a prepared statement. kept-plan.ts explains. */
  hasPlan = false;
  readonly streak = new Streak();

  constructor(
    private readonly client: pg.Client,
    private readonly backend: Backend,
  ) {
    client.on("error", () => this.close());
  }

  get settings(): Buffer[] {
    // No reset undoes `setseed`, which would fix what `random()` gives the next caller.
    const newSeed = command(`SET seed = ${Math.random() * 2 - 1}`);
    return [newSeed, ...(this.backend.settings?.(this.client) ?? [])];
  }

  get idleLimit(): Buffer[] {
    return this.backend.idleLimit ? [this.backend.idleLimit] : [];
  }

  get idSafety(): IdSafety {
    return this.backend.idSafety(this.client);
  }

  get sharesLog(): boolean {
    return this.backend.sharesLog?.(this.client) ?? false;
  }

  get keepsPlans(): boolean {
    return this.backend.keepsPlans?.(this.client) ?? false;
  }

  beforeCommit(statements: readonly string[]): Buffer[] {
    return this.backend.beforeCommit?.(statements) ?? [];
  }

  /** An abort cancels the statement, and this settles once it has stopped. */
  async exchange(messages: readonly Buffer[], signal: StopSignal, first?: Reply): Promise<Replies> {
    signal.throwIfAborted();
    let stopping: Promise<void> | undefined;
    const onOverflow = (): void => {
      this.close();
      stopping = this.backend.cancel(this.client);
    };
    const { done } = this.client.query(new Exchange(messages, onOverflow, first));
    const interrupt = (): void => void (stopping ??= this.stop(done));
    try {
      return await interruptible(done, signal, interrupt);
    } finally {
      if (stopping) await stopping;
    }
  }

  close(): void {
    if (!this.usable) return;
    this.usable = false;
    void this.client.end();
  }

  private async stop(statement: Promise<unknown>): Promise<void> {
    const ended = statement.then(
      () => true,
      () => true,
    );
    const endsWithin = (ms: number): Promise<boolean> =>
      Promise.race([ended, sleep(ms, false, { ref: false })]);
    if (await endsWithin(this.backend.graceMs)) return;
    let stopped = false;
    for (let attempt = 0; attempt < CANCEL_ATTEMPTS && !stopped; attempt++) {
      await this.backend.cancel(this.client);
      stopped = await endsWithin(CANCEL_INTERVAL_MS);
    }
    this.dead = !stopped;
    // A cancel request that is still on its way must not meet another caller's statement.
    this.close();
  }
}
