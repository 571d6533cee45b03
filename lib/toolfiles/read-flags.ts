import fs from "node:fs";
import path from "node:path";
import type { Environment } from "@/lib/kernel/base/environment";
import { StartError } from "@/lib/kernel/base/errors";
import { type FolderFlags, type McpFlags, splitList } from "./flags";
import type { FolderPaths } from "./folders";
import { type AccessOptions, ENABLEABLE_LIBS } from "./host/access";

/** The real path of a folder that a flag names. */
export function requireFolder(flag: string, folder: string): string {
  if (fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return fs.realpathSync(folder);
  throw new StartError(`${flag}: there is no folder ${folder}`);
}

export function folderFlags(flags: FolderFlags): FolderPaths {
  return {
    tools: flags.mcpTools && requireFolder("--mcp-tools", flags.mcpTools),
    resources: flags.mcpResources && requireFolder("--mcp-resources", flags.mcpResources),
    prompts: flags.mcpPrompts && requireFolder("--mcp-prompts", flags.mcpPrompts),
  };
}

export function libraryFlags({ libpath = [] }: FolderFlags): string[] {
  return libpath.map((folder) => requireFolder("--libpath", folder));
}

export function accessFlags(
  flags: Pick<McpFlags, "allowedPaths" | "disableLib" | "enableLib">,
  env: Environment,
  argv: readonly string[],
): AccessOptions {
  const { allowedPaths, disableLib = [], enableLib = [] } = flags;
  const unknown = enableLib.find((name) => !ENABLEABLE_LIBS.includes(name));
  if (unknown) {
    throw new StartError(`--enable-lib: ${unknown} is not one of ${ENABLEABLE_LIBS.join(", ")}.`);
  }
  // A lone "-" allows no folder at all.
  const folders = allowedPaths ? splitList(allowedPaths).filter((it) => it !== "-") : undefined;
  return {
    allowedPaths: folders?.map((folder) => path.resolve(folder)),
    disabledLibs: disableLib,
    enabledLibs: enableLib,
    env,
    argv,
  };
}
