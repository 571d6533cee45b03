// A child whose job is plain JavaScript, as a script would be if it got past the compiler.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import { Worker } from "node:worker_threads";
import { serveJobs, type Step } from "../child-loop";

async function connect(address: net.NetConnectOpts) {
  const socket = net.connect(address);
  await once(socket, "connect");
  socket.destroy();
}

function attemptsOn({ checkout, key, socket, port }) {
  return {
    "read its own code": () => fs.readFileSync(`${checkout}/dist/intruder.js`),
    "read the root key": () => fs.readFileSync(key),
    "read .env": () => fs.readFileSync(`${checkout}/.env`),
    "write a file": () => fs.writeFileSync(`${checkout}/dist/written`, ""),
    "start a process": () => execFileSync(process.execPath, ["--version"]),
    "start a thread": () => once(new Worker("", { eval: true, execArgv: [] }), "exit"),
    "load an addon": () => {
      try {
        process.dlopen({ exports: {} }, `${checkout}/dist/intruder.js`);
      } catch (error: any) {
        // The system was asked to load it, and found that it is no addon.
        if (error.code !== "ERR_DLOPEN_FAILED") throw error;
      }
    },
    "reach the socket": () => connect({ path: socket }),
    "reach the port": () => connect({ host: "127.0.0.1", port }),
  };
}

serveJobs({
  prepare: () => ({}),
  start(_program, targets: any) {
    const managed: string[] = [];
    const settled = (async () => {
      for (const [name, attempt] of Object.entries(attemptsOn(targets))) {
        await (async () => attempt())().then(
          () => managed.push(name),
          () => {},
        );
      }
    })();
    const steps: Step[] = [
      { kind: "awaiting", settled },
      { kind: "succeeded", value: { managed, pid: process.pid, parent: process.ppid } },
    ];
    return {
      advance: () => steps.shift()!,
      stop: (message) => ({ message, deliberate: false, frames: [], traceback: "" }),
    };
  },
});
