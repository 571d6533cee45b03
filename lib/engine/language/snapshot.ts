/**
 * What running a top level left behind, kept so that other tasks need not run it.
 *
 * A snapshot has the modules that the run made, which are sealed and shared (runtime/sharing.ts),
 * and what the run did to objects that were shared already, which each task repeats in its own
 * journal. A task that cannot take a snapshot as it is runs the top level itself, so a snapshot
 * changes only how long an import takes.
 */
import type { Package, ScriptModule } from "./module-objects";
import type { Program } from "./program";
import { Obj, Type, journal, machine, typeName, type Change } from "./runtime";
import { gather, seal } from "./runtime/seal";

/** One task's modules, and where they came from. */
export class Imports {
  constructor(
    readonly modules = new Map<Program, ScriptModule>(),
    /** By importer. */
    readonly packages = new Map<Program, Package>(),
    readonly taken = new Set<Snapshot>(),
  ) {}

  copy(): Imports {
    return new Imports(new Map(this.modules), new Map(this.packages), new Set(this.taken));
  }
}

export class Snapshot {
  private constructor(
    private readonly needs: readonly Snapshot[],
    private readonly modules: readonly ScriptModule[],
    private readonly packages: readonly (readonly [Program, Package])[],
    /** Kept apart from the changes, since many modules add to the subclasses of one class. */
    private readonly subclasses: readonly (readonly [base: Type, subclass: Type])[],
    private readonly changes: readonly Change[],
    private readonly patched: boolean,
  ) {}

  /** Seals all that the running task has made. If it cannot, the result says why. */
  static of(imports: Imports): Snapshot | string {
    if (machine.meter.states) return "it uses the task's own state";
    const log = journal();
    const roots = [[...imports.modules.values()], [...imports.packages.values()]];
    const made = gather([roots, log.changes().map(({ holder, after }) => [holder, after])]);
    if (made instanceof Obj) return `it keeps a value of type ${typeName(made)}`;
    seal(made);
    log.disown();
    const subclasses: [Type, Type][] = [];
    const changes = log.changes().filter(({ holder, key }) => {
      if (!(holder instanceof Type) || key !== "subclasses") return true;
      for (const one of holder.subclasses) if (made.has(one)) subclasses.push([holder, one]);
      return false;
    });
    return new Snapshot(
      [...imports.taken],
      [...imports.modules.values()].filter((module) => made.has(module)),
      [...imports.packages].filter(([, root]) => made.has(root)),
      subclasses,
      changes,
      log.patched,
    );
  }

  /** Gives the running task these modules, if that is the same as its running them now. */
  giveTo(imports: Imports): boolean {
    if (imports.taken.has(this)) return true;
    const log = journal();
    if (log.patched || !this.needs.every((needed) => needed.giveTo(imports))) return false;
    if (this.modules.some(({ program }) => imports.modules.has(program))) return false;
    if (!log.repeat(this.changes)) return false;
    log.patched = this.patched;
    for (const [base, subclass] of this.subclasses) base.addSubclass(subclass);
    for (const module of this.modules) imports.modules.set(module.program, module);
    for (const [importer, root] of this.packages) imports.packages.set(importer, root);
    imports.taken.add(this);
    return true;
  }
}
