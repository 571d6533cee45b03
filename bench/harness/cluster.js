import { ADMIN_ENV, createDeployment } from "@/lib/testing/deployment";
import { PorticoProcess } from "@/lib/testing/portico-process";
import { startRoundRobin } from "@/lib/testing/round-robin";
import { afterSuite } from "./cleanup.js";
import { NO_LIMIT, startDatabaseServer } from "./portico.js";

/** Three replicas on one PostgreSQL, behind a round-robin proxy. */
export async function startCluster() {
  const database = await startDatabaseServer();
  const { env } = await createDeployment(database.url);
  const settings = { ...ADMIN_ENV, ...env, PORTICO_TOOL_RATE_LIMIT: `${NO_LIMIT}` };
  const replicas = await Promise.all([1, 2, 3].map(() => new PorticoProcess(settings).start()));
  afterSuite(() => Promise.all(replicas.map((replica) => replica.stop())));
  const proxy = await startRoundRobin(replicas.map((replica) => replica.url));
  afterSuite(proxy.close);
  return { database, replicas, proxy };
}
