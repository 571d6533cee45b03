import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { Builtin, Obj, SHARED, Task, TopLevelCache, Type, after, builtin, call } from ".";
import { hostCall, repr, toData, type DialectName, type Value } from ".";
import { Loader } from "./loader";
import { MODULES } from "./modules";
import { referents } from "./runtime/seal";
import { standardSnapshot } from "./standard-modules";
import { compileScript, runScript, startScript } from "./testing/run-script";

const python = (source: string, options = {}) => {
  const { output, error } = runScript(source, { dialect: "python", ...options });
  return error?.traceback ?? output;
};

/** Steps to the end, or to the first `echo`. */
function advance(task: Task) {
  for (;;) {
    const step = task.step();
    if (step.state === "failed") throw new Error(step.error.traceback);
    if (step.state === "done") return step.value;
    if (step.state === "waiting") return (step.request as never[])[0];
  }
}

describe("every standard module", () => {
  const inPython = MODULES.filter(({ definition }) => definition.only !== "starlark");
  const written = inPython.filter(({ definition }) => definition.source !== undefined);
  const snapshotOf = (module) => standardSnapshot(module, Loader.runAlone);
  const names = inPython.map(({ name }) => name).filter((name) => !name.startsWith("_"));
  const prelude = [
    fs.readFileSync(new URL("testing/meddle.py", import.meta.url), "utf8"),
    ...names.map((name, at) => `import ${name} as m${at}`),
    `modules = [${names.map((_, at) => `m${at}`)}]\n`,
  ].join("\n");
  const start = (last: string) => startScript(prelude + last, { dialect: "python" });

  /** Each object behind the modules, private ones too, with what its fields hold. */
  function heap() {
    const fields = new Map<object, unknown[]>(
      [...inPython, ...written.map(snapshotOf)].map((root) => [root, []]),
    );
    for (const [holder, values] of fields) {
      // A class's lookups are remembered as tasks make them, also in a snapshot's copy of the class.
      const isMemo = (value) =>
        holder instanceof Type
          ? [holder["found"], holder.plainSlots].includes(value)
          : value instanceof Map && ["found", "plainSlots"].includes(holder["key"]);
      // Every memory walk marks the native values.
      const own = holder instanceof Obj && holder.mark !== SHARED ? { ...holder, mark: 0 } : holder;
      for (const value of holder instanceof Builtin ? [] : referents(own)) {
        if (value === undefined || isMemo(value)) continue;
        values.push(value);
        const follow = typeof value === "object" && value && !fields.has(value);
        if (follow && value.constructor.name !== "Program") fields.set(value, []);
      }
    }
    return fields;
  }

  test("is run once for all tasks", () => {
    const reasons = written.map((module) => [module.name, snapshotOf(module)]);
    expect(reasons.filter(([, reason]) => typeof reason === "string")).toEqual([]);
  });

  test("is shared whichever others a task has imported", () => {
    const isShared = builtin("is_shared(module)", "", (module: Obj) => module.mark === SHARED);
    const publicNames = names.filter((name) => written.some((module) => module.name === name));
    for (const order of [publicNames, publicNames.toReversed()]) {
      const source = order.map((name) => `import ${name} as m\nis_shared(m) or print("${name}")`);
      expect(python(source.join("\n"), { predeclared: { is_shared: isShared } })).toBe("");
    }
  });

  test("carries nothing to a task that runs beside or after one that calls and changes all of it", () => {
    const portrait = () => toData(advance(start("portrait(modules)")));
    const fresh = portrait();
    const before = heap();
    const meddler = start("echo(meddle(modules))\nm0.leak");
    expect(advance(meddler)).toBeGreaterThan(500);
    expect(portrait()).toEqual(fresh);
    meddler.answer(() => null);
    expect(advance(meddler)).toBe("leak");
    expect(portrait()).toEqual(fresh);

    const after = heap();
    const changed = [...before].filter(([holder, values]) => {
      const now = after.get(holder);
      return !now || now.length !== values.length || now.some((v, i) => !Object.is(v, values[i]));
    });
    const describe = ([holder, values]) =>
      `${holder.name ?? holder.constructor.name}: ${values.map(String)} became ${after.get(holder)?.map(String)}`;
    expect(changed.map(describe)).toEqual([]);
  }, 120_000);
});

