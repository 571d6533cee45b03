// Which script on the server each file stands for.
//
// Usually it is the one of the same name. To tell a renamed script from a new one, its `.json` has an
// `id`: the script's id on the server that it was first exported from. Every other server has ids of
// its own, so it remembers which `id` each of its scripts was imported under, and exports that one.
//
// A file with no known `id` is a rename only if its source is exactly that of a script which has
// left the folder. Nothing is guessed from likeness, since a wrong guess would hand one script's
// state and endpoint to another.
import { plainSource } from "@/lib/scripts/authoring/rehearsal";
import { pathOf } from "@/lib/scripts/store";
import type { Script } from "@/lib/scripts/types";
import { SOURCE } from "./fields";
import type { Folder, Problems, ScriptFiles } from "./parse-files";

/** The `id` that a script was last imported under, by the script's own id. */
export type ImportedIds = Record<string, string>;

export interface Matching {
  /** Each file's script, under the name that it has now. A new file has none. */
  scriptOf: Map<ScriptFiles, Script>;
  /** The scripts that no file stands for. */
  lacking: Script[];
}

function sameSource(file: ScriptFiles, { project, version }: Script): boolean {
  const source = plainSource(file.source);
  return file.project === project && source !== "" && source === plainSource(version.source);
}

export function matchScripts(
  { scripts: files, lock }: Folder,
  scripts: readonly Script[],
  { importedIds, prune }: { importedIds: ImportedIds; prune: boolean },
  problems: Problems,
): Matching {
  const scriptOf = new Map<ScriptFiles, Script>();
  const left = new Set(scripts);

  /** Pairs what is still unpaired, where neither side has a second candidate. */
  function pair(fits: (file: ScriptFiles, script: Script) => boolean): void {
    const candidates = files
      .filter((file) => !scriptOf.has(file))
      .flatMap((file) => [...left].filter((it) => fits(file, it)).map((it) => [file, it] as const));
    for (const [file, script] of candidates) {
      const rival = candidates.find(([other, it]) => (other === file) !== (it === script));
      if (rival) {
        const doubt = `It may be ${pathOf(script)} renamed, but ${rival[0].sourceFile} may also be ${pathOf(rival[1])}.`;
        problems.add(file.sourceFile, `${doubt} Import the rename before the copy.`);
        continue;
      }
      scriptOf.set(file, script);
      left.delete(script);
    }
  }

  const sameName = (file: ScriptFiles, script: Script): boolean =>
    file.name === script.name && file.project === script.project;
  const sameId = ({ manifest }: ScriptFiles, { id }: Script): boolean =>
    manifest?.id !== undefined && [id, importedIds[id]].includes(manifest.id);
  // A folder may hold part of a server, and a copy of a script from another part is a new one.
  // An exported script has a `.json`, which a rename takes along. Two that have different ids are different scripts.
  const mayReplace = ({ manifest }: ScriptFiles, script: Script): boolean =>
    manifest?.id
      ? prune && !importedIds[script.id]
      : prune || (manifest !== undefined && lock[pathOf(script)]?.[SOURCE] !== undefined);

  // First, so that a copy of a `.json` takes nothing from a script whose own files are still there.
  pair((file, script) => sameName(file, script) && sameId(file, script));
  pair(sameId);
  pair(sameName);
  pair((file, script) => mayReplace(file, script) && sameSource(file, script));

  for (const [file, script] of scriptOf) {
    if (file.project === script.project) continue;
    problems.add(
      file.manifestFile,
      `Its id is that of ${pathOf(script)}, and a script cannot move to another project. Remove the id to import it as a new script.`,
    );
  }
  for (const script of prune ? [] : left) {
    const file = files.find((each) => sameName(each, script));
    const renamed = file && scriptOf.get(file);
    if (!renamed) continue;
    problems.add(
      file.manifestFile,
      `Its id is that of ${pathOf(renamed)}, but another script is named ${file.name}. Pass --prune to delete that one and rename, or remove the id to save over it.`,
    );
  }
  return { scriptOf, lacking: [...left] };
}
