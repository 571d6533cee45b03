import { randomBytes } from "node:crypto";
import { Task, builtin, compile, hostCall } from "..";
import type { DialectName, Limits, Program, ScriptFailure, Value } from "..";

export interface ScriptOptions {
  readonly dialect?: DialectName;
  readonly limits?: Partial<Limits>;
  readonly predeclared?: Readonly<Record<string, Value>>;
  /** Sources by module name. A name that starts with `py` is Python, and any other Starlark. */
  readonly libraries?: Readonly<Record<string, string>>;
  readonly sliceMs?: number;
}

interface ScriptResult {
  output: string;
  value?: Value;
  error?: ScriptFailure;
  pauses: number;
}

/** A host call that is answered with its own argument. */
const echo = builtin("echo(value)", "Gives the value back by way of the host.", (value: Value) =>
  hostCall([value]),
);

export function compileScript(
  source: string,
  dialect: DialectName,
  predeclared: string[] = [],
  filename = "script",
): Program {
  const compiled = compile(source, { dialect, filename, predeclared: ["echo", ...predeclared] });
  if (compiled.ok) return compiled.program;
  const { line, column, message } = compiled.errors[0]!;
  throw Object.assign(new Error(`${line}:${column}: ${message}`), { line });
}

export function startScript(
  source: string,
  options: ScriptOptions = {},
  print = (_: string) => {},
): Task {
  const names = Object.keys(options.predeclared ?? {});
  const libraries = new Map(
    Object.entries(options.libraries ?? {}).map(([name, text]) => [
      name,
      compileScript(text, name.startsWith("py") ? "python" : "starlark", names, name),
    ]),
  );
  return new Task(compileScript(source, options.dialect ?? "starlark", names), {
    host: { print, now: Date.now, randomBytes },
    limits: { timeMs: 30_000, memoryBytes: 128 * 2 ** 20, ...options.limits },
    predeclared: { echo, ...options.predeclared },
    load: (name) => libraries.get(name),
  });
}

/** Runs a script's top level to its end. Throws if it does not compile. */
export function runScript(source: string, options: ScriptOptions = {}): ScriptResult {
  const result: ScriptResult = { output: "", pauses: 0 };
  const task = startScript(source, options, (text) => (result.output += text));
  for (;;) {
    const step = task.step(options.sliceMs);
    if (step.state === "done") return { ...result, value: step.value };
    if (step.state === "failed") return { ...result, error: step.error };
    if (step.state === "waiting") task.answer(() => (step.request as Value[])[0] as Value);
    else result.pauses++;
  }
}
