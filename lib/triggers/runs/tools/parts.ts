import type { Clock } from "@/lib/kernel/base/clock";
import type { Database } from "@/lib/kernel/db/database";
import type { Scripts } from "@/lib/scripts/types";
import type { Approvals } from "../approvals/approvals";
import type { Intake } from "../intake";
import type { RunHistory } from "../run-history";
import type { Signals } from "../signals";
import type { Worker } from "../worker";

/** What the platform tools of runs are built from. */
export interface ToolParts {
  db: Database;
  clock: Clock;
  scripts: Scripts;
  history: RunHistory;
  intake: Intake;
  signals: Signals;
  approvals: Approvals;
  worker: Worker;
}
