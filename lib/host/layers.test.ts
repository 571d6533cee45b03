import { ESLint } from "eslint";
import { expect, test } from "vitest";

// The project's own configuration, less the rules that need types: these files do not exist.
const eslint = new ESLint({
  overrideConfig: { languageOptions: { parserOptions: { projectService: false } } },
  ruleFilter: ({ ruleId }) => /layers|no-restricted-imports/.test(ruleId),
});

async function faultsIn(filePath: string, code: string) {
  const [result] = await eslint.lintText(code, { filePath });
  return result!.messages.map(({ message }) => message);
}

test.each([
  ["lib/kernel/db/a.ts", 'import "@/lib/scripts/types";', "lower layers"],
  ["lib/kernel/db/embedded/a.ts", 'import "../../../scripts/types";', "lower layers"],
  ["lib/triggers/a.ts", 'export * from "./mcp/trigger";', "lower layers"],
  ["lib/platform/a.ts", 'await import("@/lib/host/server/config");', "lower layers"],
  ["lib/platform/a.ts", 'type A = import("@/lib/scripts/types").Scripts;', "lower layers"],
  ["lib/scripts/a.ts", 'import "@/lib/testing/portico";', "lower layers"],
  ["lib/host/cli/a.ts", 'import "@/components/ui/button";', "lower layers"],
  ["lib/scripts/running/a.ts", 'import "../../kernel/core";', "as @/lib/"],
  ["lib/queues/a.ts", "export {};", "in no layer"],
  ["lib/engine/language/a.ts", 'import "node:fs";', "no files"],
  ["lib/engine/language/a.ts", 'import "@/lib/kernel/db/database";', "only lib/kernel/data"],
])("the linter refuses %s with %s", async (file, code, message) => {
  expect(await faultsIn(file, code)).toEqual([expect.stringContaining(message)]);
});

test.each([
  ["lib/scripts/running/a.ts", 'import "../types"; import "@/lib/kernel/core"; import "zod";'],
  ["lib/triggers/endpoints/a.ts", 'import "./botcheck/solver";'],
  ["lib/kernel/db/a.test.ts", 'import "@/lib/testing/portico";'],
])("the linter allows %s with %s", async (file, code) => {
  expect(await faultsIn(file, code)).toEqual([]);
});
