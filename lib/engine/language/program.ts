/** Source to a Program: parse, resolve, emit. */
import type { CompileOptions, Diagnostic, Facts } from "./api";
import { DIALECTS, type DialectName } from "./dialects";
import { emitTopLevel } from "./emit/functions";
import { Unit } from "./emit/unit";
import { gatherFacts } from "./facts";
import { MAX_SOURCE_BYTES } from "./limits";
import { resolve } from "./resolve/resolver";
import type { Resolution, Variable } from "./resolve/scopes";
import { ScriptFunction, type Value } from "./runtime";
import { Shared } from "./runtime/census";
import type { Code, Globals } from "./runtime/script-code";
import { description, type Stmt } from "./syntax/ast";
import { parse } from "./syntax/parser";
import { TOO_DEEP } from "./syntax/scanner";
import { Source, SourceError } from "./syntax/source";
import { adviceFor, universe } from "./universe";

const MAX_DIAGNOSTICS = 50;

/** Compiled once; every task that runs it starts from fresh module state. */
export class Program extends Shared {
  readonly filename: string;
  readonly doc: string | undefined;
  /** The slot of each global that the source mentions. */
  readonly slots = new Map<string, number>();
  /** The globals that the source itself binds, which is what it gives to importers. */
  readonly exported = new Set<string>();
  private readonly initial: Globals = [];
  private readonly supplied: [name: string, slot: number][] = [];
  private readonly code: Code;
  private gathered: Facts | undefined;
  /** JavaScript that is not evaluated until it is first run: validation never needs that. */
  private unlinked: (() => void) | undefined;

  constructor(
    readonly source: Source,
    readonly dialect: DialectName,
    private readonly predeclared: readonly string[],
  ) {
    super();
    const { body, resolution, errors } = this.analyze();
    if (DIALECTS[dialect].checksNames) errors.push(...this.undefinedNames(resolution));
    if (errors.length > 0) throw new AggregateError(errors);
    this.filename = source.filename;
    this.doc = description(body);
    for (const { name, slot, assigned } of resolution.globals.values()) {
      this.slots.set(name, slot);
      this.initial.push(this.builtin(name));
      if (assigned) this.exported.add(name);
      if (predeclared.includes(name) || name === "__name__") this.supplied.push([name, slot]);
    }
    const fixedValue = ({ owner, assigned, name }: Variable): Value | undefined =>
      owner || assigned || resolution.importsAll ? undefined : this.builtin(name);
    const unit = new Unit(source, DIALECTS[dialect], resolution, fixedValue, this);
    this.code = emitTopLevel(unit, body);
    this.unlinked = unit.linker();
  }

  /** The top level as a function, over new globals. */
  instantiate(values: (name: string) => Value | undefined, moduleName: string): ScriptFunction {
    this.unlinked?.();
    this.unlinked = undefined;
    const globals = this.initial.slice();
    for (const [name, slot] of this.supplied)
      globals[slot] = name === "__name__" ? moduleName : values(name);
    return new ScriptFunction(this.code, globals, [], []);
  }

  /** The tree is not kept for this: most programs are only ever run. */
  facts(): Facts {
    if (this.gathered) return this.gathered;
    const { body, resolution } = this.analyze();
    const undefinedNames = diagnose(this.source, this.undefinedNames(resolution));
    return (this.gathered = { ...gatherFacts(this, body, resolution), undefinedNames });
  }

  private analyze(): { body: Stmt[]; resolution: Resolution; errors: SourceError[] } {
    const body = parse(this.source.text, DIALECTS[this.dialect]);
    const resolution = resolve(body, DIALECTS[this.dialect]);
    return { body, resolution, errors: resolution.errors };
  }

  private builtin(name: string): Value | undefined {
    return this.predeclared.includes(name) ? undefined : universe(this.dialect).get(name);
  }

  private undefinedNames({ external, globals, importsAll }: Resolution): SourceError[] {
    const python = this.dialect === "python";
    const isKnown = (id: string): boolean =>
      importsAll ||
      this.predeclared.includes(id) ||
      universe(this.dialect).has(id) ||
      (python && id === "__name__");
    const missing = external.filter(({ id }) => !isKnown(id)).slice(0, MAX_DIAGNOSTICS);
    const assigned = [...globals.values()].filter((one) => one.assigned).slice(0, 1000);
    const known = [...assigned.map(({ name }) => name), ...this.predeclared];
    return missing.map(({ id, at }) => {
      const message = python ? `name '${id}' is not defined` : `undefined: ${id}`;
      return new SourceError(at, message + adviceFor(id, this.dialect, known));
    });
  }
}

function diagnose(source: Source, errors: readonly SourceError[]): Diagnostic[] {
  const first = errors.toSorted((a, b) => a.offset - b.offset).slice(0, MAX_DIAGNOSTICS);
  return first.map(({ offset, message }) => ({ ...source.position(offset), message }));
}

export type Compiled =
  | { readonly ok: true; readonly program: Program }
  | { readonly ok: false; readonly errors: readonly Diagnostic[] };

function sourceErrors(thrown: unknown): SourceError[] {
  if (thrown instanceof SourceError) return [thrown];
  if (thrown instanceof AggregateError) return thrown.errors as SourceError[];
  // Each kind of nesting is within its own limit, but together they have used up the stack.
  if (thrown instanceof RangeError) return [new SourceError(0, TOO_DEEP)];
  throw thrown;
}

export function compile(
  text: string,
  { dialect, filename, predeclared = [] }: CompileOptions,
): Compiled {
  if (Buffer.byteLength(text) > MAX_SOURCE_BYTES) {
    const message = `the source is larger than the limit of ${MAX_SOURCE_BYTES / 1024} KiB`;
    return { ok: false, errors: [{ line: 1, column: 1, message }] };
  }
  const source = new Source(filename, text);
  try {
    return { ok: true, program: new Program(source, dialect, predeclared) };
  } catch (thrown) {
    return { ok: false, errors: diagnose(source, sourceErrors(thrown)) };
  }
}
