/**
 * Writes one function as a JavaScript state machine.
 *
 * The body is a `switch` on `pc`. A site is a numbered place in it: a jump's target, or an
 * operation that can raise or suspend. Since `pc` names the site before each such operation, it
 * also gives an error its position and its handler. To suspend, the function saves its variables
 * and `pc` in a frame and returns; called with that frame, it jumps back to the site.
 *
 * In the code, F is the function, G its globals, M the machine, P is PENDING, r the last result,
 * l0… the locals and t0… the temporaries, which are allocated as a stack.
 */
import type { FunctionScope, Variable } from "../resolve/scopes";
import type { Code, Sites } from "../runtime/script-code";
import type { Atom, Unit } from "./unit";

export type Exit = "return" | "break" | "continue";

/** A loop, `with` or `try` that an exit must pass through or stop at. */
export interface Region {
  /** Where each exit goes from inside it. */
  readonly labels: Partial<Record<Exit, number>>;
  /** It has nothing to do when the function returns. */
  readonly transparent?: boolean;
}

/** The offset of a site that adds nothing to a traceback. */
export const NOWHERE = -1;

export class Writer {
  private readonly lines: string[] = [];
  private readonly sites: Sites = { offsets: [NOWHERE], handlers: [0], liveTemps: [0] };
  private readonly regions: Region[] = [];
  private readonly bound = new Set<Variable>();
  private readonly boundOrder: Variable[] = [];
  private localCount: number;
  private tempCount = 0;
  private returned: Atom | undefined;
  /** Temporaries in use. */
  top = 0;
  /** The label that an exception goes to; 0 leaves the function. */
  handler = 0;
  /** The exception of the enclosing `except`. */
  handling: Atom | undefined;
  /** A class body's `__annotations__`. */
  annotations: Atom | undefined;
  /** The names that a class body binds, when it may have a metaclass that wants to see each. */
  members: ReadonlyMap<string, Variable> | undefined;

  constructor(
    readonly unit: Unit,
    readonly scope: FunctionScope,
    readonly parameterCount: number,
  ) {
    this.localCount = Math.max(scope.locals.length, 1);
  }

  line(text: string): void {
    this.lines.push(text);
  }

  /** A variable that lasts for the whole call. */
  extraLocal(): Atom {
    return `l${this.localCount++}`;
  }

  /** Allocates a temporary, and sets it when given a value. */
  temp(value?: string): Atom {
    const atom = `t${this.top++}`;
    this.tempCount = Math.max(this.tempCount, this.top);
    if (value !== undefined && value !== atom) this.line(`${atom}=${value};`);
    return atom;
  }

  /** Frees the temporaries that `write` takes. */
  scoped<T>(write: () => T): T {
    const { top } = this;
    const result = write();
    this.top = top;
    return result;
  }

  /** As `scoped`, but keeps the value that `write` gives. */
  compute(write: () => string): Atom {
    return this.temp(this.scoped(write));
  }

  label(offset = NOWHERE): number {
    this.sites.handlers.push(this.handler);
    this.sites.liveTemps.push(this.top);
    return this.sites.offsets.push(offset) - 1;
  }

  place(label: number): void {
    this.line(`case ${label}:`);
  }

  jump(label: number, condition?: string): void {
    this.line(condition ? `if(${condition}){pc=${label};continue}` : `pc=${label};continue;`);
  }

  /** What follows may raise, and the error is at this offset. */
  at(offset: number): void {
    this.line(`pc=${this.label(offset)};`);
  }

  raiseIf(condition: string, offset: number, exception: string): void {
    this.line(`if(${condition}){pc=${this.label(offset)};throw ${exception}}`);
  }

  /** Passes on an exception that this function has already been added to the traceback of. */
  rethrow(exception: Atom): void {
    this.line(`pc=${this.label()};throw ${exception};`);
  }

