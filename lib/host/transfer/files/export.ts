import { encodeData } from "@/lib/kernel/data/encoding";
import { stringifyJson } from "@/lib/kernel/data/json";
import { closureOf } from "@/lib/scripts/running/program";
import { pathOf } from "@/lib/scripts/store";
import type { Script } from "@/lib/scripts/types";
import { type Deployment, IMPORTED_IDS, TRACES } from "./deployment";
import { entryFields, scriptFields } from "./fields";
import { EXTENSIONS, type Files, LOCK_FILE, toSegment } from "./layout";
import { noteExport, type State } from "./seen";

export interface Export {
  files: Files;
  notes: string[];
}

function jsonFile(value: unknown): string {
  return `${stringifyJson(value, { indent: 2 })}\n`;
}

function stemOf({ project, name }: Script, all: readonly Script[]): string {
  const neighbours = all.filter((other) => other.project === project).map((other) => other.name);
  return `${toSegment(
    project,
    all.map((other) => other.project),
  )}/${toSegment(name, neighbours)}`;
}

function olderPins(script: Script, all: readonly Script[]): string[] {
  return closureOf(script.version.libraries)
    .filter(
      ({ scriptId, source }) => all.find(({ id }) => id === scriptId)?.version.source !== source,
    )
    .map(
      ({ name, number }) =>
        `${pathOf(script)} runs with version ${number} of ${name}, and the files hold a newer one.`,
    );
}

/** A server tells the two libraries apart by its pins, which files do not hold. */
function reusedNames(script: Script, all: readonly Script[]): string[] {
  return script.version.pins
    .filter(({ name, scriptId }) =>
      all.some((it) => it.project === script.project && it.name === name && it.id !== scriptId),
    )
    .map(
      ({ name }) =>
        `${pathOf(script)} loads a renamed library as ${name}, which is now another script's name. Load it by its new name, or a new server will get the other script.`,
    );
}

/** The same deployment always gives the same files: they hold no time or version number of a script. */
export async function exportFiles(deployment: Deployment): Promise<Export> {
  const scripts = await deployment.allScripts();
  const importedIds = await deployment.recall(IMPORTED_IDS);
  const files: Files = {};
  // Taken from the very values that go into the files, which a second reading might not give.
  const state: State = new Map();
  for (const { file } of deployment.parts.triggers) {
    if (!file) continue;
    const content = await file.read();
    files[file.name] = jsonFile(content);
    for (const [name, entry] of file.entriesOf(content)) state.set(name, entryFields(entry));
  }
  const notes = scripts
    .flatMap((script) => [...olderPins(script, scripts), ...reusedNames(script, scripts)])
    .sort();
  for (const script of scripts) {
    const stem = stemOf(script, scripts);
    const { language, source } = script.version;
    files[`scripts/${stem}.${EXTENSIONS[language]}`] = source
      .replace(/^\ufeff/, "")
      .replaceAll("\r\n", "\n");
    const manifest = await deployment.manifestOf(script);
    const { id, kind, formerNames } = script;
    files[`scripts/${stem}.json`] = jsonFile({
      id: importedIds[id] ?? id,
      former_names: kind === "library" && formerNames.length > 0 ? formerNames : undefined,
      ...manifest,
    });
    state.set(pathOf(script), scriptFields(script.version, manifest));
    for (const [runId, recording] of await deployment.parts.recordings.namedBy(script)) {
      files[`recordings/${stem}/${runId}.json`] = jsonFile(JSON.parse(encodeData(recording)));
    }
  }
  files[LOCK_FILE] = jsonFile(
    await deployment.remember(TRACES, (traces) => noteExport(state, traces)),
  );
  if (Object.keys(files).some((file) => file.startsWith("recordings/"))) {
    notes.push("recordings/ holds data that drafts really read. Look at it before you commit it.");
  }
  return { files, notes };
}
