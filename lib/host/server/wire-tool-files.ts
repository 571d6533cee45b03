import { DEFAULT_TIMEOUT_SECONDS } from "@/lib/toolfiles/flags";
import { ToolFolders } from "@/lib/toolfiles/folders";
import { accessFlags, folderFlags, libraryFlags } from "@/lib/toolfiles/read-flags";
import { FileRunner } from "@/lib/toolfiles/runner";
import type { Core } from "@/lib/kernel/core";
import type { Registry } from "@/lib/triggers/mcp/registry";
import type { Config } from "./config";

interface Below {
  core: Core;
  config: Config;
  registry: Registry;
}

/** Serves the folders that `portico serve` is given, under its own sign-in, personas and audit. */
export function wireToolFiles({ core, config, registry }: Below): void {
  const { log, lifecycle } = core;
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
  const ownerOf = registry.nameOwners();
  const folders = new ToolFolders({
    paths,
    libraryFolders,
    runner,
    log,
    isReserved: (name) => ownerOf(name) !== undefined,
    publish: (files) => registry.offerFiles(files),
  });
  lifecycle.onStop(() => folders.stop());
  core.onServing(() => folders.start());
}
