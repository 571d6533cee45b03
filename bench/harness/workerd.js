import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { freePort } from "@/lib/testing/ports";
import { installNpmPeer, PEERS, startPeer } from "./peers.js";

/** Serves one worker module, and returns its address and process id. */
export async function startWorkerd(source) {
  const modules = installNpmPeer("workerd", ["workerd"]);
  const { default: program } = createRequire(import.meta.url)(`${modules}/workerd`);
  const port = await freePort();
  const config = path.join(PEERS, "workerd", "config.capnp");
  fs.writeFileSync(
    config,
    `using Workerd = import "/workerd/workerd.capnp";
     const config :Workerd.Config = (
       services = [(name = "main", worker = (
         modules = [(name = "main.js", esModule = ${JSON.stringify(source)})],
         compatibilityDate = "2025-01-01"))],
       sockets = [(name = "http", address = "127.0.0.1:${port}", http = (), service = "main")]);`,
  );
  const url = `http://127.0.0.1:${port}`;
  const { pid } = await startPeer(program, ["serve", config], { readyUrl: url });
  return { url, pid };
}
