// `portico test`: the rehearsal that an import makes, as if into an empty server, with no database.
//
// It uses the server's own checker, tester and sandbox, so that a test passes here when it would
// pass there. A test reaches no platform, and every library is in the folder, so none of them needs
// what only a server has.
import { Executor } from "@/lib/engine/executor/executor";
import { raiseWalls } from "@/lib/engine/executor/walls";
import type { Actor } from "@/lib/kernel/base/actor";
import { childEntry } from "@/lib/kernel/base/paths";
import { createLogger } from "@/lib/kernel/telemetry/logger";
import { Checker } from "@/lib/scripts/authoring/checker";
import { LibraryResolver } from "@/lib/scripts/authoring/libraries";
import type { ReachCheck } from "@/lib/scripts/authoring/reach";
import type { Recordings } from "@/lib/scripts/authoring/recordings";
import { Rehearsal, type Rehearsed, type Wanted } from "@/lib/scripts/authoring/rehearsal";
import { Tester } from "@/lib/scripts/authoring/tester";
import { HookList } from "@/lib/scripts/hooks";
import { Runner } from "@/lib/scripts/running/runner";
import type { ScriptStore } from "@/lib/scripts/store";
import { type BindingStore, checkBinding } from "@/lib/triggers/endpoints/binding-store";
import { exportedBinding } from "@/lib/triggers/endpoints/exported-binding";
import { whyNotResponse } from "@/lib/triggers/endpoints/script-hooks";
import { toolsFile } from "@/lib/triggers/mcp/tools-file";
import { exportedSchedule } from "@/lib/triggers/runs/exported-schedule";
import { outputPreviews } from "@/lib/triggers/runs/outputs/run-outputs";
import type { Schedules } from "@/lib/triggers/runs/schedules";
import { Timetable } from "@/lib/triggers/runs/timetable";
import type { Files } from "./layout";
import {
  type Format,
  handlersIn,
  type Manifest,
  publicationsIn,
  settingsIn,
  withSettings,
} from "./manifest";
import { parseFiles, type Problems, type ScriptFiles } from "./parse-files";

/** An administrator, who may load any library. */
const TESTER: Actor = {
  principal: "system",
  authType: "system",
  userId: "tester",
  email: "tester",
  roles: ["admin"],
};

/** Stands for a part of the server. To use anything of it but `members` is a fault in Portico. */
function only<Part extends object>(members: Partial<Part> = {}): Part {
  return new Proxy(members, {
    get(_members, name) {
      if (name in members) return members[name as keyof Part];
      throw new Error(`portico test has no server, and so no ${String(name)}.`);
    },
  }) as Part;
}

/** Their checks leave out what depends on a server, such as whether a secret exists. */
function formats(): Format[] {
  const bindings = only<BindingStore>({ check: checkBinding });
  const schedules = only<Schedules>({
    preview: (cron, timezone) => new Timetable(cron, timezone).upcoming(new Date(), 1),
  });
  return [
    { kind: "endpoint", noun: "endpoint", settings: exportedBinding(bindings) },
    { kind: "schedule", noun: "schedule", settings: exportedSchedule(only(), schedules) },
    { kind: "tool", noun: "MCP tool", file: toolsFile(only(), only()) },
  ];
}

function rehearsalOn(executor: Executor): Rehearsal {
  const runner = new Runner(executor, only(), only());
  const hooks = new HookList();
  hooks.add({ whyNotResponse, outputPreviews: outputPreviews(only(), only()) });
  const resolver = new LibraryResolver(
    only(),
    only<ScriptStore>({ find: async () => null, findFormer: async () => null }),
  );
  const reach = only<ReachCheck>({ needs: async () => [], warnings: async () => [] });
  const recordings = only<Recordings>();
  const checker = new Checker(runner, resolver, reach);
  const tester = new Tester(runner, recordings, hooks);
  return new Rehearsal({ runner, checker, tester, recordings });
}

export type TestedScript = Rehearsed<ScriptFiles & Wanted>;

/** Checks and tests every script. What is wrong with the other files goes to `problems`. */
export async function testFiles(files: Files, problems: Problems): Promise<TestedScript[]> {
  const triggers = formats();
  const { scripts } = await parseFiles(files, { triggers }, problems);
  const entries: TestedScript["entry"][] = [];
  for (const script of scripts) {
    const { manifestFile } = script;
    const manifest: Partial<Manifest> = script.manifest ?? {};
    const known = problems.lines.length;
    for (const trigger of withSettings(triggers)) {
      const settings = settingsIn(manifest, trigger);
      if (settings) await problems.attempt(manifestFile, () => trigger.settings.check?.(settings));
    }
    const handlers = problems.lines.length > known ? null : handlersIn(manifest, triggers);
    entries.push({
      ...script,
      current: null,
      formerNames: manifest.former_names,
      handlers,
      uses: publicationsIn(manifest, triggers),
    });
  }
  const entry = childEntry("script");
  const walls = await raiseWalls({ entry, dataDir: process.cwd() });
  const executor = new Executor({ entry, walls, log: createLogger("error") });
  try {
    return await rehearsalOn(executor).run(TESTER, entries);
  } finally {
    await executor.close();
  }
}
