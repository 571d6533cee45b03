import { execFileSync, spawnSync } from "node:child_process";
import type { TestContext } from "vitest";

const RUN_EACH = `
import contextlib, io, json, sys, traceback, warnings
warnings.simplefilter("ignore")
outputs = []
for source in json.load(sys.stdin):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        try:
            exec(compile(source, "script", "exec"), {"__name__": "__main__"})
        except Exception:
            print(traceback.format_exc())
    outputs.append(output.getvalue())
json.dump(outputs, sys.stdout)
`;

const interpreter = ["python3.11", "python3"].find((name) =>
  spawnSync(name, ["--version"], { encoding: "utf8" }).stdout?.startsWith("Python 3.11."),
);

/** Skips the test where CPython 3.11 is absent, but never in CI. */
export function needCPython(context: TestContext): void {
  if (interpreter) return;
  if (process.env.CI) throw new Error("CI needs CPython 3.11 on PATH, as python3.11 or python3");
  context.skip("CPython 3.11 is not on PATH");
}

/** What each program prints. They all run in one process. */
export function cpythonOutputs(programs: readonly string[]): string[] {
  const answer = execFileSync(interpreter!, ["-I", "-c", RUN_EACH], {
    input: JSON.stringify(programs),
    env: { ...process.env, TZ: "UTC" },
    encoding: "utf8",
    maxBuffer: 2 ** 28,
    timeout: 20_000,
  });
  return JSON.parse(answer);
}
