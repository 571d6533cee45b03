/** One task's modules. A library is run when it is first imported; a standard module is shared. */
import type { TaskOptions } from "./api";
import { DIALECTS } from "./dialects";
import { Package, ScriptModule } from "./module-objects";
import { Program } from "./program";
import {
  List,
  Module,
  NativeModule,
  PENDING,
  Tuple,
  after,
  call,
  error,
  finish,
  freeze,
  later,
  machine,
} from "./runtime";
import type { Exception, Outcome, Value } from "./runtime";
import type { Globals } from "./runtime/script-code";
import { didYouMean } from "./runtime/spelling";
import { Imports } from "./snapshot";
import { standardProgram, standardSnapshot } from "./standard-modules";
import { isReservedModule, standardModule } from "./universe";

export class Loader {
  /** By name, each library and host module that the task has imported. */
  readonly imported = new Map<string, Module>();
  /** Those that a shared top level imported. */
  inherited: Imports | undefined;
  private known: Imports | undefined;

  constructor(private readonly options: Pick<TaskOptions<Program>, "predeclared" | "load">) {}

  get imports(): Imports {
    return (this.known ??= this.inherited?.copy() ?? new Imports());
  }

  readonly predeclared = (name: string): Value | undefined => {
    const { predeclared } = this.options;
    return predeclared && Object.hasOwn(predeclared, name) ? predeclared[name] : undefined;
  };

  roots(): unknown {
    return [
      [...(this.known?.modules.values() ?? [])],
      Object.values(this.options.predeclared ?? {}),
    ];
  }

  importModule(importer: Program, name: string): Outcome<Module> {
    return after(this.find(importer, name), (module) => {
      if (!module) throw notFound(name);
      return module;
    });
  }

  /** `import a.b.c`, which gives `a`. */
  importPackage(importer: Program, name: string): Outcome<Module> {
    const { packages } = this.imports;
    let root = packages.get(importer);
    if (!root) packages.set(importer, (root = new Package("", undefined)));
    const parts = name.split(".");
    const descend = (parent: Package, depth: number): Outcome<Module> => {
      const [part, path] = [parts[depth]!, parts.slice(0, depth + 1).join(".")];
      const isLast = depth === parts.length - 1;
      // A library's name may have dots without the shorter names being libraries too.
      return after(
        isLast ? this.importModule(importer, path) : this.findStandard(importer, path),
        (module) => {
          const known = parent.child(part);
          const child =
            known instanceof Package ? known : isLast ? module! : new Package(path, known);
          if (child instanceof Package) child.complete(module);
          parent.setChild(part, child);
          return isLast ? root.child(parts[0]!)! : descend(child as Package, depth + 1);
        },
      );
    };
    return descend(root, 0);
  }

  /** `from module import name`, and `load`. */
  importName(importer: Program, from: string, name: string): Outcome {
    return after(this.find(importer, from), (module) => {
      const value = module?.get(name);
      if (value !== undefined) return value;
      return after(
        importer.dialect === "python" ? this.find(importer, `${from}.${name}`) : undefined,
        (submodule) => {
          if (submodule) return submodule;
          if (!module) throw notFound(from);
          const hint = didYouMean(name, module.names());
          throw error(
            "ImportError",
            `cannot import name '${name}' from '${from}'`,
            `load: name ${name} not found in module ${from}${hint}`,
          );
        },
      );
    });
  }

  importAll(importer: Program, from: string, globals: Globals): Outcome {
    return after(this.importModule(importer, from), (module) => {
      const listed = module.get("__all__");
      const all = listed instanceof List || listed instanceof Tuple ? listed.items : undefined;
      for (const [name, slot] of importer.slots) {
        const value = (all ? all.includes(name) : !name.startsWith("_"))
          ? module.get(name)
          : undefined;
        if (value !== undefined) globals[slot] = value;
      }
      return null;
    });
  }

  private find(importer: Program, name: string): Outcome<Module | undefined> {
    const standard = standardModule(name, importer.dialect, importer.source.standard);
    if (importer.source.standard || (standard && isReservedModule(name, importer.dialect)))
      return this.open(name, standard);
    const given = this.predeclared(name);
    const found = given instanceof Module ? given : this.options.load?.(name, importer);
    if (standard && (!found || found === importer)) return this.open(name, standard);
    return after(this.open(name, found), (module) => {
      if (module) this.imported.set(name, module);
      return module;
    });
  }

  private findStandard(importer: Program, name: string): Outcome<Module | undefined> {
    return (
      standardModule(name, importer.dialect, importer.source.standard) && this.find(importer, name)
    );
  }

  private open(name: string, found: Program | Module | undefined): Outcome<Module | undefined> {
    if (found instanceof Program) return this.run(name, found);
    if (!(found instanceof NativeModule) || found.definition.source === undefined) return found;
    const program = standardProgram(found);
    const known = this.imports.modules.get(program);
    if (known) return known;
    const snapshot = standardSnapshot(found, Loader.runAlone);
    if (typeof snapshot !== "string") snapshot.giveTo(this.imports);
    return this.run(name, program, found);
  }

  /** Runs a standard module's top level with a loader of its own, which becomes the meter's. */
  static runAlone(this: void, module: NativeModule): Imports {
    const loader = (machine.meter.modules = new Loader({}));
    finish(loader.run(module.name, standardProgram(module), module));
    return loader.imports;
  }

  private run(name: string, program: Program, native?: NativeModule): Outcome<Module> {
    const { modules } = this.imports;
    const known = modules.get(program);
    if (known && !known.ready && !machine.dialect.pythonSyntax)
      throw error("ImportError", `cycle in load graph at ${name}`);
    if (known) return known;
    const top = program.instantiate(
      native ? (key) => native.members.python.get(key) : this.predeclared,
      name,
    );
    const module = new ScriptModule(name, program, top, native);
    const loaded = (): Module => {
      if (DIALECTS[program.dialect].freezesLibraries)
        freeze(new Tuple(module.names().map((key) => module.get(key)!)));
      return Object.assign(module, { ready: true });
    };
    const failed = (thrown: unknown): never => {
      modules.delete(program);
      throw thrown;
    };
    modules.set(program, module);
    try {
      return call(top, []) === PENDING ? later(loaded, module, failed) : loaded();
    } catch (thrown) {
      return failed(thrown);
    }
  }
}

function notFound(name: string): Exception {
  return error(
    "ModuleNotFoundError",
    `No module named '${name}'`,
    `cannot load ${name}: no such library`,
  );
}
