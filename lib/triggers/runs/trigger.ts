import { Sealer } from "@/lib/access/secrets/sealer";
import { positiveInteger, readEnvironment } from "@/lib/kernel/base/environment";
import { scriptNamespace, userNamespace } from "@/lib/platform/kv/kv-store";
import type { Trigger, TriggerHost } from "@/lib/triggers/trigger";
import { Approvals } from "./approvals/approvals";
import { approvalOperations } from "./approvals/operations";
import { ParkedCalls } from "./approvals/parked-calls";
import { Claims } from "./claims";
import { failingSchedules, interruptedRuns, missedFires } from "./concerns";
import { executeRun } from "./execute-run";
import { exportedSchedule } from "./exported-schedule";
import { Intake } from "./intake";
import type { JournalParts } from "./journal/journal";
import { wireJournal } from "./journal/wire-journal";
import { runOperations, scheduleOperations } from "./operations";
import { outputOperations } from "./outputs/operations";
import { OutputStore } from "./outputs/output-store";
import { outputPreviews } from "./outputs/run-outputs";
import { outputViewRoute } from "./outputs/view-route";
import { RunHistory } from "./run-history";
import { RunQueue } from "./run-queue";
import { RunReporter } from "./run-reporter";
import { runScriptTool } from "./run-script-tool";
import { Runs } from "./runs";
import { Scheduler } from "./scheduler";
import { Schedules, scheduleUses } from "./schedules";
import { SealedRuns } from "./sealed-runs";
import { Signals } from "./signals";
import { Ticker } from "./ticker";
import { enqueueTool, signalTool } from "./tools/sending-tools";
import { waitingTools } from "./tools/waiting-tools";
import { Waiters } from "./waiters";
import { Worker } from "./worker";

const DEFAULT_MAX_RUNS = 4;

const SCRIPT = "/portal/scripts/{id}";

const COMMANDS: Trigger["commands"] = {
  summary:
    "schedule_set (cron, timezone) runs main() on a schedule; schedule_list, schedule_enable, schedule_disable; runs and get_run (run_id) show what happened.",
  byName: {
    runs: { mutates: false, ofScript: [`GET ${SCRIPT}/runs`] },
    get_run: { mutates: false, general: "GET /portal/runs/{run_id}" },
    schedule_set: { mutates: true, ofScript: [`PUT ${SCRIPT}/schedule`] },
    schedule_list: {
      mutates: false,
      ofScript: [`GET ${SCRIPT}/schedule`],
      general: "GET /portal/schedules",
    },
    schedule_enable: { mutates: true, ofScript: [`POST ${SCRIPT}/schedule/enable`] },
    schedule_disable: { mutates: true, ofScript: [`POST ${SCRIPT}/schedule/disable`] },
  },
};

function wireWorker(
  host: TriggerHost,
  queue: RunQueue,
  scheduler: Scheduler,
  outputs: OutputStore,
  journals: JournalParts,
  waiters: Waiters,
) {
  const { core, identity, scripts, alerts } = host;
  const { db, revisions, log, config, clock } = core;
  const { PORTICO_MAX_RUNS: places } = readEnvironment(config.env, {
    PORTICO_MAX_RUNS: positiveInteger.default(DEFAULT_MAX_RUNS),
  });
  const reporter = new RunReporter({
    scripts,
    alerts,
    audit: identity.audit,
    registry: core.metrics.registry,
  });
  const worker = new Worker({
    queue,
    claims: new Claims(db, clock),
    clock,
    places,
    log,
    execute: (run, stops) =>
      executeRun({ scripts, revisions, queue, outputs, journals }, run, stops),
    onEnded(run, error) {
      waiters.wake(run.id);
      return reporter.report(run, error);
    },
  });
  const tick = core.loops.watch("schedules", async () => {
    await worker.renewLeases();
    await worker.recover(false);
    await scheduler.fireDue();
    await worker.wakeDue();
    await worker.rebalance();
  });
  const ticker = new Ticker(tick, log);

  return {
    worker,
    ticker,
    async start(): Promise<void> {
      // A standby replica neither fires schedules nor takes runs.
      if (config.standby) return;
      if (db.embedded) await worker.recover(true);
      worker.start();
      ticker.start();
    },
    drain(): void {
      worker.stopAccepting();
      waiters.releaseAll();
    },
    async stop(): Promise<void> {
      await worker.stop();
      await ticker.stop();
    },
  };
}

