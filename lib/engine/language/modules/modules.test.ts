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

test("gzip and zipfile date their files by the host's clock", () => {
  const source = `import gzip, io, zipfile
archive = zipfile.ZipFile(io.BytesIO(), "w")
archive.writestr("a", "")
print(archive.getinfo("a").date_time, int.from_bytes(gzip.compress(b"")[4:8], "little"))`;
  expect(outputWith(source, Date.UTC(2026, 2, 1, 9), 0)).toBe("(2026, 3, 1, 9, 0, 0) 1772355600\n");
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

test.each([
  ["Sales report, March\n\nsku;name;price\nA;Tea, green;1,50\nB;Coffee;20,00\nC;Milk;0,99\n", ";"],
  ["Export of 2027-03-05 09:00\r\nsku,price\r\nA,1.5\r\nB,20\r\nTotal: 21.5\r\n", ","],
  ["Stock\t\nsku\tcount\nA\t1\nB\t22\nC\t3", "\t"],
])("csv.Sniffer finds the table under a title row: %j", (sample, delimiter) => {
  const source = `import csv\nprint(csv.Sniffer().sniff(${JSON.stringify(sample)}).delimiter)`;
  expect(runScript(source, { dialect: "python" }).output).toBe(`${delimiter}\n`);
});

test("logging goes to the script's log, with a traceback, and not to redirected output", () => {
  const source = `import contextlib, io, logging
logging.getLogger("early").info("hidden")
logging.getLogger("early").warning("plain")
logging.basicConfig(level=logging.INFO)
with contextlib.redirect_stdout(io.StringIO()):
    logging.info("order %d", 7)
try:
    1 / 0
except ZeroDivisionError:
    logging.getLogger(__name__).exception("failed")
`;
  expect(runScript(source, { dialect: "python" }).output.split("\n")).toEqual([
    "plain",
    "INFO:root:order 7",
    "ERROR:__main__:failed",
    "Traceback (most recent call last):",
    '  File "script", line 8, in <module>',
    "    1 / 0",
    "ZeroDivisionError: division by zero",
    "",
  ]);
});
