import type { Sealer } from "@/lib/access/secrets/sealer";
import type { Actor } from "@/lib/kernel/base/actor";
import type { TriggerHost } from "@/lib/triggers/trigger";
import type { RunDetail } from "../schemas";
import { SealedRuns } from "../sealed-runs";
import { CallHistory } from "./call-history";
import type { JournalParts } from "./journal";
import { JournalTable } from "./journal-table";
import { journalOperations } from "./operations";
import { journaledCalls } from "./recording";
import { commitChecker } from "./recover";
import { Resumer } from "./resume";

interface RunAccess {
  getRun(actor: Actor, runId: string): Promise<RunDetail>;
  onQueued(): void;
}

export function wireJournal(host: TriggerHost, sealer: Sealer, runs: RunAccess) {
  const { core, platform, scripts } = host;
  const { db, clock, log, revisions } = core;
  const table = new JournalTable(db, sealer);
  const sealed = new SealedRuns(sealer);
  const didCommit = commitChecker(platform.connections);
  const parts: JournalParts = {
    table,
    clock,
    log,
    didCommit,
    revisions,
    storeLog: ({ id, lease }, text) =>
      db.pool.query("UPDATE script_runs SET sealed_report = $3 WHERE id = $1 AND lease = $2", [
        id,
        lease,
        sealed.sealReport(id, { log: text.replaceAll("\0", "\uFFFD") }),
      ]),
  };
  const resumer = new Resumer({ table, scripts, revisions, clock, didCommit, ...runs });
  scripts.addHooks({ journaledCall: journaledCalls(table, sealed, scripts) });
  core.sweeper.register("run journals", (now) => table.sweep(now));
  const operations = journalOperations(runs.getRun, new CallHistory(table, scripts), resumer);
  return { parts, resumer, operations };
}
