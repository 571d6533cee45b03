/*
 * Renames a script.
 *
 * Versions, state, failures, runs, the endpoint and the schedule are all tied to a script's id, so
 * they need nothing. Two things hold its name. A trigger that declares functions by name rewrites
 * them, through the `renaming` hook. Sources that load a library are never rewritten, since they are
 * their authors' own: the library goes on answering to its former names (see `LibraryResolver`).
 */
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Transaction } from "@/lib/kernel/db/database";
import type { Script as ScriptRow } from "@/lib/kernel/db/generated/client";
import type { HookList } from "../hooks";
import { MAX_FORMER_NAMES } from "../schemas";

/** Refuses a name that a script of this project cannot have. */
export async function checkName(db: Transaction, project: string, name: string): Promise<void> {
  if (await db.script.count({ where: { project, name } })) {
    const message = `The project ${project} already has a script named ${name}.`;
    throw new PorticoError("conflict", message, { details: [{ field: "name", message }] });
  }
}

/** For a `revisions.write` whose topics include `scripts` and `settings`. */
export async function renameScript(
  tx: Transaction,
  hooks: HookList,
  script: ScriptRow,
  name: string,
): Promise<void> {
  const { id, project, name: from } = script;
  if (name === from) return;
  await checkName(tx, project, name);
  await hooks.renaming({ scriptId: id, project, from, to: name }, tx);
  // A former name leads to the script that had it last.
  await tx.$executeRaw`
    UPDATE scripts SET former_names = array_remove(former_names, ${from})
    WHERE project = ${project} AND ${from} = ANY (former_names)`;
  const earlier = script.formerNames.filter((each) => each !== name);
  const formerNames = [...earlier, from].slice(-MAX_FORMER_NAMES);
  await tx.script.update({ where: { id }, data: { name, formerNames } });
}
