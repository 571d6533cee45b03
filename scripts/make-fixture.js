// Stores one of everything, and keeps the backup, the data directory and the API's answers as
// lib/host/transfer/fixtures/NAME. A second argument names a built checkout to run in place of this one.
// Make one for each release that changes what is stored. Never change one that has been released.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { ADMIN_ENV, createDeployment } from "@/lib/testing/deployment";
import { packDirectory } from "@/lib/testing/directory-archive";
import { PorticoProcess, runPortico } from "@/lib/testing/portico-process";

const folder = path.resolve(import.meta.dirname, "../lib/host/transfer/fixtures", process.argv[2]);
fs.mkdirSync(folder);
const checkout = path.resolve(process.argv[3] ?? path.join(import.meta.dirname, ".."));
const bin = path.join(checkout, "bin/portico.js");

const settings = {
  PORTICO_SECRET_KEY: "the root key of a test fixture, and of nothing else",
  PORTICO_PUBLIC_URL: "https://portico.example.com",
};
const deployment = await createDeployment();
const env = { ...ADMIN_ENV, ...settings, ...deployment.env };
// The release creates its own databases.
fs.rmSync(env.PORTICO_DATA_DIR, { recursive: true });
const portico = await new PorticoProcess(env, [], bin).start();

const LIBRARY = 'def greet(name):\n    return "Héllo, " + name\n';
const COUNTER = `from greetings import greet

def handle(req):
    if "fail" in req["query"]:
        raise ValueError("kept")
    return {"json": [greet("you"), platform.kv.get("exact")]}

def main():
    platform.kv.set("exact", {"big": 2**70, "float": 1.0})
    platform.result(platform.query("SELECT 7 AS n")["rows"])
`;

const LOCAL_SCHEMA = [
  "CREATE TYPE mood AS ENUM ('calm', 'busy')",
  `CREATE TABLE ledger (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, amount numeric,
     at timestamptz, mood mood, tags text[], extra jsonb, scan bytea, note text UNIQUE)`,
  `INSERT INTO ledger (amount, at, mood, tags, extra, scan, note)
   SELECT n * 1234567890.123456789, '2026-03-01 09:00Z'::timestamptz + n * interval '1 day', 'busy',
     ARRAY['é', NULL], jsonb_build_object('n', n), '\\x00ff', 'Zoë ' || n FROM generate_series(1, 5) n`,
  "CREATE FUNCTION twice(numeric) RETURNS numeric LANGUAGE sql RETURN $1 * 2",
  "CREATE VIEW doubled AS SELECT id, twice(amount) FROM ledger",
  "CREATE UNLOGGED TABLE teams (id serial PRIMARY KEY, captain int)",
  "CREATE UNLOGGED TABLE players (id serial PRIMARY KEY, team int REFERENCES teams)",
  "ALTER TABLE teams ADD FOREIGN KEY (captain) REFERENCES players",
  "INSERT INTO teams DEFAULT VALUES",
  "INSERT INTO players (team) VALUES (1), (1)",
  "UPDATE teams SET captain = 2",
  "CREATE TABLE overwritten (body text STORAGE EXTERNAL)",
  "INSERT INTO overwritten VALUES ('')",
  ...Array.from(
    { length: 24 },
    (_, n) => `UPDATE overwritten SET body = repeat('${n % 10}', 1000000)`,
  ),
];

const onLocal = (sql, write) => portico.ok("POST", "/admin/connections/local/sql", { sql, write });

/** The rows of queries that read all of `local`, by query. */
async function readLocal() {
  const { items } = await portico.ok("GET", "/admin/connections/local/tables");
  const queries = [
    ...items.map(({ name }) =>
      name === "overwritten" ? `SELECT md5(body) FROM ${name}` : `SELECT * FROM ${name} ORDER BY 1`,
    ),
    "SELECT sequencename, last_value FROM pg_sequences ORDER BY 1",
    `SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint
     WHERE connamespace = 'public'::regnamespace AND contype <> 'n' ORDER BY 1`,
  ];
  const rows = {};
  for (const sql of queries) rows[sql] = (await onLocal(sql, false)).rows;
  return rows;
}

function migrationChecksums() {
  const root = path.join(checkout, "prisma/migrations");
  const checksum = (name) =>
    createHash("sha256")
      .update(fs.readFileSync(path.join(root, name, "migration.sql")))
      .digest("hex");
  const names = fs.readdirSync(root).filter((name) => /^\d/.test(name));
  return Object.fromEntries(names.map((name) => [name, checksum(name)]));
}

