/** The modules that running a source file gives. */
import type { Program } from "./program";
import { Module, SHARED, preserve, shareable } from "./runtime";
import type { NativeModule, ScriptFunction, Value } from "./runtime";
import { unshareGlobal } from "./runtime/script-code";

export class ScriptModule extends Module {
  /** Its top level has run to the end. */
  ready = false;

  constructor(
    name: string,
    readonly program: Program,
    readonly top: ScriptFunction,
    /** For a standard module, the part that is not written in Python. */
    private readonly native?: NativeModule,
  ) {
    super(name, native?.doc ?? program.doc ?? "");
  }

  protected member(name: string): Value | undefined {
    if (this.program.exported.has(name)) return this.top.globals[this.program.slots.get(name)!];
    return name.startsWith("_") ? undefined : this.native?.get(name);
  }

  protected memberNames(): string[] {
    const names = new Set([...this.program.exported, ...(this.native?.names() ?? [])]);
    return [...names].filter((name) => this.member(name) !== undefined);
  }

  /** The module's own functions see the new value too. */
  override assign(name: string, value: Value): boolean {
    if (this.program.dialect !== "python") return false;
    const slot = this.program.slots.get(name);
    if (slot !== undefined) {
      unshareGlobal(this.top.globals, slot);
      this.top.globals[slot] = value;
    }
    if (!this.program.exported.has(name)) return super.assign(name, value);
    this.notePatch();
    return true;
  }
}

/** What `import a.b` binds to `a`: that module if there is one, and the submodules imported. */
export class Package extends Module {
  private children = new Map<string, Module>();

  constructor(
    name: string,
    private own: Module | undefined,
  ) {
    super(name, own?.doc ?? "");
  }

  child(name: string): Module | undefined {
    return this.children.get(name);
  }

  setChild(name: string, child: Module): void {
    if (this.children.get(name) === child) return;
    if (this.mark === SHARED && preserve(this, "children")) this.children = new Map(this.children);
    this.children.set(name, child);
  }

  /** Gives it the module of its own name, unless it has one. */
  complete(own: Module | undefined): void {
    if (this.own || !own) return;
    if (this.mark === SHARED) preserve(this, "own");
    this.own = own;
  }

  protected member(name: string): Value | undefined {
    return this.children.get(name) ?? this.own?.get(name);
  }

  protected memberNames(): string[] {
    return [...this.children.keys(), ...(this.own?.names() ?? [])];
  }

  override assign(name: string, value: Value): boolean {
    return this.own && !this.children.has(name)
      ? this.own.assign(name, value)
      : super.assign(name, value);
  }
}

shareable(ScriptModule, Package);
