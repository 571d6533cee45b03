// Both dialects against CPython, with time slices and the memory limit on, as in the executor.
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { alternate, median, printTable, target } from "../harness/compare.js";

const read = (name) => readFileSync(new URL(`../workloads/${name}`, import.meta.url), "utf8");
const SHARED = `${read("language.star")}\nrows = mkrows(10000)\n`;
const SOURCES = {
  starlark: `encode, decode = json.encode, json.decode\n${SHARED}`,
  python: `from json import dumps as encode, loads as decode\n${SHARED}${read("classes.py")}`,
};
const COMMON = {
  intloop: "intloop(1000000)",
  agg: "agg(rows)",
  fib: "fib(25)",
  tinyloop: "tinyloop(20000)",
  json: "roundtrip(rows)",
  keysort: "keysort(rows)",
  strings: "strings(rows)",
};
const CALLS = {
  starlark: { ...COMMON, classes: "records(20000)" },
  python: { ...COMMON, classes: "classes(20000)" },
};
/** Enough that the median is of a warm process, as an executor child is. */
const REPEATS = 15;
const SLICE_MS = 5;

/** The language as the product ships it: bundled, not loaded module by module through tsx. */
async function loadLanguage() {
  const outfile = fileURLToPath(new URL("../.peers/language.js", import.meta.url));
  await build({
    entryPoints: [fileURLToPath(new URL("../../lib/engine/language/index.ts", import.meta.url))],
    outfile,
    bundle: true,
    format: "esm",
    platform: "node",
    packages: "external",
    loader: { ".py": "text" },
  });
  return import(outfile);
}

function withRunners(dialect) {
  const runners = Object.entries(CALLS[dialect]).map(
    ([name, call]) => `def run_${name}(): return ${call}\n`,
  );
  return SOURCES[dialect] + runners.join("");
}

function compiled(language, source, dialect) {
  const result = language.compile(source, { dialect, filename: "workloads" });
  if (!result.ok) throw new Error(JSON.stringify(result.errors));
  return result.program;
}

function runToEnd(task) {
  for (;;) {
    const step = task.step(SLICE_MS);
    if (step.state === "done") return step.value;
    if (step.state === "failed") throw new Error(step.error.traceback);
  }
}

/** Each contender gives milliseconds by workload, and must agree on what each workload returns. */
function contenders(language, dialect) {
  const source = withRunners(dialect);
  const names = Object.keys(CALLS[dialect]);
  const program = compiled(language, source, dialect);
  const answers = new Map();
  const summarize = (name, runs) => {
    for (const [, answer] of runs) {
      if (answer !== (answers.get(name) ?? answer)) throw new Error(`${name}: the results differ`);
      answers.set(name, answer);
    }
    return [name, median(runs.map(([ms]) => ms))];
  };

  function portico() {
    const task = new language.Task(program, {
      host: { print() {}, now: Date.now, randomBytes },
      limits: { timeMs: 60_000, memoryBytes: 128 * 2 ** 20 },
    });
    runToEnd(task);
    const timed = (name) => {
      const started = performance.now();
      task.start(() => language.call(task.global(`run_${name}`), []));
      const answer = runToEnd(task);
      return [performance.now() - started, answer];
    };
    return Object.fromEntries(
      names.map((name) =>
        summarize(
          name,
          Array.from({ length: REPEATS }, () => timed(name)),
        ),
      ),
    );
  }

  function cpython() {
    const input = `import json, time
json.encode, json.decode = json.dumps, json.loads
${source}
def timed(run):
    started = time.perf_counter()
    answer = run()
    return (time.perf_counter() - started) * 1000, answer
print(json.dumps({name: [timed(globals()["run_" + name]) for _ in range(${REPEATS})] for name in ${JSON.stringify(names)}}))`;
    const runs = JSON.parse(execFileSync("python3", ["-"], { input, encoding: "utf8" }));
    return Object.fromEntries(names.map((name) => summarize(name, runs[name])));
  }

  return { portico, cpython };
}

async function compareDialect(language, dialect) {
  const { portico, cpython } = await alternate(contenders(language, dialect));
  const rows = Object.keys(portico).map((name) => [
    name,
    {
      [`${dialect} ms`]: portico[name],
      "CPython ms": cpython[name],
      speed: cpython[name] / portico[name],
    },
  ]);
  printTable(Object.fromEntries(rows));
  const speeds = rows.map(([, { speed }]) => speed);
  const mean = Math.exp(speeds.reduce((sum, speed) => sum + Math.log(speed), 0) / speeds.length);
  target(`${dialect} ÷ CPython, geometric mean of speed`, mean, { atLeast: 1 });
  target(`${dialect} ÷ CPython, slowest workload`, Math.min(...speeds), { atLeast: 0.5 });
}

async function compareCompileTimes(language) {
  const timeAt = (kibibytes) => () => {
    // V8 caches compiled text, so each round's source is different.
    const copy = (i) =>
      `${SOURCES.python.replaceAll("rows", `rows${i}`)}salt = "${randomBytes(4).toString("hex")}"\n`;
    const copies = Math.floor((kibibytes * 1024) / copy(99).length);
    const source = Array.from({ length: copies }, (_, i) => copy(i)).join("");
    const started = performance.now();
    compiled(language, source, "python").instantiate(() => undefined, "__main__");
    const ms = performance.now() - started;
    return { ms, "ms per KiB": ms / (source.length / 1024) };
  };
  const times = await alternate({ "32 KiB": timeAt(32), "256 KiB": timeAt(256) });
  printTable(times);
  const growth = times["256 KiB"]["ms per KiB"] / times["32 KiB"]["ms per KiB"];
  target("compile time per KiB, 256 KiB ÷ 32 KiB", growth, { atMost: 1.5 });
}

export default async function languageSuite() {
  console.log(execFileSync("python3", ["--version"], { encoding: "utf8" }).trim());
  const language = await loadLanguage();
  await compareDialect(language, "starlark");
  await compareDialect(language, "python");
  await compareCompileTimes(language);
}
