// Reads the examples out of the README and docs/, so that tests run what a reader would copy.
import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { packageRoot } from "../kernel/base/paths";
import { PORTICO_BIN } from "./portico-process";

export const readPage = (page: string) => fs.readFileSync(path.join(packageRoot, page), "utf8");

/** A page's fenced blocks in one language, in order. */
export function examplesIn(page: string, language: string): string[] {
  const fence = new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, "gms");
  return Array.from(readPage(page).matchAll(fence), ([, example]) => example!);
}

/** The shell example that has `mark` in it. */
export function shellExample(page: string, mark: string | RegExp): string {
  const found = examplesIn(page, "sh").filter((example) => example.match(mark));
  if (found.length !== 1) throw new Error(`${page} has ${found.length} examples with ${mark}.`);
  return found[0]!;
}

interface Shell {
  cwd?: string;
  env?: Record<string, string>;
  /** Stands for the manual's address, with its administrator's key as `PORTICO_API_KEY`. */
  portico?: { url: string; adminKey: string };
}

/** Runs commands until one fails, with `portico` as the built command, and gives their output. */
export async function runShell(commands: string, { cwd, env, portico }: Shell): Promise<string> {
  const script = [
    `portico() { "${process.execPath}" "${PORTICO_BIN}" "$@"; }`,
    portico ? commands.replaceAll("http://127.0.0.1:3000", portico.url) : commands,
  ].join("\n");
  const { PATH, TMPDIR } = process.env;
  const running = promisify(execFile)("bash", ["-e", "-c", script], {
    cwd,
    env: { PATH, TMPDIR, PORTICO_API_KEY: portico?.adminKey, ...env } as any,
  });
  running.child.stdin!.end();
  return (await running).stdout;
}
