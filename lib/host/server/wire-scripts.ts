import { Sealer } from "@/lib/access/secrets/sealer";
import { positiveInteger, readEnvironment } from "@/lib/kernel/base/environment";
import { childEntry } from "@/lib/kernel/base/paths";
import { DEFAULT_MAX_HANDLERS, Executor } from "@/lib/engine/executor/executor";
import { raiseWalls } from "@/lib/engine/executor/walls";
import { personaImpactOperations } from "@/lib/scripts/authoring/persona-impact";
import { logWalls, sandboxOperations } from "@/lib/scripts/sandbox-status";
import { scriptOperations } from "@/lib/scripts/authoring/operations";
import { createScriptServices } from "@/lib/scripts/service";
import type { Core } from "@/lib/kernel/core";
import { activityOperations } from "@/lib/scripts/activity/operations";
import { orphanOperations } from "@/lib/scripts/authoring/orphans";
import { projectOperations } from "@/lib/scripts/projects/operations";
import type { IdentityWiring } from "./wire-identity";
import type { PlatformWiring } from "./wire-platform";

interface Below {
  core: Core;
  identity: IdentityWiring;
  platform: PlatformWiring;
}

export async function wireScripts({ core, identity, platform }: Below) {
  const { db, revisions, clock, log } = core;
  const settings = readEnvironment(core.config.env, {
    PORTICO_MAX_HANDLERS: positiveInteger.default(DEFAULT_MAX_HANDLERS),
    PORTICO_SCRIPT_PROCESSES: positiveInteger.optional(),
  });
  const entry = childEntry("script");
  const walls = await raiseWalls({ entry, dataDir: core.config.dataDir });
  core.onServing(() => logWalls(log, walls));
  const executor = new Executor({
    entry,
    log,
    walls,
    maxHandlers: settings.PORTICO_MAX_HANDLERS,
    poolSize: settings.PORTICO_SCRIPT_PROCESSES,
  });
  core.lifecycle.onStop(() => executor.close());
  core.onReadyCheck("executor", () => executor.ready());

  const {
    service,
    activity,
    authoring,
    recordings,
    rehearsal,
    orphans,
    connectionUses,
    personaImpact,
  } = createScriptServices({
    db,
    revisions,
    clock,
    log,
    loops: core.loops,
    sealer: new Sealer(core.rootKey),
    executor,
    gate: platform.gate,
    defaultConnection: () => platform.connections.defaultName(),
    connectionNames: () => platform.connections.names(),
  });
  core.sweeper.register("failures, refusals and rollups", (now) => activity.sweep(now));
  core.lifecycle.onStop(() => activity.stop());
  core.sweeper.register("recordings", (now) => recordings.sweep(now));
  platform.connectionStore.beforeDelete((name) => connectionUses.refuseIfUsed(name));
  core.attention.add(orphans.attention);
  identity.users.findOrphansWith((authorId) => orphans.list({ authorId }));
  identity.users.onDelete(async (tx, user) => {
    await authoring.directory.refuseIfOwner(tx, user);
    await recordings.forgetMaker(tx, user.id);
  });
  return {
    service,
    activity,
    executor,
    recordings,
    rehearsal,
    saver: authoring.saver,
    operations: {
      ...scriptOperations(authoring),
      ...projectOperations(db, revisions),
      ...orphanOperations(orphans, authoring.saver),
      ...personaImpactOperations(personaImpact),
      ...sandboxOperations(walls),
      ...activityOperations(activity, service, db),
    },
  };
}
