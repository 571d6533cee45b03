import path from "node:path";
import { StartError } from "@/lib/kernel/base/errors";
import { readFolder } from "@/lib/host/transfer/files/folder";
import { type TestedScript, testFiles } from "@/lib/host/transfer/files/offline";
import { Problems } from "@/lib/host/transfer/files/parse-files";
import { testFailures } from "@/lib/scripts/authoring/tester";
import type { Finding, TestResult } from "@/lib/scripts/schemas";

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

function describeTest(file: string, test: TestResult): string[] {
  if (test.passed) return [`ok      ${file}: ${test.name}`];
  const details = [test.log, test.traceback ?? test.error ?? ""].filter(Boolean);
  return [
    `FAILED  ${file}:${test.line}:${test.column}: ${test.name}`,
    ...details.map((text) => text.trimEnd().replace(/^/gm, "        ")),
  ];
}

/** Its findings, but for those that repeat a test's failure. */
function sourceFindings({ findings, tests }: TestedScript): Finding[] {
  const failures = testFailures(tests?.results ?? []).map(({ message }) => message);
  return findings.filter(({ message }) => !failures.includes(message));
}

/** `portico test`: prints a line for each test and each problem, and gives the exit code. */
export async function testFolder(directory: string): Promise<number> {
  const problems = new Problems();
  const scripts = await testFiles(readFolder(directory), problems);
  let errors = problems.lines.length;
  if (scripts.length + errors === 0) throw new StartError(`${directory} holds no scripts.`);

  const lines = problems.lines.map((line) => `error   ${directory}${path.sep}${line}`);
  for (const script of scripts) {
    // From where the command was run, so that an editor or a CI service can open it.
    const file = path.join(directory, script.entry.sourceFile);
    for (const { severity, line, column, message } of sourceFindings(script)) {
      if (severity === "error") errors += 1;
      lines.push(`${severity.padEnd(7)} ${file}:${line}:${column}: ${message}`);
    }
    for (const test of script.tests?.results ?? []) lines.push(...describeTest(file, test));
  }
  const results = scripts.flatMap(({ tests }) => tests?.results ?? []);
  const failed = results.filter(({ passed }) => !passed).length;
  const outcome = `${counted(results.length - failed, "test")} passed, ${failed} failed`;
  const others = errors > 0 ? `, ${counted(errors, "error")}` : "";
  console.log([...lines, `${counted(scripts.length, "script")}: ${outcome}${others}.`].join("\n"));
  return failed + errors > 0 ? 1 : 0;
}