function wireApprovals(
  { core, identity, alerts, scripts }: TriggerHost,
  sealer: Sealer,
  runs: { worker: Worker; intake: Intake; sealed: SealedRuns; waiters: Waiters },
) {
  const { db, clock } = core;
  const approvals: Approvals = new Approvals({
    db,
    sealer,
    clock,
    alerts,
    audit: identity.audit,
    scripts,
    async wakeAsker({ runId }, tx) {
      if (!runId) return;
      await tx.query(
        `UPDATE script_runs SET wake_at = CASE WHEN status IN ('running', 'waiting')
           THEN $2::timestamptz ELSE wake_at END WHERE id = $1`,
        [runId, new Date(clock.now())],
      );
    },
    checkCall: (approval, approver) => parkedCalls.check(approval, approver),
    startCall: (approval, args, tx) => parkedCalls.start(approval, args, tx),
    onDecided: () => runs.worker.wakeSoon(),
  });
  const parkedCalls = new ParkedCalls({ db, clock, approvals, ...runs });
  core.sweeper.register("parked calls", (now) => parkedCalls.sweep(now));
  return { approvals, parkedCalls };
}

/** What runs and their state leave behind goes with the script, or the user, that it belongs to. */
function wireCleanUp({ identity, scripts }: TriggerHost): void {
  scripts.addHooks({
    async deleting(scriptId, tx) {
      await tx.output.deleteMany({ where: { scriptId } });
      await tx.run.deleteMany({ where: { scriptId } });
      await tx.approval.deleteMany({ where: { scriptId } });
      await tx.kvEntry.deleteMany({ where: { namespace: scriptNamespace(scriptId) } });
    },
  });
  identity.users.onDelete(async (tx, user) => {
    await tx.kvEntry.deleteMany({ where: { namespace: userNamespace(user.id) } });
  });
}

/** Runs: those that a schedule fires, a script enqueues or someone starts. */
export function scheduleTrigger(host: TriggerHost) {
  const { core, invoker, identity, platform, scripts } = host;
  const { db, revisions, clock } = core;
  const sealer = new Sealer(core.rootKey);
  const sealed = new SealedRuns(sealer);
  const queue = new RunQueue(db.pool, sealed, clock);
  const scheduler = new Scheduler(db, revisions, scripts, sealed, clock);
  const history = new RunHistory(db, sealed, scripts);
  const outputs = new OutputStore(db, clock);
  const waiters = new Waiters();
  const journal = wireJournal(host, sealer, {
    getRun: (actor, runId) => runs.get(actor, runId),
    onQueued: () => worker.wake(),
  });
  const { worker, ...background } = wireWorker(
    host,
    queue,
    scheduler,
    outputs,
    journal.parts,
    waiters,
  );
  const intake = new Intake(sealed, clock);
  const signals = new Signals(sealer, clock);
  const { approvals, parkedCalls } = wireApprovals(host, sealer, {
    worker,
    intake,
    sealed,
    waiters,
  });
  const parts = { db, clock, scripts, intake, history, signals, approvals, worker };
  const runs: Runs = new Runs({ ...parts, queue, waiters });
  const schedules = new Schedules({ db, revisions, scripts, history, clock });

  const tools = [runScriptTool(scripts, runs), enqueueTool(parts), signalTool(parts)];
  for (const tool of [...tools, ...waitingTools(parts)]) platform.gate.register(tool);
  core.attention.add(missedFires(db, clock));
  core.attention.add(interruptedRuns(db));
  core.sweeper.register("runs", (now) => history.sweep(now));
  core.sweeper.register("outputs", () => outputs.sweep());
  scripts.addHooks({ outputPreviews: outputPreviews(outputs, scripts.authority) });
  wireCleanUp(host);

  const operations = {
    ...runOperations(runs, journal.resumer),
    ...approvalOperations(approvals),
    ...journal.operations,
    ...scheduleOperations(schedules),
    ...outputOperations(scripts, outputs),
  };
  const ownInvoker = invoker.add(operations);
  const viewRoute = outputViewRoute({
    invoker: ownInvoker,
    baseUrl: core.baseUrl,
    async identify(request) {
      await revisions.fresh();
      return (await identity.authenticate(request))?.actor ?? null;
    },
  });
  const trigger = {
    kind: "schedule",
    noun: "schedule",
    uses: scheduleUses,
    operations,
    routes: [viewRoute],
    commands: COMMANDS,
    settings: exportedSchedule(db, schedules),
    attention: failingSchedules(ownInvoker),
  } satisfies Trigger;
  return { ...trigger, ...background, approvals, parkedCalls };
}
