import { randomBytes } from "node:crypto";
import { readFile } from "node:fs/promises";
import { extname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  Task,
  compile,
  isException,
  type DialectName,
  type Host,
  type Program,
  type ScriptFailure,
} from "@/lib/engine/language";

const DIALECTS_BY_EXTENSION = new Map<string, DialectName>([
  [".star", "starlark"],
  [".py", "python"],
]);

/** A file run by hand may take its time, but a memory bomb should still end with a traceback. */
const LIMITS = { timeMs: Infinity, memoryBytes: 512 * 2 ** 20 };
const SLICE_MS = 50;

function complain(text: string): 1 {
  process.stderr.write(`${text}\n`);
  return 1;
}

/** `portico run`: runs the file's top level, and gives the exit code. */
export async function runFile(path: string): Promise<number> {
  const dialect = DIALECTS_BY_EXTENSION.get(extname(path).toLowerCase());
  if (!dialect) return complain(`${path}: the name must end in .star (Starlark) or .py (Python)`);
  let source: string;
  try {
    source = new TextDecoder("utf-8", { fatal: true }).decode(await readFile(path));
  } catch (error) {
    const notText = error instanceof TypeError;
    return complain(
      `${path}: ${notText ? "not UTF-8 text: save it as UTF-8" : (error as Error).message}`,
    );
  }
  const compiled = compile(source, { dialect, filename: path });
  if (compiled.ok) return runProgram(compiled.program);
  return complain(
    compiled.errors
      .map(({ line, column, message }) => `${path}:${line}:${column}: ${message}`)
      .join("\n"),
  );
}

async function runProgram(program: Program): Promise<number> {
  let printed = "";
  const host: Host = { print: (text) => (printed += text), now: Date.now, randomBytes };
  const task = new Task(program, { host, limits: LIMITS });
  for (;;) {
    const step = task.step(SLICE_MS);
    // Waiting for each slice's output keeps a slow reader from filling memory.
    const failure = await new Promise((resolve) => process.stdout.write(printed, resolve));
    printed = "";
    if (failure) return 1;
    if (step.state === "done") return 0;
    if (step.state === "failed") return exitCode(step.error);
    if (step.state === "sleeping") await sleep(step.ms);
  }
}

function exitCode({ detail, message, traceback }: ScriptFailure): number {
  if (!isException(detail, "SystemExit")) return complain(traceback);
  const [code = null] = detail.args;
  return code === null || typeof code === "number" ? (code ?? 0) : complain(message);
}
