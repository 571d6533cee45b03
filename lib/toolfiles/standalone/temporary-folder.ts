import fs from "node:fs";
import os from "node:os";
import path from "node:path";

const FATAL_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;

let parent: string | undefined;

function removeAtExit(folder: string): string {
  const remove = (): void => fs.rmSync(folder, { recursive: true, force: true });
  process.on("exit", remove);
  // A signal that nothing handles ends the process with no `exit` event.
  for (const signal of FATAL_SIGNALS) {
    process.prependListener(signal, function removeIfFatal() {
      if (process.listenerCount(signal) > 1) return;
      remove();
      process.off(signal, removeIfFatal).kill(process.pid, signal);
    });
  }
  return folder;
}

/** The real path of a new, private folder, which lasts as long as the process. */
export function temporaryFolder(name: string): string {
  parent ??= removeAtExit(fs.mkdtempSync(path.join(os.tmpdir(), "portico-")));
  return fs.realpathSync(fs.mkdtempSync(path.join(parent, `${name}-`)));
}
