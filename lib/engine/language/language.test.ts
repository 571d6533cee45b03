// The scripts in fixtures/ are the tests. `---` separates programs, and `### pattern` marks the line
// on which a program must fail, and how. `echo(x)` gives x back by way of a host call.
import { readFileSync, readdirSync } from "node:fs";
import { afterEach, describe, expect, test } from "vitest";
import { after, builtin, equals, finish, machine, repr, valueError, type Value } from ".";
import { runScript, type ScriptOptions } from "./testing/run-script";

const FIXTURES = new URL("fixtures/", import.meta.url);

const eq = builtin(
  "eq(actual, expected)",
  "Fails unless they are equal.",
  (actual: Value, expected: Value) =>
    after(equals(actual, expected), (same) => {
      if (!same) throw valueError(`got ${finish(repr(actual))}, want ${finish(repr(expected))}`);
      return null;
    }),
);

function failureOf(source: string, options: ScriptOptions) {
  try {
    const { error } = runScript(source, options);
    return (
      error && { line: error.frames.at(-1)?.line, message: error.traceback.split("\n").at(-1) }
    );
  } catch (error: any) {
    return { line: error.line, message: error.message };
  }
}

function checkFile(name: string, sliceMs?: number) {
  let linesBefore = 0;
  for (const program of readFileSync(new URL(name, FIXTURES), "utf8").split(/^---\n/m)) {
    const lines = program.split("\n");
    const marked = lines.findIndex((line) => line.includes("### "));
    const expected =
      marked < 0
        ? undefined
        : {
            line: linesBefore + marked + 1,
            message: expect.stringMatching(lines[marked].split("### ")[1]),
          };
    const dialect = name.endsWith(".py") ? "python" : "starlark";
    const source = "\n".repeat(linesBefore) + program;
    expect.soft(failureOf(source, { dialect, predeclared: { eq }, sliceMs })).toEqual(expected);
    linesBefore += lines.length;
  }
}

describe.each(readdirSync(FIXTURES))("%s", (name) => {
  afterEach(() => void Object.defineProperty(machine, "fuel", { value: 0, writable: true }));

  test("runs", () => checkFile(name));

  test("runs the same when paused at every call and loop turn", () => {
    Object.defineProperty(machine, "fuel", { get: () => -1, set: () => {} });
    checkFile(name, 0);
  });
});

test("the manual's examples print what their last line says", () => {
  const manual = readFileSync(new URL("../../../docs/language.md", import.meta.url), "utf8");
  const examples = [...manual.matchAll(/```(starlark|python)\n([^]*?)\n# (.*)\n```/g)];
  expect(examples).toHaveLength(3);
  for (const [, dialect, source, printed] of examples) {
    expect(runScript(source, { dialect } as ScriptOptions).output).toBe(`${printed}\n`);
  }
});
