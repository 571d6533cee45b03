import path from "node:path";
import { watch } from "chokidar";
import type { Logger } from "@/lib/kernel/telemetry/logger";
import { isInside, isLitter } from "./read-files";

/** An editor saves in several steps, and a checkout changes many files. */
const QUIET_MS = 200;

interface Watched {
  /** Only `.py` and `.toml` files count here: a tool may keep its data beside its code. */
  code: readonly string[];
  content: readonly string[];
}

/** Calls `onChange` once the files have been quiet. Resolves, when it is watching, with a stop. */
export async function watchFolders(
  { code, content }: Watched,
  onChange: () => void,
  log: Logger,
): Promise<() => Promise<void>> {
  const roots = [...code, ...content];
  if (roots.length === 0) return async () => {};
  let timer: NodeJS.Timeout | undefined;
  const watcher = watch(roots, {
    ignoreInitial: true,
    followSymlinks: false,
    ignored: (file) => !roots.includes(file) && isLitter(path.basename(file)),
  });
  watcher.on("error", (err) => log.error({ err }, "Cannot watch for changes"));
  // The first scan reports each link as added, in spite of `ignoreInitial`.
  await new Promise<void>((resolve) => watcher.once("ready", resolve));
  watcher.on("all", (_event, file) => {
    if (!/\.(py|toml)$/.test(file) && !content.some((folder) => isInside(folder, file))) return;
    clearTimeout(timer);
    timer = setTimeout(onChange, QUIET_MS);
  });
  return () => {
    clearTimeout(timer);
    return watcher.close();
  };
}