test.each([
  [
    "import random\nprint(random.getstate is not None)\nrandom.seed(7)\nprint(random.randint(1, 100))",
    "True\n42\n",
  ],
  ["import math\nprint(math.pi > 3.1)\nmath.pi = 3\nfrom math import pi\nprint(pi)", "True\n3\n"],
  [
    "import time\nprint(hasattr(time, 'x'))\ntime.sleep = print\ntime.sleep(5)\nsetattr(time, 'x', None)\nprint(time.x)",
    "False\n5\nNone\n",
  ],
  [
    "import time\nprint(time.gmtime().tm_year > 2000)\ntime.time = lambda: 0\nprint(time.gmtime().tm_year)",
    "True\n1970\n",
  ],
  [
    "import urllib.parse\nprint(urllib.parse.quote('a b'))\nurllib.parse.quote = len\nfrom urllib.parse import quote\nprint(quote('a b'))",
    "a%20b\n3\n",
  ],
  [
    "from datetime import date, datetime\nprint(hasattr(datetime(2026, 1, 1), 'era'))\ndate.era = 'CE'\nprint(datetime(2026, 1, 1).era)",
    "False\nCE\n",
  ],
  [
    "from collections import Counter\nclass Mine(Counter): pass\nprint(Counter.__subclasses__(), Mine('aa').total())\nCounter.total = lambda self: 0\nprint(Mine('aa').total())",
    "[<class '__main__.Mine'>] 2\n0\n",
  ],
  [
    "import uuid\nfor _ in 1, 2:\n    for one in uuid.uuid4(), uuid.NAMESPACE_DNS:\n        had = hasattr(one, 'tag')\n        object.__setattr__(one, 'tag', 1)\n    print(had)",
    "False\nTrue\n",
  ],
  [
    "import collections.abc as abc\nabc.Sized = 'patched'\nimport typing\nprint(typing.get_origin(typing.Sized[int]) if hasattr(typing.Sized, '_name') else 'patched')",
    "patched\n",
  ],
])("a change is seen by its own task and by no other: %s", (source, output) => {
  expect([python(source), python(source)]).toEqual([output, output]);
});

test("what a task hangs on a shared object counts against its memory", () => {
  const source = "import csv\ncsv.excel.kept = []\nwhile True: csv.excel.kept.append([0] * 1000)";
  const { error } = runScript(source, { dialect: "python", limits: { memoryBytes: 2 ** 22 } });
  expect(error?.kind).toBe("memory");
});

