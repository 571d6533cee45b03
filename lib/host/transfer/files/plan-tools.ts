import { isDeepStrictEqual } from "node:util";
import { functionOf, nameOf } from "@/lib/triggers/mcp/declared/declaration";
import type { Publication } from "@/lib/scripts/hooks";
import { pathOf } from "@/lib/scripts/store";
import type { Folder } from "./parse-files";

export interface ToolPlan {
  /** The declarations that stay in force while scripts are saved. */
  meanwhile: unknown[];
  afterwards: unknown[];
  changes: string[];
}

/** The path of the script that a declaration calls. */
function scriptOf(declaration: unknown): string | undefined {
  const reference = functionOf(declaration);
  return reference && pathOf({ project: reference.project, name: reference.script });
}

export function toolUses(path: string, declarations: readonly unknown[]): Publication[] {
  return declarations
    .filter((declaration) => scriptOf(declaration) === path)
    .map((declaration) => ({
      kind: "tool",
      name: nameOf(declaration),
      function: functionOf(declaration)?.function ?? "",
    }));
}

export function includes(declarations: readonly unknown[], wanted: unknown): boolean {
  return declarations.some((declaration) => isDeepStrictEqual(declaration, wanted));
}

/** The folder decides the tools that it names and those of its own scripts. The rest stay. */
export function planTools(current: unknown[], { tools, scripts }: Folder): ToolPlan {
  if (!tools) return { meanwhile: current, afterwards: current, changes: [] };
  const names = new Set(tools.map(nameOf));
  const paths = new Set<string | undefined>(scripts.map(pathOf));
  const others = current.filter((each) => !names.has(nameOf(each)) && !paths.has(scriptOf(each)));
  const removed = current.filter((each) => !names.has(nameOf(each)) && !others.includes(each));
  const changes = [
    ...removed.map((each) => `tool ${nameOf(each)}: remove`),
    ...tools
      .filter((each) => !includes(current, each))
      .map((each) => `tool ${nameOf(each)}: declare`),
  ];
  const afterwards = changes.length > 0 ? [...tools, ...others] : current;
  const called = afterwards.map(functionOf);
  return {
    meanwhile: current.filter((each) => includes(called, functionOf(each))),
    afterwards,
    changes,
  };
}
