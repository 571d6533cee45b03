import { execFile } from "node:child_process";
import path from "node:path";
import { expect, test } from "vitest";
import { packageRoot } from "@/lib/kernel/base/paths";
import { launchHttp, makeFolder } from "./testing/launch";

/** The scenarios of what Portico does not advertise. docs/tool-files.md lists them too. */
const NOT_OFFERED = [
  "elicitation-sep1034-defaults",
  "elicitation-sep1330-enums",
  "resources-subscribe",
  "resources-unsubscribe",
  "tools-call-elicitation",
  "tools-call-sampling",
];

test("the conformance suite passes every scenario of the advertised capabilities", async () => {
  const fixture = path.join(import.meta.dirname, "fixtures/conformance");
  const flags = ["tools", "resources", "prompts"].flatMap((kind) => [`--mcp-${kind}`, kind]);
  const { url } = await launchHttp(flags, { cwd: fixture });
  const args = [
    "--import",
    path.join(import.meta.dirname, "testing/glob-sync-hook.js"),
    path.join(packageRoot, "node_modules/@modelcontextprotocol/conformance/dist/index.js"),
    "server",
    "--suite",
    "all",
    "--url",
    `${url}/mcp`,
  ];
  const report = await new Promise<string>((resolve) =>
    execFile(process.execPath, args, { cwd: makeFolder() }, (_, stdout) => resolve(stdout)),
  );
  const results = [...report.matchAll(/ ([\w-]+): (\d+) passed, (\d+) failed/g)];
  const named = (keep: (passed: number, failed: number) => boolean) =>
    results
      .filter(([, , passed, failed]) => keep(+passed!, +failed!))
      .map(([, name]) => name)
      .sort();
  expect(
    named((_, failed) => failed > 0),
    report,
  ).toEqual(NOT_OFFERED);
  // Resuming a stream is optional, and its scenario only takes notes when a server does not.
  expect(named((passed, failed) => passed + failed === 0)).toEqual(["server-sse-polling"]);
  expect(results).toHaveLength(32);
});
