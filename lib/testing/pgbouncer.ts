import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { freePort } from "./ports";
import { findProgram } from "./programs";

/**
 * A throw-away PgBouncer on loopback, in transaction mode, for the roles in `urls`. It hands out
 * its sessions in turn, so that anything which counts on keeping one fails at once.
 */
export async function startPgbouncer(urls: string[], poolSize = 4) {
  const home = fs.mkdtempSync(path.join(os.tmpdir(), "portico-pgbouncer-"));
  fs.chmodSync(home, 0o755);
  const servers = urls.map((url) => new URL(url));
  const users = servers.map(({ username, password }) => `"${username}" "${password}"\n`);
  fs.writeFileSync(path.join(home, "users"), users.join(""));
  const port = await freePort();
  const settings = [
    "[databases]",
    `* = host=${servers[0]!.hostname} port=${servers[0]!.port || 5432}`,
    "[pgbouncer]",
    "listen_addr = 127.0.0.1",
    `listen_port = ${port}`,
    "unix_socket_dir =",
    "auth_type = scram-sha-256",
    `auth_file = ${path.join(home, "users")}`,
    "pool_mode = transaction",
    `default_pool_size = ${poolSize}`,
    "server_round_robin = 1",
    "max_client_conn = 400",
    // It refuses to run as root.
    process.getuid?.() === 0 ? "user = nobody" : "",
  ];
  const file = path.join(home, "pgbouncer.ini");
  fs.writeFileSync(file, `${settings.join("\n")}\n`);

  const child = spawn(findProgram("pgbouncer")!, [file], { stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(child, "exit");
  let log = "";
  await new Promise<void>((resolve, reject) => {
    child.stderr.on("data", (chunk) => {
      log = (log + String(chunk)).slice(-4000);
      if (log.includes("process up")) resolve();
    });
    void exited.then(() => reject(new Error(`PgBouncer did not start:\n${log}`)));
  });
  return {
    port,
    /** The same address, by way of PgBouncer. */
    through: (url: string) => Object.assign(new URL(url), { host: `127.0.0.1:${port}` }).href,
    async stop() {
      child.kill("SIGKILL");
      await exited;
      fs.rmSync(home, { recursive: true, force: true });
    },
  };
}
