/**
 * The emitter turns each function of a script into one JavaScript function. This file writes that
 * function's frame; the others in this folder write the statements and expressions inside it.
 *
 * Why JavaScript. V8 then compiles a script's hot loops to machine code, which no interpreter
 * written in JavaScript could match.
 *
 * Why a state machine. A script must be able to stop anywhere: to wait for the platform, to let
 * another request run, or to have its memory measured. JavaScript's own `async` and `function*`
 * would charge every call for that, and hide a waiting function's variables from the memory walk.
 * So the body is flat, a `switch` on `pc` inside a loop, and stopping is an ordinary return.
 * `total = price(item)` becomes about this:
 *
 *     pc=4; if ((r=call(t0,[l0])) === P) break S;
 *     case 4: l1=r;
 *
 * When the call gives a value, control falls through to `case 4`. When it gives PENDING, `break S`
 * leaves the loop, and the function saves `pc` and its variables in a frame. Called later with that
 * frame, it restores them, puts the awaited value in `r`, and the `switch` jumps to `case 4`.
 * runtime/suspend.ts tells what happens in between. A generator's `yield` stops in the same way.
 *
 * A site is such a numbered place: a jump's target, or an operation that can raise or suspend.
 * Since `pc` names the site before each operation, one JavaScript `catch` serves the whole function.
 * It looks up the site's source position for the traceback, and its handler for where to go on.
 *
 * The names in the code are F for the function, G its globals, M the machine, P for PENDING, r the
 * last result, d the call depth, k0… the constants, l0… the locals and t0… the temporaries.
 *
 * Rules for whoever emits code:
 * - Anything that gives an Outcome goes through `perform`.
 * - The next `perform` overwrites `r`. A value needed after that goes in a `temp`: only locals and
 *   temporaries are saved. Temporaries are a stack, and `scoped` frees them.
 * - `return`, `break` and `continue` go through `exit`, so that each `finally`, `with` and loop on
 *   the way out can clean up.
 * - A script's text enters the code only through `unit.literal` and `unit.constant`. The sandbox
 *   rests on this.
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
  /** For each enclosing block that handles an exception: it, and the one that was handled before. */
  readonly handled: { exception: Atom; previous: Atom }[] = [];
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
    // What a generator is handling is not its consumer's.
    const outside = this.handled[0]?.previous;
    if (outside) this.line(`M.meter.lastCaught=${outside};`);
    this.line(`pc=${site};y=${value};break S;`);
    this.place(site);
    if (!outside) return;
    const inside = this.handled.map(({ exception }) => exception).reverse();
    this.line(`${outside}=M.meter.lastCaught;M.meter.lastCaught=${inside.join("??")}??${outside};`);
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
