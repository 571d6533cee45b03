import { DEFAULT_TIMEOUT_SECONDS } from "@/lib/toolfiles/flags";
import { ToolFolders } from "@/lib/toolfiles/folders";
import { accessFlags, folderFlags, libraryFlags } from "@/lib/toolfiles/read-flags";
import { FileRunner } from "@/lib/toolfiles/runner";
import type { Core } from "./core";
import type { McpWiring } from "./wire-mcp";

/** Serves the folders that `portico serve` is given, under its own sign-in, personas and audit. */
export function wireToolFiles({ core, mcp }: { core: Core; mcp: McpWiring }): void {
  const { config, log, lifecycle } = core;
  const paths = folderFlags(config.toolFiles);
  if (!paths.tools && !paths.resources && !paths.prompts) return;
  const libraryFolders = libraryFlags(config.toolFiles);
  const access = accessFlags(config.toolFiles, { ...config.env, DATABASE_URL: undefined }, []);
  const timeoutSeconds = DEFAULT_TIMEOUT_SECONDS;
  const runner = new FileRunner({
    ...access,
    libraryFolders,
    timeoutSeconds,
    transport: "http",
    log,
  });
  lifecycle.onStop(() => runner.close());
  const ownerOf = mcp.registry.nameOwners();
  const folders = new ToolFolders({
    paths,
    libraryFolders,
    runner,
    log,
    isReserved: (name) => ownerOf(name) !== undefined,
    publish: (files) => mcp.registry.offerFiles(files),
  });
  lifecycle.onStop(() => folders.stop());
  core.onServing(() => folders.start());
}
