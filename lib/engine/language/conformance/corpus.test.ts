/**
 * Each fixtures/<topic>.py holds small programs, and <topic>.out what CPython 3.11 prints for them.
 * After changing a program, run this file with RECORD_CORPUS=1.
 */
import fs from "node:fs";
import path from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { machine } from "..";
import { runScript } from "../testing/run-script";
import { cpythonOutputs, needCPython } from "./testing/cpython";

const FIXTURES = path.join(import.meta.dirname, "fixtures");

function sections(file: string) {
  const parts = fs
    .readFileSync(path.join(FIXTURES, file), "utf8")
    .split(/^### (.*)\n/m)
    .slice(1);
  return new Map(parts.flatMap((name, i) => (i % 2 === 0 ? [[name, parts[i + 1]!] as const] : [])));
}

const topics = fs
  .readdirSync(FIXTURES)
  .filter((file) => file.endsWith(".py"))
  .map((file) => file.slice(0, -3));

for (const topic of process.env.RECORD_CORPUS ? topics : []) {
  const programs = sections(`${topic}.py`);
  const outputs = cpythonOutputs([...programs.values()]);
  const recording = [...programs.keys()].map((name, i) => `### ${name}\n${outputs[i]}`);
  fs.writeFileSync(path.join(FIXTURES, `${topic}.out`), recording.join(""));
}

const corpus = topics.flatMap((topic) => {
  const recorded = sections(`${topic}.out`);
  return [...sections(`${topic}.py`)].map(([name, source]) => ({
    topic,
    name,
    source,
    recorded: recorded.get(name),
  }));
});

test("the corpus has at least 300 programs, each of which prints and none of which crashes", () => {
  expect(corpus.length).toBeGreaterThanOrEqual(300);
  expect(corpus.filter(({ recorded }) => !recorded || recorded.includes("Traceback"))).toEqual([]);
});

test("the recordings are what CPython prints", (context) => {
  needCPython(context);
  expect(cpythonOutputs(corpus.map(({ source }) => source))).toEqual(
    corpus.map(({ recorded }) => recorded),
  );
});

test("classes, generators and patterns run the same when paused at every call and loop turn", () => {
  const paused = ["inheritance", "enums", "functions", "patterns"];
  Object.defineProperty(machine, "fuel", { get: () => -1, set: () => {} });
  onTestFinished(() => void Object.defineProperty(machine, "fuel", { value: 0, writable: true }));
  for (const { name, source, recorded } of corpus.filter(({ topic }) => paused.includes(topic))) {
    const { output, error } = runScript(source, { dialect: "python", sliceMs: 0 });
    expect.soft(output + (error?.traceback ?? ""), name).toBe(recorded);
  }
});

describe.each(topics)("%s", (topic) => {
  test.each(corpus.filter((program) => program.topic === topic))(
    "$name",
    ({ source, recorded }) => {
      const { output, error } = runScript(source, { dialect: "python" });
      expect(output + (error?.traceback ?? "")).toBe(recorded);
    },
  );
});
