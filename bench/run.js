import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { cleanUp } from "./harness/cleanup.js";

const directory = path.join(import.meta.dirname, "suites");
const known = fs
  .readdirSync(directory)
  .filter((file) => file.endsWith(".js"))
  .map((file) => path.basename(file, ".js"));
const chosen = process.argv.length > 2 ? process.argv.slice(2) : known;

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
    await (await import(path.join(directory, `${name}.js`))).default();
  } catch (error) {
    console.error(error);
    process.exitCode = 1;
  } finally {
    await cleanUp();
  }
}