const callEndpoint = (address) =>
  portico.fetch(`/endpoints/${address}`, { headers: { "x-api-key": portico.adminKey } });

async function storePeopleAndSettings() {
  const email = "analyst@example.com";
  await portico.ok("POST", "/admin/users", {
    email,
    password: "another password",
    roles: ["analyst"],
  });
  await portico.ok("PUT", "/admin/personas/analysts", {
    roles: ["analyst"],
    tools: { allow: ["kv_*"] },
  });
  await portico.ok("PUT", "/admin/secrets/crm", {
    value: "a stored secret",
    allow_connections: ["crm"],
  });
  const connection = { kind: "http", base_url: "https://crm.example.com/api", secret_name: "crm" };
  await portico.ok("PUT", "/admin/connections/crm", connection);
  await portico.ok("PUT", "/admin/settings/bot-check", { provider: "pow", difficulty: 12 });
  const narrow = { name: "Orders only", user_email: email, endpoints: ["orders"] };
  return (await portico.ok("POST", "/admin/api-keys", narrow)).key;
}

async function storeScripts() {
  for (const template of ["orders", "contact", "stripe", "order-status", "daily-report"]) {
    await portico.ok("POST", `/portal/templates/${template}/install`);
  }
  await portico.ok("POST", "/portal/scripts", { name: "greetings", source: LIBRARY });
  const { id } = await portico.ok("POST", "/portal/scripts", {
    name: "counter",
    language: "python",
    source: COUNTER,
  });
  const script = `/portal/scripts/${id}`;
  const draft = await portico.ok("POST", `${script}/dry-run`, {});
  const test = `\ndef test_main():\n    testing.replay("${draft.run_id}")\n    main()\n`;
  await portico.ok("PUT", `${script}/source`, { source: COUNTER + test });
  await portico.ok("PUT", `${script}/endpoint`, { endpoint: "counter", auth_mode: "signed_in" });
  assert.equal((await callEndpoint("counter?fail=1")).status, 500);
}

/** Runs the scripts that have a `main`, and lists every address that reads something stored. */
async function runAndListAddresses() {
  const addresses = [
    "users",
    "personas",
    "secrets",
    "connections",
    "settings/bot-check",
    "settings/mcp",
  ].map((name) => `/admin/${name}`);
  for (const { id, name, uses } of (await portico.ok("GET", "/portal/scripts")).items) {
    const script = `/portal/scripts/${id}`;
    addresses.push(
      script,
      ...["versions", "versions/1", "failures", "runs", "outputs"].map((it) => `${script}/${it}`),
    );
    addresses.push(
      ...uses.filter(({ kind }) => kind !== "tool").map(({ kind }) => `${script}/${kind}`),
    );
    if (!["counter", "daily-report"].includes(name)) continue;
    const run = await portico.ok("POST", `${script}/runs`, { wait_seconds: 60 });
    assert.equal(run.status, "succeeded");
    addresses.push(`/portal/runs/${run.run_id}`, `/admin/audit?session_id=${run.run_id}`);
    const outputs = await portico.ok("GET", `${script}/outputs`);
    addresses.push(...outputs.items.map((output) => `${script}/outputs/${output.name}`));
  }
  return addresses;
}

try {
  const narrowKey = await storePeopleAndSettings();
  await storeScripts();
  for (const sql of LOCAL_SCHEMA) await onLocal(sql, true);
  const addresses = await runAndListAddresses();
  const local = await readLocal();
  await portico.stop();
  packDirectory(env.PORTICO_DATA_DIR, path.join(folder, "directory.tar.br"));
  const backup = await runPortico(["backup", path.join(folder, "portico.backup")], env, "", bin);
  assert.equal(backup.code, 0, backup.stderr);
  await portico.start();
  const [answers, endpoints] = [{}, {}];
  for (const address of addresses) {
    const { status, body, text } = await portico.api("GET", address);
    assert.equal(status, 200, address);
    answers[address] = body ?? text;
  }
  for (const address of ["orders/42", "counter"])
    endpoints[address] = await (await callEndpoint(address)).text();
  const facts = {
    madeAt: new Date().toISOString(),
    migrations: migrationChecksums(),
    embeddedMajor: fs
      .readFileSync(path.join(env.PORTICO_DATA_DIR, "main/PG_VERSION"), "utf8")
      .trim(),
    settings,
    narrowKey,
    endpoints,
    answers,
    local,
  };
  fs.writeFileSync(path.join(folder, "facts.json"), `${JSON.stringify(facts, null, 1)}\n`);
} finally {
  await portico.stop();
  await deployment.remove();
}
