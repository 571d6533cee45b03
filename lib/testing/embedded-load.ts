// What the tests and the drill of the embedded databases both do to a server.
import { randomBytes } from "node:crypto";
import type { PorticoProcess } from "./portico-process";
import { processFamily } from "./processes";

export type DatabaseName = "main" | "local";

const STORE = `def handle(req):
    if req["params"]["database"] == "main":
        if req["method"] == "PUT":
            platform.kv.set("value", req["json"])
        return {"body": platform.kv.get("value")[:16]}
    if req["method"] == "PUT":
        platform.execute("UPDATE store SET value = :value", params = {"value": req["json"]})
    return {"body": platform.query("SELECT left(value, 16) AS v FROM store")["rows"][0]["v"]}
`;

/** Random, so that the database cannot compress it. */
const MEGABYTE = randomBytes(750_000).toString("base64");

export function onLocal(portico: PorticoProcess, sql: string, write = false) {
  return portico.api("POST", "/admin/connections/local/sql", { sql, write });
}

/** Publishes an endpoint that keeps one value in each database. */
export async function publishStore(portico: PorticoProcess): Promise<void> {
  await onLocal(portico, "CREATE TABLE store AS SELECT ''::text AS value", true);
  const { id } = await portico.ok("POST", "/portal/scripts", { name: "store", source: STORE });
  await portico.ok("PUT", `/portal/scripts/${id}/endpoint`, {
    endpoint: "store",
    path: "/{database}",
    methods: ["GET", "PUT"],
    auth_mode: "signed_in",
    max_body_bytes: 2 ** 20,
    timeout_seconds: 60,
    rate_limit: 1_000_000,
    caller_rate_limit: 1_000_000,
  });
}

/** With a `mark`, overwrites the value with 1 MB that begins with it. Answers with the stored mark. */
export async function useStore(portico: PorticoProcess, database: DatabaseName, mark?: number) {
  const body = mark === undefined ? undefined : `${mark}`.padEnd(16) + MEGABYTE.slice(16);
  const response = await portico.fetch(`/endpoints/store/${database}`, {
    method: body ? "PUT" : "GET",
    headers: { "x-api-key": portico.adminKey, "content-type": "application/json" },
    body: body && JSON.stringify(body),
  });
  return { status: response.status, mark: Number(await response.text()) };
}

/** Writes 200 MB to the log of `local` and nothing to a table. PostgreSQL panics if that fails. */
export function floodLocalLog(portico: PorticoProcess) {
  const message = "pg_logical_emit_message(false, 'flood', repeat('x', 1000000))";
  return onLocal(portico, `SELECT count(${message}) FROM generate_series(1, 200)`);
}

export function databaseProcess(portico: PorticoProcess, database: DatabaseName) {
  return processFamily(portico.child.pid!).find(({ command }) => command.includes(`/${database} `));
}
