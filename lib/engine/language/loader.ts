/** One task's modules. Each is run once, when it is first imported. */
import type { TaskOptions } from "./api";
import { DIALECTS } from "./dialects";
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
  freeze,
  later,
  machine,
} from "./runtime";
import type { Exception, Outcome, Value } from "./runtime";
import type { Globals } from "./runtime/script-code";
import { didYouMean } from "./runtime/spelling";
import { Source } from "./syntax/source";
import { standardModule } from "./universe";

class ScriptModule extends Module {
  /** Its top level has run to the end. */
  ready = false;

  constructor(
    name: string,
    private readonly program: Program,
    readonly globals: Globals,
    /** For a standard module, the part that is not written in Python. */
    private readonly native?: NativeModule,
  ) {
    super(name, native?.doc ?? program.doc ?? "");
  }

  get(name: string): Value | undefined {
    if (this.program.exported.has(name)) return this.globals[this.program.slots.get(name)!];
    return name.startsWith("_") ? undefined : this.native?.get(name);
  }

  names(): string[] {
    const names = new Set([...this.program.exported, ...(this.native?.names() ?? [])]);
    return [...names].filter((name) => this.get(name) !== undefined);
  }
}

/** What `import a.b` binds to `a`: that module if there is one, and the submodules imported. */
class Package extends Module {
  readonly children = new Map<string, Module>();

  constructor(
    name: string,
    public own: Module | undefined,
  ) {
    super(name, own?.doc ?? "");
  }

  get(name: string): Value | undefined {
    return this.children.get(name) ?? this.own?.get(name);
  }

  names(): string[] {
    return [...this.children.keys(), ...(this.own?.names() ?? [])];
  }
}

const standardPrograms = new Map<NativeModule, Program>();

function standardProgram(module: NativeModule, text: string): Program {
  let program = standardPrograms.get(module);
  if (!program) {
    const source = new Source(`${module.name}.py`, text, true, module.name);
    program = new Program(source, "python", [...module.members.python.keys()]);
    standardPrograms.set(module, program);
  }
  return program;
}

export class Loader {
  /** By name, each library and host module that the task has imported. */
  readonly imported = new Map<string, Module>();
  private modules: Map<Program, ScriptModule> | undefined;
  private packages: Map<Program, Package> | undefined;

  constructor(private readonly options: TaskOptions<Program>) {}

  readonly predeclared = (name: string): Value | undefined => {
    const { predeclared } = this.options;
    return predeclared && Object.hasOwn(predeclared, name) ? predeclared[name] : undefined;
  };

  roots(): unknown {
    return [[...(this.modules?.values() ?? [])], Object.values(this.options.predeclared ?? {})];
  }

  importModule(importer: Program, name: string): Outcome<Module> {
    return after(this.find(importer, name), (module) => {
      if (!module) throw notFound(name);
      return module;
    });
  }

  /** `import a.b.c`, which gives `a`. */
  importPackage(importer: Program, name: string): Outcome<Module> {
    let root = (this.packages ??= new Map<Program, Package>()).get(importer);
    if (!root) this.packages.set(importer, (root = new Package("", undefined)));
    const parts = name.split(".");
    const descend = (parent: Package, depth: number): Outcome<Module> => {
      const [part, path] = [parts[depth]!, parts.slice(0, depth + 1).join(".")];
      const isLast = depth === parts.length - 1;
      // A library's name may have dots without the shorter names being libraries too.
      return after(
        isLast ? this.importModule(importer, path) : this.findStandard(importer, path),
        (module) => {
          const known = parent.children.get(part);
          const child =
            known instanceof Package ? known : isLast ? module! : new Package(path, known);
          if (child instanceof Package) child.own ??= module;
          parent.children.set(part, child);
          return isLast ? root.children.get(parts[0]!)! : descend(child as Package, depth + 1);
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
    const standard = this.findStandard(importer, name);
    if (standard !== undefined || importer.source.standard) return standard;
    const given = this.predeclared(name);
    const found = given instanceof Module ? given : this.options.load?.(name, importer);
    return after(this.open(name, found), (module) => {
      if (module) this.imported.set(name, module);
      return module;
    });
  }

  private findStandard(importer: Program, name: string): Outcome<Module | undefined> {
    return this.open(name, standardModule(name, importer.dialect, importer.source.standard));
  }

  private open(name: string, found: Program | Module | undefined): Outcome<Module | undefined> {
    if (found instanceof Program) return this.run(name, found);
    if (!(found instanceof NativeModule) || found.definition.source === undefined) return found;
    return this.run(name, standardProgram(found, found.definition.source), found);
  }

  private run(name: string, program: Program, native?: NativeModule): Outcome<Module> {
    const modules = (this.modules ??= new Map<Program, ScriptModule>());
    const known = modules.get(program);
    if (known && !known.ready && !machine.dialect.pythonSyntax)
      throw error("ImportError", `cycle in load graph at ${name}`);
    if (known) return known;
    const top = program.instantiate(
      native ? (key) => native.members.python.get(key) : this.predeclared,
      name,
    );
    const module = new ScriptModule(name, program, top.globals, native);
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
