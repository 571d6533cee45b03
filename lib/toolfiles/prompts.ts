import path from "node:path";
import type { GetPromptResult } from "@modelcontextprotocol/server";
import { z } from "zod";
import type { Prompt, Source } from "@/lib/triggers/mcp/core/entries";
import type { Loadable } from "./loading";
import { readToml } from "./metadata";
import { listFiles, readTextWithin } from "./read-files";
import { promptResult } from "./results";
import type { FileRunner } from "./runner";

export const promptFields = z.object({
  description: z.string().optional(),
  arguments: z
    .array(
      z.object({
        name: z.string(),
        description: z.string().optional(),
        required: z.boolean().default(false),
      }),
    )
    .default([]),
});

export function userMessage(text: string): GetPromptResult {
  return { messages: [{ role: "user", content: { type: "text", text } }] };
}

async function loadStatic(folder: string, file: string): Promise<Source> {
  const text = readTextWithin(folder, file).replaceAll("\r\n", "\n");
  const description = text.trim().split("\n", 1)[0]?.trim();
  return {
    prompts: [{ name: path.parse(file).name, description, get: async () => userMessage(text) }],
  };
}

async function loadDynamic(folder: string, name: string, runner: FileRunner): Promise<Source> {
  const stem = path.join(folder, name);
  const fields = readToml(folder, `${stem}.toml`, promptFields);
  const code = runner.prepare(`${stem}.py`, readTextWithin(folder, `${stem}.py`));
  await runner.inspect(code, { task: "check" });
  const get: Prompt["get"] = async (params, request) =>
    promptResult(await runner.call(code, { task: "script", params }, request));
  return { prompts: [{ ...fields, name, get }] };
}

/** A `.md` or `.txt` file is a prompt by itself, unless a `.toml` and `.py` pair has its name. */
export function findPrompts(folder: string, runner: FileRunner): Loadable[] {
  const names = listFiles(folder).filter((name) => !name.startsWith("_"));
  return names.flatMap((name): Loadable[] => {
    const file = path.join(folder, name);
    const { name: stem, ext } = path.parse(name);
    if (ext === ".toml") return [{ file, load: () => loadDynamic(folder, stem, runner) }];
    if (![".md", ".txt"].includes(ext) || names.includes(`${stem}.toml`)) return [];
    return [{ file, load: () => loadStatic(folder, file) }];
  });
}
