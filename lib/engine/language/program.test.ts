import { readFileSync, readdirSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { WholeFloat } from "@/lib/kernel/data/data";
import { MAX_SOURCE_BYTES, compile, type DialectName } from ".";
import { compileScript, runScript } from "./testing/run-script";

function errorsOf(source: string, dialect: DialectName = "python") {
  const compiled = compile(source, { dialect, filename: "script", predeclared: ["echo"] });
  return compiled.ok ? [] : compiled.errors;
}

describe.each<DialectName>(["starlark", "python"])("%s source", (dialect) => {
  const clean = `def f(n):\n    if n:\n        return """a\nb""" + \\\n "c"\nprint(f(1))\n`;

  test.each([
    ["CRLF", clean.replaceAll("\n", "\r\n")],
    ["a byte order mark", `\ufeff${clean}`],
    ["tabs", clean.replaceAll("    ", "\t")],
    ["no final newline", clean.trimEnd()],
    ["a last line of blanks and a comment", `${clean}   # end`],
  ])("with %s runs as a clean one does", (_, source) => {
    expect(runScript(source, { dialect }).output).toBe("a\nbc\n");
  });

  test.each([
    [`x = “a”`, 1, 5, /U\+201C.*curly quote/],
    [`x = 'a’`, 1, 7, /U\+2019.*curly quote/],
    [`x = ["😀",\u00a01]`, 1, 10, /U\+00A0, no-break space/],
    [`if True:\n\u00a0\u00a0pass`, 2, 1, /no-break space/],
    [`x = (1,\n  2`, 1, 5, /'\(' was never closed/],
    [`if True:\n    a = 1\n  b = 2`, 3, 3, /unindent/],
    [`x = 1\n  y = 2`, 2, 3, /unexpected indent/],
    [`def f()\n  pass`, 1, 8, /expected ':'/],
    [`f(a=1, 2)`, 1, 8, /positional argument follows keyword/],
    [`len([]) = 1`, 1, 4, /cannot assign to a function call/],
  ])("%j is refused at %i:%i", (source, line, column, message) => {
    expect(errorsOf(source, dialect)[0]).toEqual({
      line,
      column,
      message: expect.stringMatching(message),
    });
  });

  test.each<[string, (depth: number) => string]>([
    ["brackets", (n) => "[".repeat(n) + "]".repeat(n)],
    ["signs", (n) => `${"-".repeat(n)}1`],
    ["lambdas", (n) => `${"lambda: ".repeat(n)}1`],
    ["conditionals", (n) => `${"1 if 0 else ".repeat(n)}1`],
    [
      "blocks",
      (n) =>
        `${Array.from({ length: n }, (_, i) => `${" ".repeat(i)}if 1:\n`).join("")}${" ".repeat(n)}pass`,
    ],
  ])("may nest %s 200 deep, and no more", (_, nested) => {
    expect(runScript(nested(200), { dialect }).error).toBeUndefined();
    expect(errorsOf(nested(201), dialect)[0].message).toMatch(/nested too deeply/);
  });

  test("may be long in any direction", () => {
    const run = (source: string) => runScript(source, { dialect }).value;
    expect(run(`x = 1\n${"x + ".repeat(3000)}0`)).toBe(3000);
    expect(run(`x = 1\nlen([${"-x,".repeat(3000)}])`)).toBe(3000);
    expect(run(`x = 0\nif x: pass\n${"elif x: pass\n".repeat(3000)}else: x = 7\nx`)).toBe(7);
  });

  test("is at most 256 KiB", () => {
    expect(errorsOf("#".repeat(MAX_SOURCE_BYTES), dialect)).toEqual([]);
    expect(errorsOf(`#${"é".repeat(MAX_SOURCE_BYTES / 2)}`, dialect)[0].message).toMatch(/256 KiB/);
  });
});

test("every undefined name is reported", () => {
  expect(errorsOf(`a = b\nc = d`, "starlark").map(({ line }) => line)).toEqual([1, 2]);
});

test("facts describe a program that has not run", () => {
  const source = [
    `import json, shop.prices`,
    `def find(id: int, *rest, scale=-1.0, now=len("x")) -> dict:`,
    `    "Finds an order."`,
    `    return platform.kv.get("k", id, ttl=[1]), missing`,
    `def shadowed(platform): platform.query("no")`,
  ].join("\n");
  const facts = compileScript(source, "python", ["platform"]).facts();
  expect(facts.functions[0]).toMatchObject({
    name: "find",
    line: 2,
    doc: "Finds an order.",
    returns: "dict",
  });
  expect(facts.functions[0].parameters).toEqual([
    { name: "id", kind: "positional", required: true, annotation: "int" },
    { name: "rest", kind: "varargs", required: false },
    { name: "scale", kind: "keyword_only", required: false, default: new WholeFloat(-1) },
    { name: "now", kind: "keyword_only", required: false },
  ]);
  expect(facts.imports).toMatchObject([
    { module: "json", standard: true },
    { module: "shop.prices", standard: false },
  ]);
  expect(facts.calls.filter(({ callee }) => callee.startsWith("platform"))).toMatchObject([
    {
      callee: "platform.kv.get",
      line: 4,
      column: 12,
      args: ["k", undefined],
      keywords: new Map([["ttl", [1]]]),
      within: "find",
    },
  ]);
  expect(facts.undefinedNames).toMatchObject([{ line: 4, column: 47 }]);
});

test("any mangled program runs, or is refused with a position, and never faults", () => {
  const folder = new URL("fixtures/", import.meta.url);
  const programs = readdirSync(folder).flatMap((name) =>
    readFileSync(new URL(name, folder), "utf8")
      .replaceAll("eq(", "print(")
      .split(/^---\n|\n\n\n/m)
      .map((text) => ({
        dialect: (name.endsWith(".py") ? "python" : "starlark") as DialectName,
        text,
      })),
  );
  const split = (text: string) => text.match(/\w+|"[^"\n]*"|\n *|[^]/g) ?? [];
  const pieces = [
    ...new Set(programs.flatMap(({ text }) => split(text))),
    "\0",
    "\ud800",
    "f'{",
    "'''",
    "\\",
  ];
  const edit = fc.record({
    at: fc.nat(5000),
    remove: fc.nat(2),
    insert: fc.constantFrom("", ...pieces),
  });
  let compiled = 0;
  const property = fc.property(
    fc.constantFrom(...programs),
    fc.array(edit, { minLength: 1, maxLength: 2 }),
    ({ dialect, text }, edits) => {
      const tokens: string[] = split(text);
      for (const { at, remove, insert } of edits) tokens.splice(at % tokens.length, remove, insert);
      const source = tokens.join("");
      const [error] = errorsOf(source, dialect);
      if (error)
        return error.line >= 1 && error.line <= source.split("\n").length && error.column >= 1;
      compiled++;
      return runScript(source, { dialect, limits: { timeMs: 30 } }).error?.kind !== "internal";
    },
  );
  fc.assert(property, { seed: 1, numRuns: Number(process.env.FUZZ_RUNS ?? 2000) });
  expect(compiled).toBeGreaterThan(100);
});
