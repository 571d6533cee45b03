import { describe, expect, test } from "vitest";
import { runScript, startScript } from "./testing/run-script";

const MIB = 2 ** 20;
const python = (source: string, limits = {}) =>
  runScript(source, { dialect: "python", limits: { memoryBytes: 4 * MIB, ...limits } });
const indent = (source: string) => source.replace(/^/gm, "    ");

/** Tries to survive the limit, and prints if any of that runs. */
const stubborn = (source: string) =>
  `try:\n${indent(source)}\nexcept BaseException:\n    print("caught")\nfinally:\n    print("cleaned")`;

describe("the memory limit", () => {
  test.each([
    ["a repeated string", `"x" * 10000000000`],
    ["a repeated list", `[0] * 10000000000`],
    ["a huge shift", `1 << 100000000000`],
    ["a squared int", `x = 3\nwhile True: x *= x`],
    ["a huge power", `10 ** 10000000000`],
    ["a listed range", `list(range(10 ** 12))`],
    ["a doubling list", `x = [1]\nwhile True: x += x`],
    ["a doubling string", `x = "a"\nwhile True: x += x`],
    ["a doubling f-string", `x = "a"\nwhile True: x = f"{x}{x}"`],
    ["a growing dict", `x = {}\nwhile True: x[len(x)] = 1.5`],
    ["straight-line code", `a = "a" * 3000000\nb = "b" * 3000000\nc = "c" * 3000000`],
    ["equal strings", `x = []\nfor i in range(80): x.append("x" * 100000)`],
    ["nearly equal strings", `x = ["xx%02d" % i + "x" * 100000 for i in range(80)]`],
    ["slices of one length", `M = "x" * 100000\nx = [(M + str(i))[:99999] for i in range(80)]`],
    [
      "locals of waiting calls",
      `def f(n):\n    mine = [n] * 10000\n    return n and f(n - 1)\nf(100)`,
    ],
    ["half-built expressions", `def f(n):\n    return n and [[n] * 10000, f(n - 1)][1]\nf(100)`],
    [
      "a chain of closures",
      `def link(rest):\n    return lambda: rest\nx = None\nwhile True: x = link(x)`,
    ],
    [
      "a chain of objects",
      `class A:\n    def __init__(self, rest): self.rest = rest\nx = None\nwhile True: x = A(x)`,
    ],
    [
      "paused generators",
      `def g():\n    mine = [0] * 10000\n    yield\nx = [g() for _ in range(100)]\nfor one in x: next(one)`,
    ],
    ["what a builtin is collecting", `list([n] * 1000 for n in range(10 ** 9))`],
    [
      "the repr of a value with many paths",
      `x = ["a" * 1000]\nfor i in range(60): x = [x, x]\nrepr(x)`,
    ],
  ])("stops %s, and no handler sees it", (_, source) => {
    expect(python(stubborn(source))).toMatchObject({ output: "", error: { kind: "memory" } });
  });

  test.each([
    ["strings", `for i in range(200): x = "x" * 500000`],
    ["lists", `for i in range(100): x = [i] * 100000`],
    ["straight-line code", `x = "a" * 1500000\n`.repeat(20)],
    [
      "beside many references to one string",
      `x = ["a" * 100000] * 1000\nfor i in range(100): y = "b" * 500000`,
    ],
    [
      "a value that has been dropped",
      `len(["a" * 3000000, 1])\nx = "b" * 3000000\nfor i in range(9): "c" * 500000`,
    ],
  ])("lets a script churn through far more than it holds: %s", (_, source) => {
    expect(python(source).error).toBeUndefined();
  });

  test.each([
    ["differ only at the end", `[M + "a", M + "b"]`],
    ["are equal", `[M + "a", M + "a"]`],
  ])("is measured without reading through long strings that %s", (_, pair) => {
    // Comparing the strings at each reference would use up the time limit many times over.
    const source = `M = "x" * 2**22\nx = ${pair} * 400000\nfor i in range(20): y = "y" * 2**23`;
    expect(python(source, { memoryBytes: 64 * MIB }).error).toBeUndefined();
  });

  test("is each task's own", () => {
    const options = { limits: { memoryBytes: 4 * MIB } };
    const holding = (count: number) =>
      `def f():\n  x = []\n  for i in range(${count}):\n    x.append([i] * 1000)\n    echo(0)\nf()`;
    const tasks = [startScript(holding(300), options), startScript(holding(1000), options)];
    const ends = tasks.map(() => "waiting");
    while (ends.includes("waiting")) {
      tasks.forEach((task, i) => ends[i] === "waiting" && (ends[i] = task.step().state));
    }
    expect(ends).toEqual(["done", "failed"]);
  });
});