  /**
   * An operation that gives an Outcome, whose value is then in `r`. It is skipped when `shortcut`
   * is true, which must then have set `r` itself.
   */
  perform(offset: number, operation: string, shortcut?: string): "r" {
    const site = this.label(offset);
    const attempt = `pc=${site};if((r=${operation})===P)break S;`;
    this.line(shortcut ? `if(!(${shortcut})){${attempt}}` : attempt);
    this.place(site);
    return "r";
  }

  /** Hands a generator's item out; what is sent back is then in `r`. */
  yield(offset: number, value: Atom): void {
    const site = this.label(offset);
    this.line(`pc=${site};y=${value};break S;`);
    this.place(site);
  }

  /** Where a loop counts its turn and may pause. */
  checkpoint(offset: number, condition = "--M.fuel<0", check = "refuel()"): void {
    const site = this.label(offset);
    this.line(`if(${condition}){pc=${site};if(${check})break S}`);
    this.place(site);
  }

  /** Code whose exceptions go to `handler`. */
  guarded(handler: number, write: () => void): void {
    const outer = this.handler;
    this.handler = handler;
    this.maybe(write);
    this.handler = outer;
  }

  /** Code that may not run, or not to its end, so that what it binds is not known to be bound. */
  maybe(write: () => void): void {
    const { length } = this.boundOrder;
    write();
    for (const variable of this.boundOrder.splice(length)) this.bound.delete(variable);
  }

  isBound(variable: Variable): boolean {
    return this.bound.has(variable);
  }

  markBound(variable: Variable): void {
    if (variable.deleted || this.bound.has(variable)) return;
    this.bound.add(variable);
    this.boundOrder.push(variable);
  }

  within(region: Region, write: () => void): void {
    this.regions.push(region);
    write();
    this.regions.pop();
  }

  /** Leaves by way of the innermost region, or for a `return` with none, the function itself. */
  exit(kind: Exit, value?: Atom): void {
    const region = this.regions.findLast(({ transparent }) => kind !== "return" || !transparent);
    if (!region) return this.line(`M.depth=d;return ${value ?? this.returned};`);
    if (value !== undefined) this.line(`${(this.returned ??= this.extraLocal())}=${value};`);
    this.jump((region.labels[kind] ??= this.label()));
  }

  /** For each of these exits that was taken from a region, cleans up and goes on leaving. */
  passExits(region: Region, kinds: readonly Exit[], cleanUp: () => void): void {
    for (const kind of kinds) {
      const label = region.labels[kind];
      if (label === undefined) continue;
      this.place(label);
      cleanUp();
      this.exit(kind);
    }
  }

  /** `prologue` runs on a call, and not on resuming. */
  finish(description: Omit<Code, "entry" | "sites" | "firstTemp">, prologue: string): Code {
    const locals = Array.from({ length: this.localCount }, (_, index) => `l${index}`);
    const temps = Array.from({ length: this.tempCount }, (_, index) => `t${index}`);
    const saved = ["F", ...locals, ...temps];
    const parameters = locals.slice(0, Math.max(this.parameterCount, 1));
    const code = { ...description, sites: this.sites, firstTemp: 1 + locals.length } as Code;
    const self = this.unit.constant(code);
    const dialect = this.unit.constant(this.unit.dialect);
    const restore = saved.map((name, index) => `${name}=s[${index}];`).join("");
    const start = this.scope.yields ? `return generator(${self},[F,${locals.join()}]);` : "";
    this.unit.addFunction(
      code,
      `function(F,${parameters.join()}){` +
        `var ${["pc=0", "r", "y", ...saved.slice(1 + parameters.length)].join()};` +
        `if(F===void 0){const s=l0.values;pc=l0.pc;r=l0.sent;${restore}}` +
        `else{if(M.dialect!==${dialect})return callAcross(F,[${parameters.join()}]);${prologue}${start}}` +
        `const G=F.globals,d=M.depth++;` +
        `S:for(;;)try{switch(pc){case 0:\n${this.lines.join("\n")}\ndefault:pc=~pc;throw r}}` +
        `catch(e){r=caught(${self},pc,e,d);pc=${self}.sites.handlers[pc]}` +
        `M.depth=d;return suspend(${self},pc,[${saved.join()}],y)}`,
    );
    return code;
  }
}
