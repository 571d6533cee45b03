import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { cleanUp } from "./harness/cleanup.js";

function filesIn(folder) {
  const directory = path.join(import.meta.dirname, folder);
  const names = fs.readdirSync(directory).filter((file) => file.endsWith(".js"));
  return Object.fromEntries(
    names.map((file) => [path.basename(file, ".js"), path.join(directory, file)]),
  );
}

// The drills take many minutes, so they run only when they are named.
const suites = filesIn("suites");
const files = { ...suites, ...filesIn("drills") };
const known = Object.keys(files);
const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(suites);

const unknown = chosen.find((name) => !known.includes(name));
if (unknown) {
  console.error(`There is no suite "${unknown}". The suites are ${known.join(", ")}.`);
  process.exit(2);
}

for (const signal of ["SIGINT", "SIGTERM"]) {
  process.once(signal, () => cleanUp().then(() => process.exit(1)));
}

console.log(`${os.availableParallelism()} × ${os.cpus()[0].model}, Node ${process.version}`);
for (const name of chosen) {
  console.log(`\n# ${name}`);
  try {
    await (await import(files[name])).default();
  } catch (error) {
    console.error(error);
    process.exitCode = 1;
  } finally {
    await cleanUp();
  }
}
