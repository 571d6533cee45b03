import fs from "node:fs";
import path from "node:path";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];

function findOnPath() {
  const directories = (process.env.PATH ?? "").split(path.delimiter);
  return NAMES.flatMap((name) => directories.map((directory) => path.join(directory, name))).find(
    (file) => fs.existsSync(file),
  );
}

/** With no `executablePath`, Playwright uses the Chromium that it installs itself. */
export const CHROMIUM_OPTIONS = {
  executablePath: process.env.PORTICO_CHROMIUM || findOnPath(),
  args: [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-pings",
    // Whatever the browser or a page tries, no outside name resolves.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
  ],
};
