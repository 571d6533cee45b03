/**
 * A script's top level, run once and then shared by its tasks, as a standard module's is.
 *
 * A top level that takes nothing from the host gives the same objects every time. So the first
 * task to finish one seals what it made, and later tasks start from there. Each has its own
 * journal (runtime/sharing.ts), so each still starts from fresh state.
 */
import { Obj, journal, type Change, type ScriptFunction, type Value } from "./runtime";
import { gather, seal } from "./runtime/seal";
import type { Imports } from "./snapshot";

/** Past this, a task's first write to a table could cost as much as building it. */
const MAX_KEPT_BYTES = 2 * 2 ** 20;
/** For all the scripts of one process. */
const BUDGET_BYTES = 64 * 2 ** 20;

let keptBytes = 0;
const refunds = new FinalizationRegistry<number>((bytes) => (keptBytes -= bytes));

interface FinishedTopLevel {
  readonly top: ScriptFunction;
  readonly imports: Imports;
  /** That of its last expression. */
  readonly value: Value;
  /** What it holds, which counts against each task's limit. */
  readonly bytes: number;
}

export interface KeptTopLevel extends FinishedTopLevel {
  /** To the standard modules' objects. */
  readonly changes: readonly Change[];
  readonly patched: boolean;
}

/**
 * A host keeps one for each script, and gives it to that script's tasks. They must all have the
 * same libraries and predeclared values, and those must reach a request only through `host()` and
 * `hostCall`.
 */
export class TopLevelCache {
  kept: KeptTopLevel | undefined;
  private declined = false;

  get wanted(): boolean {
    return !this.kept && !this.declined;
  }

  decline(): void {
    this.declined = true;
  }

  /** Call inside the task that has just finished the top level. Says whether it was kept. */
  keep(finished: FinishedTopLevel): boolean {
    const { top, imports, value, bytes } = finished;
    this.declined = true;
    if (bytes > MAX_KEPT_BYTES || keptBytes + bytes > BUDGET_BYTES) return false;
    const log = journal();
    const changed = log.changes().map(({ holder, after }) => [holder, after]);
    const modules = [...imports.modules.values(), ...imports.packages.values()];
    const made = gather([top, value, modules, changed]);
    if (made instanceof Obj) return false;
    seal(made);
    log.disown();
    const { patched } = log;
    this.kept = { ...finished, imports: imports.copy(), changes: log.netChanges(), patched };
    keptBytes += bytes;
    refunds.register(this.kept, bytes);
    return true;
  }
}
