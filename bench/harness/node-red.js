import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { freePort } from "@/lib/testing/ports";
import { afterSuite } from "./cleanup.js";
import { installNpmPeer, startPeer } from "./peers.js";

/**
 * Serves `GET /orders/:id` with a function node whose code is `func`, and returns that address
 * without the id, and the process's id. With `postgresUrl`, `global.get("pool")` is a pool of `pg`.
 */
export async function startNodeRed({ func, postgresUrl }) {
  const modules = installNpmPeer("node-red", ["node-red@4", "pg@8"]);
  const home = fs.mkdtempSync(path.join(os.tmpdir(), "node-red-"));
  afterSuite(() => fs.rmSync(home, { recursive: true, force: true }));
  const port = await freePort();
  const flow = [
    { id: "tab", type: "tab" },
    { id: "in", z: "tab", type: "http in", method: "get", url: "/orders/:id", wires: [["fn"]] },
    { id: "fn", z: "tab", type: "function", func, outputs: 1, wires: [["out"]] },
    { id: "out", z: "tab", type: "http response" },
  ];
  const settings = {
    uiHost: "127.0.0.1",
    uiPort: port,
    httpAdminRoot: false,
    flowFile: "flows.json",
    credentialSecret: false,
    telemetry: { enabled: false, updateNotification: false },
    externalModules: { autoInstall: false },
    logging: { console: { level: "warn" } },
  };
  const pool = `new (require(${JSON.stringify(`${modules}/pg`)}).Pool)({
    connectionString: ${JSON.stringify(postgresUrl)} })`;
  fs.writeFileSync(path.join(home, "flows.json"), JSON.stringify(flow));
  fs.writeFileSync(
    path.join(home, "settings.js"),
    `module.exports = { ...${JSON.stringify(settings)},
       functionGlobalContext: { pool: ${postgresUrl ? pool : "null"} } };`,
  );
  const url = `http://127.0.0.1:${port}/orders`;
  const args = [`${modules}/node-red/red.js`, "--userDir", home, "--no-telemetry"];
  const { pid } = await startPeer(process.execPath, args, {
    readyUrl: `${url}/1`,
    env: { NODE_ENV: "production" },
    isReady: (status) => status === 200,
  });
  return { url, pid };
}
