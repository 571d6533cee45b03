import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import mysql from "mysql2/promise";
import { freePort } from "./ports";
import { findProgram } from "./programs";

/** A throw-away MariaDB on loopback, with TLS, and a user `shop` who owns the database `shop`. */
export async function startMariadb(password: string, tls: { key: string; cert: string }) {
  const home = fs.mkdtempSync(path.join(os.tmpdir(), "portico-maria-"));
  const file = (name: string) => path.join(home, name);
  fs.writeFileSync(file("key.pem"), tls.key);
  fs.writeFileSync(file("cert.pem"), tls.cert);
  const setup = `CREATE DATABASE shop; CREATE USER shop IDENTIFIED BY '${password}';
    CREATE USER shop@localhost IDENTIFIED BY '${password}'; GRANT ALL ON shop.* TO shop, shop@localhost;`;
  fs.writeFileSync(file("setup.sql"), setup.replace(/;\s*/g, ";\n"));
  const common = [
    "--no-defaults",
    `--datadir=${file("data")}`,
    `--user=${os.userInfo().username}`,
    "--innodb-log-file-size=4M",
    "--innodb-buffer-pool-size=16M",
  ];
  const run = (name: string, args: string[]) =>
    spawn(findProgram(name)!, [...common, ...args], { stdio: "ignore" });
  await once(run("mariadb-install-db", ["--skip-test-db", "--skip-name-resolve"]), "exit");

  const port = await freePort();
  const server = run("mariadbd", [
    `--port=${port}`,
    "--bind-address=127.0.0.1",
    `--socket=${file("socket")}`,
    `--init-file=${file("setup.sql")}`,
    `--ssl-key=${file("key.pem")}`,
    `--ssl-cert=${file("cert.pem")}`,
    "--default-time-zone=+05:30",
  ]);
  const exited = once(server, "exit");
  const stop = async () => {
    server.kill("SIGKILL");
    await exited;
    fs.rmSync(home, { recursive: true, force: true });
  };
  for (let attempt = 1; ; attempt++) {
    try {
      await (
        await mysql.createConnection({ host: "127.0.0.1", port, user: "shop", password })
      ).end();
      return { port, stop };
    } catch (error) {
      if (attempt < 300 && server.exitCode === null) await sleep(100);
      else throw await stop().then(() => error);
    }
  }
}