describe("a script's own top level", () => {
  /** Each call is a task of the same program, which gives `main()`, or its first `echo`. */
  function requests(source: string, dialect: DialectName = "python", memoryBytes = 2 ** 24) {
    let runs = 0;
    let clock = 0;
    const predeclared = {
      ran: builtin("ran()", "", () => ++runs),
      echo: builtin("echo(value)", "", (value: Value) => hostCall([value])),
    };
    const program = compileScript(source, dialect, ["ran"]);
    const library = compileScript("seen = []\ndef note(x): seen.append(x)", "python");
    const options = {
      host: { print: () => {}, now: () => (clock += 1000), randomBytes },
      limits: { timeMs: 30_000, memoryBytes },
      predeclared,
      load: (name) => (name === "library" ? library : undefined),
      topLevel: new TopLevelCache(),
    };
    const start = () => {
      const task = new Task(program, options);
      advance(task);
      task.start(() => after(call(task.global("main")!, []), repr));
      return task;
    };
    return { start, next: () => advance(start()), runs: () => runs };
  }

  const STATEFUL = `
import csv, functools, library, random, time, urllib.parse
from collections import Counter, deque
from dataclasses import dataclass, field
ran()
csv.register_dialect("early")
random.random = lambda: 0.5
count, items, table, tags, queue = 0, [1], {n: n for n in range(20)}, {(1, 2)}, deque([1])
class Tally(Counter):
    made = 0
@dataclass
class Box:
    held: list = field(default_factory=list)
box, tally = Box(), Tally("a")
def counter():
    n = 0
    def bump():
        nonlocal n
        n += 1
        return n
    return bump
bump = counter()
@functools.cache
def cached(x): return object()
def remember(x, seen=[]):
    seen.append(x)
    return len(seen)
def state():
    return (count, items, len(table), tags, queue, Tally.made, vars(box), tally, library.seen,
        cached.cache_info().currsize, vars(remember), csv.list_dialects(), random.random(),
        Counter.__subclasses__(), hasattr(urllib, "x"), hasattr(Box(), "extra"))
def change():
    global count
    count += 1
    items[0] += 1; items.pop(); items.append(7)
    table[len(table)] = table.pop(0, 0); table[-len(table)] = 1
    tags.add((3, count)); queue.append(count); library.note(count); cached(count)
    Tally.made += 1; tally["a"] += 1; box.held.append(1); box.held = [count]; box.extra = 1
    remember.calls = urllib.x = Box.extra = count
    csv.register_dialect(f"late{count}")
    random.random = lambda: count
    class Late(Counter): pass
    return bump(), remember(count)
def main():
    before = repr(state())
    first = change()
    echo(before)
    return first, change(), state()
`;

  test("runs once, and each task starts from fresh state, however they overlap", () => {
    const script = requests(STATEFUL);
    const finish = (task: Task) => (task.answer(() => null), advance(task));
    const tasks = [script.start(), script.start(), script.start()];
    const befores = tasks.map(advance);
    const afters = tasks.map(finish);
    const unshared = requests(`${STATEFUL}\nprint()`);
    const alone = unshared.start();
    expect([...befores, script.next()]).toEqual(Array(4).fill(advance(alone)));
    expect(afters).toEqual(Array(3).fill(finish(alone)));
    expect(afters[0]).toMatch(/^\(\(1, 1\), \(2, 2\), \(2, \[7\]/);
    expect(script.runs()).toBe(1);
  });

  test("in Starlark, a loop's lock ends with its task", () => {
    const source = `ran()\nitems = [1]\ndef main():\n    items.append(2)\n    for _ in items: echo(len(items))`;
    const script = requests(source, "starlark");
    expect([script.next(), script.next(), script.next(), script.runs()]).toEqual([2, 2, 2, 1]);
  });

  test.each([
    ["reads the clock", "import time\nvalue = time.time()", ["1.0", "2.0"]],
    ["keeps an iterator", "it = iter([1, 2])\nvalue = 1", ["1", "1"]],
    ["prints", "print()\nvalue = 1", ["1", "1"]],
    ["holds megabytes", "big = [0] * 500_000\nvalue = 1", ["1", "1"]],
  ])("runs for each task when it %s", (_, source, values) => {
    const script = requests(`ran()\n${source}\ndef main(): return value`);
    expect([script.next(), script.next(), script.runs()]).toEqual([...values, 2]);
  });

  test("counts against the memory of each task", () => {
    const grow =
      "def main():\n    more = [[0] * 1000 for _ in range(150)]\n    for _ in range(999): [0] * 1000";
    expect(requests(grow, "python", 2 ** 21).next()).toBe("None");
    const script = requests(`table = [0] * 150_000\n${grow}`, "python", 2 ** 21);
    expect(script.next).toThrow(/memory limit/);
    expect(script.next).toThrow(/memory limit/);
  });
});
