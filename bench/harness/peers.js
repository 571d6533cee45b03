import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { findProgram } from "@/lib/testing/programs";
import { afterSuite } from "./cleanup.js";

export const PEERS = path.resolve(import.meta.dirname, "../.peers");

/** Installs packages into a folder of their own, once, and returns its node_modules. */
export function installNpmPeer(name, packages) {
  const directory = path.join(PEERS, name);
  if (!fs.existsSync(path.join(directory, "package-lock.json"))) {
    console.log(`Installing ${packages.join(" ")}…`);
    fs.mkdirSync(directory, { recursive: true });
    const flags = ["--no-audit", "--no-fund", "--no-update-notifier", "--ignore-scripts"];
    execFileSync("npm", ["install", "--prefix", directory, ...flags, ...packages]);
  }
  return path.join(directory, "node_modules");
}

/** Installs conda-forge's packages into an environment of their own, once, and returns its Python. */
export function installCondaPeer(name, packages) {
  const prefix = path.join(PEERS, name);
  const python = path.join(prefix, "bin/python");
  if (fs.existsSync(python)) return python;
  if (!findProgram("micromamba")) throw new Error(`This needs micromamba, to install ${name}.`);
  console.log(`Installing ${packages.join(" ")}…`);
  const flags = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"];
  execFileSync("micromamba", ["create", ...flags, "--prefix", prefix, ...packages]);
  return python;
}

/** Starts a program, and waits until `readyUrl` answers with a status that `isReady` accepts. */
export async function startPeer(command, args, { readyUrl, env, isReady = () => true }) {
  const child = spawn(command, args, { env: { ...process.env, DO_NOT_TRACK: "1", ...env } });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (chunk) => (output = (output + chunk).slice(-4000)));
  }
  const exited = once(child, "exit");
  afterSuite(() => (child.kill("SIGKILL"), exited));
  for (let tries = 0; tries < 600 && child.exitCode === null; tries++) {
    const response = await fetch(readyUrl).catch(() => undefined);
    await response?.body?.cancel();
    if (response && isReady(response.status)) return child;
    await delay(100);
  }
  throw new Error(`${command} did not start:\n${output}`);
}