describe("the time limit", () => {
  test.each([
    ["a loop", `while True: pass`],
    [
      "recursion that catches its overflow",
      `def f():\n    try: f()\n    except RecursionError: f()\nf()`,
    ],
    ["a builtin over a long range", `sum(range(10 ** 15))`],
    [
      "a dunder method under a builtin",
      `class A:\n    def __lt__(self, other):\n        while True: pass\nsorted([A(), A()])`,
    ],
    [
      "a comparison with many paths",
      `x, y = [1], [1]\nfor i in range(80): x, y = [x, x], [y, y]\nx == y`,
    ],
    ["a search that nearly matches everywhere", `"a" * 50000 + "b" + "a" * 50000 in "a" * 3000000`],
    ["a hash with many paths", `x = (1,)\nfor i in range(80): x = (x, x)\n{x}`],
    ["a __hash__", `class A:\n    def __hash__(self):\n        while True: pass\n{A()}`],
  ])("stops %s, and no handler sees it", (_, source) => {
    expect(python(stubborn(source), { timeMs: 50 })).toMatchObject({
      output: "",
      error: { kind: "timeout" },
    });
  });

  test.each([`while True: pass`, `sum(range(10 ** 15))`, `any(False for _ in range(10 ** 15))`])(
    "%s gives up the thread when its slice is used",
    (source) =>
      expect(startScript(source, { dialect: "python" }).step(1)).toEqual({ state: "paused" }),
  );

  test("says where the script was", () => {
    const { error } = runScript(`def spin():\n    while True:\n        pass\nspin()`, {
      limits: { timeMs: 50 },
    });
    expect(error?.frames.map(({ name, line }) => [name, line])).toEqual([
      ["<toplevel>", 4],
      ["spin", 2],
    ]);
  });
});

describe("depth", () => {
  test.each([
    ["a sort key", `def f(n):\n    return n and sorted([n], key=lambda n: f(n - 1))[0]\nf(490)`],
    [
      "a property",
      `class A:\n    n = 990\n    @property\n    def p(self):\n        self.n -= 1\n        return self.n and self.p\nA().p`,
    ],
    [
      "a generator expression",
      `def f(n):\n    return sum(f(n - 1) for _ in [0]) if n else 0\nf(490)`,
    ],
  ])("recursion through %s may use the whole call depth", (_, source) => {
    expect(python(source).error).toBeUndefined();
  });

  test.each([`repr(x)`, `x == y`, `x < y`, `hash(x)`])(
    "%s of a very deep value is a RecursionError",
    (use) => {
      const source = `x = y = ()\nfor i in range(10000): x, y = (x,), (y,)\n${use}`;
      expect(python(source).error?.type).toBe("RecursionError");
    },
  );
});

describe("time slices", () => {
  const NEARLY = `text, needle = "a" * 20000, "a" * 2000 + "b"`;
  test.each([
    ["a modular power", `n = 2 ** 2203 - 1`, `pow(3, n - 1, n)`, 1],
    ["a large power", `n = 300000`, `pow(7, n) % 1000`, 1],
    ["a search that nearly matches everywhere", NEARLY, `text.find(needle)`, -1],
    ["the same backwards", NEARLY, `text.rfind(needle)`, -1],
    ["the same with `in`", NEARLY, `needle in text`, false],
    ["a count", `text = "ab" * 100000`, `text.count("ba")`, 99999],
    ["searches of a list", `x = ["a"] * 20000`, `["b" in x for i in range(50)][0]`, false],
    ["a sort", `x = [i * 7919 % 70001 for i in range(70001)]`, `sorted(x)[5]`, 5],
  ])("%s pauses", (_, setUp, expression, value) => {
    // With no time in a slice, the task pauses wherever it can.
    const run = (source: string) => runScript(source, { dialect: "python", sliceMs: 0 });
    const result = run(`${setUp}\n${expression}`);
    expect(result.value).toBe(value);
    expect(result.pauses - run(setUp).pauses).toBeGreaterThan(10);
  });

  test("a search finds what lies across the edge of its window", () => {
    const source = `
wrong = []
for needle in ["xy", "x" * 70 + "y"]:
    for at in list(range(32690, 32775)) + [0, 65537]:
        before, behind = "x" * 3 + "-" * at, "-" * at + "x" * 3
        text = before + needle + behind
        found = [text.find(needle), text.rfind(needle), len(text.rpartition(needle)[0])]
        if found != [at + 3] * 3 or text.count(needle) != 1: wrong.append(at)
len(wrong)`;
    expect(runScript(source, { dialect: "python", sliceMs: 0 }).value).toBe(0);
  });
});
