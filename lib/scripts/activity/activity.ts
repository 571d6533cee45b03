import type { Sealer } from "@/lib/access/secrets/sealer";
import type { Clock } from "@/lib/kernel/base/clock";
import type { Database, Transaction } from "@/lib/kernel/db/database";
import type { Logger } from "@/lib/kernel/telemetry/logger";
import type { Loops } from "@/lib/kernel/telemetry/loops";
import type { Alerts } from "../alerts/alerts";
import { FailureLog } from "./failure-log";
import { FailureReader, type KeptCalls } from "./failure-reader";
import { RefusalLog } from "./refusal-log";
import { Traffic } from "./traffic";

/** What has happened to published scripts: their traffic, their failures and whom they refused. */
export class Activity {
  readonly traffic: Traffic;
  readonly refusals: RefusalLog;
  readonly failures: FailureLog;
  readonly failureReader: FailureReader;
  /** Set at start-up. It is built after this, since it looks scripts up. */
  alerts: Pick<Alerts, "succeeded" | "failed"> | undefined;

  constructor(
    db: Database,
    sealer: Sealer,
    scripts: KeptCalls,
    clock: Clock,
    log: Logger,
    loops: Loops,
  ) {
    this.traffic = new Traffic(db, clock, log, loops);
    this.refusals = new RefusalLog(db, clock, log, loops);
    this.failures = new FailureLog(db, sealer, clock, log, loops);
    this.failureReader = new FailureReader(db, sealer, scripts);
  }

  async sweep(now: Date): Promise<void> {
    for (const part of [this.traffic, this.refusals, this.failures]) await part.sweep(now);
  }

  async forgetScript(scriptId: string, tx: Transaction): Promise<void> {
    const where = { scriptId };
    await tx.failure.deleteMany({ where });
    await tx.refusalSample.deleteMany({ where });
    await tx.refusalCount.deleteMany({ where });
    await tx.trafficRollup.deleteMany({ where });
  }

  async stop(): Promise<void> {
    for (const part of [this.traffic, this.refusals, this.failures]) await part.writer.stop();
  }
}
