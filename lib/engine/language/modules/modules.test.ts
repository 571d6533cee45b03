import fs from "node:fs";
import { expect, test } from "vitest";
import { Task } from "..";
import { compileScript, runScript, startScript } from "../testing/run-script";

function outputWith(source: string, now: number, byte: number) {
  let output = "";
  const host = {
    print: (text: string) => void (output += text),
    now: () => now,
    randomBytes: (count: number) => new Uint8Array(count).fill(byte),
  };
  const task = new Task(compileScript(source, "python"), {
    host,
    limits: { timeMs: 30_000, memoryBytes: 2 ** 26 },
  });
  while (task.step().state === "paused");
  return output;
}

test("the clock is the host's", () => {
  const source =
    "import datetime as d, time\nprint(time.time(), d.datetime.now(d.UTC), d.date.today(), time.strftime('%H'))";
  expect(outputWith(source, Date.UTC(2026, 2, 1, 9, 0, 0, 500), 0)).toBe(
    "1772355600.5 2026-03-01 09:00:00.500000+00:00 2026-03-01 09\n",
  );
});

test.each(["random.random()", "random.SystemRandom().random()", "uuid.uuid4()"])(
  "%s is decided by the host's bytes alone",
  (draw) => {
    const source = `import random, uuid\nprint(${draw})`;
    expect(outputWith(source, 0, 1)).toBe(outputWith(source, 5, 1));
    expect(outputWith(source, 0, 1)).not.toBe(outputWith(source, 0, 2));
  },
);

test("time.sleep leaves the waiting to the host", () => {
  const task = startScript("import time\ntime.sleep(1.5)", { dialect: "python" });
  let step = task.step();
  while (step.state === "paused") step = task.step();
  expect(step).toEqual({ state: "sleeping", ms: 1500 });
});

test("a change to a module's state ends with its task", () => {
  const source =
    "import csv, datetime\nprint(csv.list_dialects(), datetime.date.min)\ncsv.register_dialect('x')\ndatetime.date.min = 0";
  const outputs = [1, 2].map(() => runScript(source, { dialect: "python" }).output);
  expect(outputs).toEqual(Array(2).fill("['excel', 'excel-tab', 'unix'] 0001-01-01\n"));
});

const manual = fs.readFileSync("docs/modules.md", "utf8");
const examples = [...manual.matchAll(/```(python|starlark)\n([^]*?)```/g)].map(
  ([, dialect, source]) => ({ dialect, source }),
);

test.each(examples)(
  "the manual's $dialect example %# prints what its comments say",
  ({ dialect, source }) => {
    const { output, error } = runScript(source, { dialect: dialect as "python" | "starlark" });
    expect(error?.traceback).toBeUndefined();
    expect(output.split("\n").slice(0, -1)).toEqual(
      [...source.matchAll(/ # (.*)/g)].map(([, printed]) => printed),
    );
  },
);
