import path from "node:path";
import type { Prompt, ResourceTemplate, Tool } from "@/lib/triggers/mcp/core/entries";
import { userMessage } from "./prompts";
import { listFiles } from "./read-files";
import { readResourceFile } from "./resources";
import { toolResult } from "./results";
import type { FileRunner } from "./runner";

const LANGUAGE_NOTES =
  "It is Python 3.11 with the common standard modules, such as json, re, math, datetime and " +
  "collections, and no packages. help('builtins'), help('str') and help('json') describe what " +
  "there is, and help(module) one that you have imported. The answer is what it passes to return_string, return_object or return_error of " +
  "scriptling.mcp.tool, or else its last expression, or else what it prints.";

export function executeScript(runner: FileRunner): Tool {
  return {
    name: "execute_script",
    description: `Execute Scriptling code and return the result. ${LANGUAGE_NOTES}`,
    inputSchema: {
      type: "object",
      properties: { code: { type: "string", description: "The code to execute" } },
      required: ["code"],
    },
    run: async ({ code }, request) => toolResult(await runner.execute(code as string, request)),
  };
}

export function toolSource(folder: string): ResourceTemplate {
  return {
    uriTemplate: "scriptling://script/{name}",
    restricted: true,
    name: "Tool source",
    description: "The source of a file in the tools folder, by its name without .py",
    mimeType: "text/plain",
    read: (uri, { name }) =>
      readResourceFile(folder, path.join(folder, `${name}.py`), uri, "text/plain"),
    complete: async (_, typed) =>
      listFiles(folder)
        .filter((file) => file.endsWith(".py") && file.startsWith(typed))
        .map((file) => path.basename(file, ".py")),
  };
}

export const writeScript: Prompt = {
  name: "write_script",
  description: "Asks for a script that does a task",
  arguments: [
    { name: "task", description: "What the script should do", required: true },
    { name: "context", description: "Anything else that its writer should know", required: false },
  ],
  get: async ({ task, context }) =>
    userMessage(
      [`Write a script for this task: ${task}`, context, LANGUAGE_NOTES]
        .filter(Boolean)
        .join("\n\n"),
    ),
};
