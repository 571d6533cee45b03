// Installs the dependencies when they are missing, or older than the lock file.
import { execSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

process.chdir(path.resolve(import.meta.dirname, ".."));

const read = (file) => JSON.parse(fs.readFileSync(file, "utf8"));

function isInstalled([location, { version, optional, devOptional }]) {
  const manifest = path.join(location, "package.json");
  if (!fs.existsSync(manifest)) return optional || devOptional;
  return read(manifest).version === version;
}

if (!Object.entries(read("package-lock.json").packages).every(isInstalled)) {
  console.error("Installing dependencies…");
  // The build follows, with its own progress, and no dependency needs its install script.
  execSync("npm ci --include=dev --ignore-scripts", {
    stdio: ["ignore", process.stderr, "inherit"],
  });
}
