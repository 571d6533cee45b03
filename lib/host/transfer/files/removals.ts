// What `import --prune` deletes, and what must stop it.
import { closureOf } from "@/lib/scripts/running/program";
import { pathOf } from "@/lib/scripts/store";
import type { Script, ScriptVersion } from "@/lib/scripts/types";
import type { Deployment } from "./deployment";
import type { Manifest } from "./manifest";
import type { Matching } from "./matching";
import type { Folder, Problems } from "./parse-files";

export interface Removal {
  script: Script;
  before: Manifest;
}

/** A folder with nothing in common with the server is far likelier a mistake than a wish. */
export function refuseToPruneAll(
  { scripts }: Folder,
  { scriptOf, lacking }: Matching,
  problems: Problems,
): void {
  if (scripts.length === 0) return problems.add("--prune", "The folder has no scripts.");
  if (scriptOf.size > 0 || lacking.length === 0) return;
  problems.add(
    "--prune",
    "The folder has none of this server's scripts, so every one would be deleted. Check the folder and the server. If both are right, import without --prune first.",
  );
}

/** In an order in which each can be deleted: a library after what loads it. */
export async function planRemovals(
  deployment: Deployment,
  scripts: readonly Script[],
): Promise<Removal[]> {
  const waiting = new Set(scripts);
  const removals: Removal[] = [];
  const visit = async (script: Script): Promise<void> => {
    if (!waiting.delete(script)) return;
    for (const other of waiting) if (loads(other.version.libraries, script)) await visit(other);
    removals.push({ script, before: await deployment.manifestOf(script) });
  };
  for (const script of scripts) await visit(script);
  return removals;
}

function loads(libraries: readonly ScriptVersion[], { id }: Script): boolean {
  return closureOf(libraries).some(({ scriptId }) => scriptId === id);
}

/** For a script that stays, with the libraries that it will have. */
export function refuseLostLibraries(
  file: string,
  libraries: readonly ScriptVersion[],
  removals: readonly Removal[],
  problems: Problems,
): void {
  for (const { script } of removals.filter((each) => loads(libraries, each.script))) {
    problems.add(file, `It loads ${pathOf(script)}, which --prune would delete.`);
  }
}
