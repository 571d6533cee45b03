import type { Sealer } from "@/lib/access/secrets/sealer";
import type { Clock } from "@/lib/kernel/base/clock";
import type { Database } from "@/lib/kernel/db/database";
import type { Revisions } from "@/lib/kernel/db/revisions";
import type { Executor } from "@/lib/engine/executor/executor";
import type { Gate } from "@/lib/platform/gate";
import type { Logger } from "@/lib/kernel/telemetry/logger";
import type { Loops } from "@/lib/kernel/telemetry/loops";
import { Checker } from "./authoring/checker";
import { ConnectionUses } from "./authoring/connection-uses";
import { ScriptDirectory } from "./running/directory";
import { Drafts } from "./authoring/drafts";
import { History } from "./authoring/history";
import { HookList } from "./hooks";
import { LibraryResolver } from "./authoring/libraries";
import { Orphans } from "./authoring/orphans";
import { PersonaImpact } from "./authoring/persona-impact";
import { ReachCheck } from "./authoring/reach";
import { Recordings } from "./authoring/recordings";
import { Rehearsal } from "./authoring/rehearsal";
import { replayerOf } from "./authoring/replayer";
import { Replays } from "./authoring/replays";
import { Runner } from "./running/runner";
import { Saver } from "./authoring/saver";
import { ScriptStore } from "./store";
import { Tester } from "./authoring/tester";
import type { Scripts } from "./types";
import { Workbench } from "./authoring/workbench";
import { Activity } from "./activity/activity";
import { ScriptCalls } from "./running/calls";
import { Authority } from "./projects/authority";

interface Dependencies {
  db: Database;
  revisions: Revisions;
  clock: Clock;
  log: Logger;
  loops: Loops;
  sealer: Sealer;
  executor: Executor;
  gate: Gate;
  /** The name of the SQL connection that a call gets when it names none. */
  defaultConnection(): Promise<string | undefined>;
  connectionNames(): Promise<string[]>;
}

/** What the operations are made of. */
export interface Authoring {
  directory: ScriptDirectory;
  history: History;
  saver: Saver;
  workbench: Workbench;
  drafts: Drafts;
}

interface ScriptServices {
  service: Scripts;
  activity: Activity;
  authoring: Authoring;
  recordings: Recordings;
  rehearsal: Rehearsal;
  orphans: Orphans;
  connectionUses: ConnectionUses;
  personaImpact: PersonaImpact;
}

export function createScriptServices(dependencies: Dependencies): ScriptServices {
  const { db, revisions, clock, log, loops, sealer, executor, gate, defaultConnection } =
    dependencies;
  const store = new ScriptStore(db, revisions);
  const hooks = new HookList();
  const { connectionNames } = dependencies;
  const authority = new Authority({ db, revisions, store, gate, connectionNames });
  const runner = new Runner(executor, gate, authority);
  const reach = new ReachCheck(gate, defaultConnection);
  const recordings = new Recordings(db, sealer, clock, authority);
  const checker = new Checker(runner, new LibraryResolver(db, store), reach);
  const tester = new Tester(runner, recordings, hooks);
  const directory = new ScriptDirectory({ db, revisions, store, checker, hooks, authority });
  const drafts = new Drafts({ store, checker, runner, recordings, gate, hooks, authority });
  const replays = new Replays({
    store,
    checker,
    drafts,
    tester,
    recordings,
    gate,
    hooks,
    authority,
  });

  const kept = {
    authority,
    journaledCall: hooks.journaledCall.bind(hooks),
  };
  const activity = new Activity(db, sealer, kept, clock, log, loops);
  hooks.add({ deleting: (scriptId, tx) => activity.forgetScript(scriptId, tx) });
  const calls = new ScriptCalls(runner, activity);

  const authoring = {
    directory,
    drafts,
    history: new History(db, store),
    saver: new Saver({
      db,
      revisions,
      store,
      hooks,
      checker,
      tester,
      recordings,
      directory,
      authority,
    }),
    workbench: new Workbench({ db, store, hooks, checker, tester, runner }),
  };
  const service: Scripts = {
    get: store.get.bind(store),
    find: store.find.bind(store),
    version: store.version.bind(store),
    requireVisible: store.requireVisible.bind(store),
    requireFunction: store.requireFunction.bind(store),
    reachWarnings: async (version) =>
      reach.warnings(await reach.needs(version), version.actor.roles),
    classesOf: (actor, version) => authoring.workbench.classesOf(actor, version),
    addHooks: hooks.add.bind(hooks),
    call: calls.call.bind(calls),
    run: runner.run.bind(runner),
    runSource: runner.runSource.bind(runner),
    authority,
    mayReadResults: authority.mayReadResults.bind(authority),
    replayer: (...given) => replayerOf({ checker, runner }, ...given),
    replay: replays.replay.bind(replays),
    makeTest: replays.makeTest.bind(replays),
  };
  const rehearsal = new Rehearsal({ runner, checker, tester, recordings });
  const orphans = new Orphans(db, hooks);
  const connectionUses = new ConnectionUses({ db, store, hooks, reach });
  const personaImpact = new PersonaImpact({ db, store, hooks, reach });
  return {
    service,
    activity,
    authoring,
    recordings,
    rehearsal,
    orphans,
    connectionUses,
    personaImpact,
  };
}
