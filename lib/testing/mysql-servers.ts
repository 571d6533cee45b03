import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import mysql from "mysql2/promise";
import { freePort } from "./ports";
import { canTestWith, findProgram, skipBecause } from "./programs";

export type Flavour = "MySQL" | "MariaDB";

/** It is not looked for on the PATH, where Debian's `mysqld` is MariaDB. */
const MYSQLD = process.env.PORTICO_TEST_MYSQLD;

export function canTestOn(flavour: Flavour): boolean {
  if (flavour === "MariaDB") return canTestWith("mariadbd");
  return Boolean(MYSQLD) || skipBecause("PORTICO_TEST_MYSQLD does not name MySQL 8's mysqld");
}

function commandsOf(flavour: Flavour) {
  if (flavour === "MariaDB") {
    const small = "--innodb-log-file-size=4M";
    return {
      install: [findProgram("mariadb-install-db")!, small, "--skip-test-db", "--skip-name-resolve"],
      serve: [findProgram("mariadbd")!, small],
    };
  }
  const options = [
    "--innodb-redo-log-capacity=8M",
    "--innodb-doublewrite=OFF",
    "--innodb-flush-method=nosync",
    "--innodb-flush-log-at-trx-commit=0",
    "--skip-log-bin",
    "--performance-schema=OFF",
    "--auto-generate-certs=OFF",
    "--sha256-password-auto-generate-rsa-keys=OFF",
    // The default of MySQL's own builds. That of conda-forge has utf8mb3.
    "--character-set-server=utf8mb4",
    "--collation-server=utf8mb4_0900_ai_ci",
  ];
  return {
    install: [MYSQLD!, ...options, "--initialize-insecure"],
    serve: [MYSQLD!, ...options, "--loose-mysqlx=OFF"],
  };
}

/**
 * A throw-away server on loopback, with TLS, and a user `shop` who owns the database `shop`. The
 * user `newcomer` has the same password, and has never signed in.
 */
export async function startMysql(
  flavour: Flavour,
  password: string,
  tls: { key: string; cert: string },
) {
  const home = fs.mkdtempSync(path.join(os.tmpdir(), "portico-mysql-"));
  const file = (name: string) => path.join(home, name);
  fs.writeFileSync(file("key.pem"), tls.key);
  fs.writeFileSync(file("cert.pem"), tls.cert);
  const users = ["shop", "shop@localhost", "newcomer", "newcomer@localhost"].map(
    (user) => `CREATE USER ${user} IDENTIFIED BY '${password}';\nGRANT ALL ON shop.* TO ${user};\n`,
  );
  fs.writeFileSync(file("setup.sql"), `CREATE DATABASE shop;\n${users.join("")}`);
  const common = [
    "--no-defaults",
    `--datadir=${file("data")}`,
    `--user=${os.userInfo().username}`,
    "--innodb-buffer-pool-size=16M",
  ];
  const run = ([program, ...args]: string[]) =>
    spawn(program!, [...common, ...args], { stdio: "ignore" });
  const { install, serve } = commandsOf(flavour);
  await once(run(install), "exit");

  const port = await freePort();
  const server = run([
    ...serve,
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
  const asShop = { socketPath: file("socket"), user: "shop", password, database: "shop" };
  /** Runs statements over a connection that is not Portico's. */
  const directly = async (...statements: string[]) => {
    const connection = await mysql.createConnection(asShop);
    try {
      for (const statement of statements) await connection.query(statement);
    } finally {
      await connection.end();
    }
  };
  for (let attempt = 1; ; attempt++) {
    try {
      await directly();
      return { port, stop, directly };
    } catch (error) {
      if (attempt < 600 && server.exitCode === null) await sleep(100);
      else throw await stop().then(() => error);
    }
  }
}
