import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { freePort } from "./ports";
import { findProgram } from "./programs";

const isRoot = process.getuid?.() === 0;

/** PostgreSQL refuses to run as root. */
function runAsPostgres(name: string, args: string[]) {
  const program = findProgram(name);
  if (!program) throw new Error(`PostgreSQL's ${name} is not installed.`);
  const [file, ...rest] = isRoot ? ["runuser", "-u", "postgres", "--", program] : [program];
  return promisify(execFile)(findProgram(file!) ?? file!, [...rest, ...args], { cwd: os.tmpdir() });
}

/** A throw-away PostgreSQL server on loopback. `files` are written into its data directory. */
export async function startPostgres(
  settings: Record<string, string> = { fsync: "off" },
  files: Record<string, string> = {},
) {
  const home = fs.mkdtempSync(path.join(os.tmpdir(), "portico-pg-"));
  fs.chmodSync(home, 0o777);
  const data = path.join(home, "data");
  await runAsPostgres("initdb", ["-D", data, "-U", "postgres", "-A", "trust", "-E", "UTF8", "-N"]);
  const port = await freePort();
  const all = {
    port,
    listen_addresses: "127.0.0.1",
    unix_socket_directories: "",
    max_connections: 400,
    ...settings,
  };
  const lines = Object.entries(all).map(([name, value]) => `${name} = '${value}'\n`);
  fs.appendFileSync(path.join(data, "postgresql.conf"), lines.join(""));
  const { uid, gid } = fs.statSync(data);
  for (const [name, content] of Object.entries(files)) {
    fs.writeFileSync(path.join(data, name), content, { mode: 0o600 });
    fs.chownSync(path.join(data, name), uid, gid);
  }
  const control = (...args: string[]) =>
    runAsPostgres("pg_ctl", ["-D", data, "-l", path.join(home, "log"), "-w", ...args]);
  await control("start");
  return {
    port,
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    log: () => fs.readFileSync(path.join(home, "log"), "utf8"),
    pause: (mode = "fast") => control("stop", "-m", mode),
    resume: () => control("start"),
    async stop() {
      await control("stop", "-m", "immediate").catch(() => {});
      fs.rmSync(home, { recursive: true, force: true });
    },
  };
}

/** Makes an empty database with an ordinary role of its own, and returns its address. */
export async function createDatabase(serverUrl: string): Promise<string> {
  const name = `portico_${randomBytes(6).toString("hex")}`;
  await queryOnce(serverUrl, `CREATE ROLE ${name} LOGIN PASSWORD '${name}'`);
  await queryOnce(serverUrl, `CREATE DATABASE ${name} OWNER ${name}`);
  const url = new URL(serverUrl);
  return Object.assign(url, { username: name, password: name, pathname: name }).href;
}

export async function dropDatabase(serverUrl: string, databaseUrl: string): Promise<void> {
  const name = new URL(databaseUrl).username;
  await queryOnce(serverUrl, `DROP DATABASE ${name} WITH (FORCE)`);
  await queryOnce(serverUrl, `DROP ROLE ${name}`);
}

export async function queryOnce(url: string, sql: string, values?: unknown[]) {
  const client = new pg.Client({ connectionString: url });
  await client.connect();
  try {
    return (await client.query(sql, values)).rows;
  } finally {
    await client.end();
  }
}
