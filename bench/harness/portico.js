import { ADMIN_ENV, createDeployment } from "@/lib/testing/deployment";
import { PorticoProcess } from "@/lib/testing/portico-process";
import { queryOnce, startPostgres } from "@/lib/testing/postgres-server";
import { afterSuite } from "./cleanup.js";
import { loadWithCpu, processesOf } from "./cpu.js";

/** The highest that a limit goes: it is still checked on every request. */
export const NO_LIMIT = 100_000_000;

/** A PostgreSQL server with its default, durable settings. */
export async function startDatabaseServer() {
  const server = await startPostgres({});
  afterSuite(server.stop);
  return server;
}

/** Starts `portico serve` on empty storage: `database` is "embedded" or "postgres". */
export async function startPortico({ database = "embedded", env, args } = {}) {
  const server = database === "postgres" ? await startDatabaseServer() : undefined;
  const deployment = await createDeployment(server?.url);
  if (!server) afterSuite(deployment.remove);
  const settings = {
    ...ADMIN_ENV,
    PORTICO_TOOL_RATE_LIMIT: `${NO_LIMIT}`,
    ...deployment.env,
    ...env,
  };
  const portico = await new PorticoProcess(settings, args).start();
  afterSuite(() => portico.stop());
  const postgresPid = server && (await postmasterOf(server.url));
  return Object.assign(portico, { postgresPid, postgresUrl: server?.url });
}

async function postmasterOf(url) {
  const [{ file }] = await queryOnce(url, "SELECT pg_read_file('postmaster.pid') AS file");
  return parseInt(file, 10);
}

/** Binds `source` to `/endpoints/<name>/{id}`, and returns a request for it, with a key. */
export async function publish(portico, name, source, binding = {}, language = "starlark") {
  const script = await portico.ok("POST", "/portal/scripts", { name, source, language });
  await portico.ok("PUT", `/portal/scripts/${script.id}/endpoint`, {
    endpoint: name,
    path: "/{id}",
    auth_mode: "signed_in",
    rate_limit: NO_LIMIT,
    caller_rate_limit: NO_LIMIT,
    ...binding,
  });
  const headers = { authorization: `Bearer ${portico.adminKey}` };
  return { url: `${portico.url}/endpoints/${name}/42`, headers };
}

/** Waits for the audit rows still queued, so that they are not written on the next one's time. */
export async function settle(portico) {
  await portico.ok("GET", "/admin/audit?limit=1");
}

/** Loads Portico, and counts the CPU of each of its processes until the audit rows are stored. */
export function loadPortico(portico, request) {
  const processes = processesOf(portico.child.pid, portico.postgresPid);
  return loadWithCpu(request, processes, () => settle(portico));
}
