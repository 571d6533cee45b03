import type { Dialect } from "../dialects";
import type { Resolution, Variable } from "../resolve/scopes";
import type { Value } from "../runtime";
import type { Code } from "../runtime/script-code";
import type { Source } from "../syntax/source";
import { SUPPORT } from "./support";

/**
 * JavaScript that stands for a value and can be evaluated any number of times: a variable of the
 * emitter's own naming, or a literal. Nothing of the script's text gets into code any other way.
 */
export type Atom = string;

const LONGEST_INLINE_TEXT = 32;

/** One source file on its way to JavaScript: its functions and their constants. */
export class Unit {
  private readonly constants: unknown[] = [];
  private readonly known = new Map<unknown, Atom>();
  private readonly functions: string[] = [];

  constructor(
    readonly source: Source,
    readonly dialect: Dialect,
    readonly resolution: Resolution,
    /** The builtin that a global is sure to be. */
    readonly fixedValue: (variable: Variable) => Value | undefined,
    /** Tells the loader whose `import` it is. */
    readonly importer: object,
  ) {}

  constant(value: unknown): Atom {
    let atom = this.known.get(value);
    if (!atom) this.known.set(value, (atom = `k${this.constants.push(value) - 1}`));
    return atom;
  }

  literal(value: Value): Atom {
    if (typeof value === "number") return value < 0 ? `(${value})` : `${value}`;
    if (typeof value === "boolean" || value === null) return `${value}`;
    const inline = typeof value === "string" && value.length <= LONGEST_INLINE_TEXT;
    return inline ? JSON.stringify(value) : this.constant(value);
  }

  addFunction(code: Code, text: string): void {
    this.functions.push(`${this.constant(code)}.entry=${text};`);
  }

  /** A function that evaluates the JavaScript, which gives each Code its entry. */
  linker(): () => void {
    const names = this.constants.map((_, index) => `const k${index}=K[${index}];`).join("");
    const support = `const {${Object.keys(SUPPORT).join()}}=R;`;
    return evaluate.bind(
      undefined,
      `"use strict";${support}${names}\n${this.functions.join("\n")}`,
      this.constants,
    );
  }
}

function evaluate(body: string, constants: unknown[]): void {
  (new Function("R", "K", body) as (support: object, constants: unknown[]) => void)(
    SUPPORT,
    constants,
  );
}

export function isIntLiteral(atom: Atom): boolean {
  return /^\(?-?\d/.test(atom);
}

export function isTextLiteral(atom: Atom): boolean {
  return atom.startsWith('"');
}
