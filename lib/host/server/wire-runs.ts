import { positiveInteger, readEnvironment } from "@/lib/kernel/base/environment";
import { scriptNamespace, userNamespace } from "@/lib/platform/kv/kv-store";
import type { Invoker } from "@/lib/kernel/operations/invoker";
import { executeRun } from "@/lib/triggers/runs/execute-run";
import { runOperations, scheduleOperations } from "@/lib/triggers/runs/operations";
import { outputOperations } from "@/lib/triggers/runs/outputs/operations";
import { OutputStore } from "@/lib/triggers/runs/outputs/output-store";
import { measureExport } from "@/lib/triggers/runs/outputs/run-outputs";
import { outputViewRoute } from "@/lib/triggers/runs/outputs/view-route";
import { RunHistory } from "@/lib/triggers/runs/run-history";
import { RunQueue } from "@/lib/triggers/runs/run-queue";
import { RunReporter } from "@/lib/triggers/runs/run-reporter";
import { runScriptTool } from "@/lib/triggers/runs/run-script-tool";
import { Runs } from "@/lib/triggers/runs/runs";
import { Scheduler } from "@/lib/triggers/runs/scheduler";
import { Schedules, scheduleUses } from "@/lib/triggers/runs/schedules";
import { Ticker } from "@/lib/triggers/runs/ticker";
import { Waiters } from "@/lib/triggers/runs/waiters";
import { Worker } from "@/lib/triggers/runs/worker";
import type { Core } from "./core";
import type { IdentityWiring } from "./wire-identity";
import type { PlatformWiring } from "./wire-platform";
import type { ScriptsWiring } from "./wire-scripts";

const DEFAULT_MAX_RUNS = 4;

interface Below {
  core: Core;
  invoker: Invoker;
  identity: IdentityWiring;
  platform: PlatformWiring;
  scripts: ScriptsWiring;
}

function wireWorker(below: Below, queue: RunQueue, outputs: OutputStore, waiters: Waiters) {
  const { core, identity, platform } = below;
  const { db, revisions, clock, log, config, baseUrl } = core;
  const scripts = below.scripts.service;
  const { PORTICO_MAX_RUNS: places } = readEnvironment(config.env, {
    PORTICO_MAX_RUNS: positiveInteger.default(DEFAULT_MAX_RUNS),
  });
  const reporter = new RunReporter({
    scripts,
    users: identity.users,
    audit: identity.audit,
    connections: platform.connections,
    registry: core.metrics.registry,
    log,
    baseUrl,
  });
  const worker = new Worker({
    queue,
    places,
    log,
    execute: (run, signal) => executeRun({ scripts, revisions, queue, outputs }, run, signal),
    onEnded(run, error) {
      waiters.wake(run.id);
      return reporter.report(run, error);
    },
  });
  const scheduler = new Scheduler(db, revisions, scripts, clock);
  const ticker = new Ticker(async () => {
    await worker.renewLeases();
    await worker.recover(false);
    await scheduler.fireDue();
    worker.wake();
  }, log);

  core.onServing(async () => {
    // A standby replica neither fires schedules nor takes runs.
    if (config.standby) return;
    if (db.embedded) await worker.recover(true);
    worker.start();
    ticker.start();
  });
  core.onDraining(() => {
    worker.stopAccepting();
    waiters.releaseAll();
  });
  core.lifecycle.onStop(async () => {
    await worker.stop();
    await ticker.stop();
    await reporter.flush();
  });
  return { worker, ticker };
}

/** What runs and their state leave behind goes with the script, or the user, that it belongs to. */
function wireCleanUp({ identity, scripts }: Below): void {
  scripts.service.addHooks({
    async deleting(scriptId, tx) {
      await tx.output.deleteMany({ where: { scriptId } });
      await tx.run.deleteMany({ where: { scriptId } });
      await tx.kvEntry.deleteMany({ where: { namespace: scriptNamespace(scriptId) } });
    },
  });
  identity.users.onDelete(async (tx, user) => {
    await tx.kvEntry.deleteMany({ where: { namespace: userNamespace(user.id) } });
  });
}

export async function wireRuns(below: Below) {
  const { core, invoker, identity, platform } = below;
  const { db, revisions, clock } = core;
  const scripts = below.scripts.service;
  const queue = new RunQueue(db.pool, clock);
  const history = new RunHistory(db);
  const outputs = new OutputStore(db, clock);
  const waiters = new Waiters();
  const { worker, ticker } = wireWorker(below, queue, outputs, waiters);
  const runs = new Runs({ scripts, queue, history, worker, waiters });
  const schedules = new Schedules({ db, revisions, scripts, history, clock });

  platform.gate.register(runScriptTool(scripts, runs));
  core.sweeper.register("runs", (now) => history.sweep(now));
  core.sweeper.register("outputs", () => outputs.sweep());
  scripts.addHooks({ uses: scheduleUses, measureExport });
  wireCleanUp(below);

  const viewRoute = outputViewRoute({
    invoker,
    baseUrl: core.baseUrl,
    async identify(request) {
      await revisions.fresh();
      return (await identity.authenticate(request))?.actor ?? null;
    },
  });
  const operations = {
    ...runOperations(runs),
    ...scheduleOperations(schedules),
    ...outputOperations(scripts, outputs),
  };
  return { ticker, operations, routes: [viewRoute] };
}

export type RunsWiring = Awaited<ReturnType<typeof wireRuns>>;
