// Starts children as the server does, under whichever Node runs this, and prints what they did.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { Executor } from "../executor";
import { raiseWalls, type Walls } from "../walls";

const { targets, scriptEntry, source } = JSON.parse(process.argv[2]!);
const dataDir = path.dirname(targets.key);

async function runIn(entry: string, walls: Walls | undefined, content: object, input: object) {
  const executor = new Executor({ entry, log: console, walls });
  const job = { program: { content }, input, lane: "run", timeoutMs: 60_000 } as const;
  const outcome: any = await executor.run(job);
  const { pid } = outcome.value ?? {};
  const seen = pid && {
    isOwnChild: outcome.value.parent === process.pid,
    isReniced: os.getPriority(pid) > os.getPriority() || os.getPriority() === 19,
    seesKey: fs.existsSync(`/proc/${pid}/root${targets.key}`),
  };
  await executor.close();
  return pid ? { managed: outcome.value.managed, ...seen } : (outcome.value ?? outcome.fault);
}

const entry = path.join(targets.checkout, "dist/intruder.js");
const walls = await raiseWalls({ entry, dataDir });
const modules = [{ file: "test.py", language: "python", source, links: [] }];
const scriptWalls = await raiseWalls({ entry: scriptEntry, dataDir });
const report = {
  whyNoNamespaces: walls.whyNoNamespaces,
  walled: await runIn(entry, walls, {}, targets),
  bare: await runIn(entry, undefined, {}, targets),
  script: await runIn(scriptEntry, scriptWalls, { modules }, { task: "evaluate" }),
};
console.log(JSON.stringify(report));
