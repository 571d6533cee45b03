import { positiveInteger, readEnvironment } from "@/lib/kernel/base/environment";
import { ConnectionStore } from "@/lib/platform/connections/connection-store";
import { Connections } from "@/lib/platform/connections/connections";
import { TokenStore } from "@/lib/platform/connections/http/token-store";
import { openLocal } from "@/lib/platform/connections/local-connection";
import { LocalWaits } from "@/lib/platform/connections/local-waits";
import { connectionOperations } from "@/lib/platform/connections/operations";
import { KvStore } from "@/lib/platform/kv/kv-store";
import { consoleOperations } from "@/lib/platform/console-operations";
import { Gate } from "@/lib/platform/gate";
import { ToolRateLimit } from "@/lib/platform/rate-limit";
import { ConnectionAccess } from "@/lib/platform/tools/connection-access";
import { emailTool } from "@/lib/platform/tools/email-tool";
import { httpTool } from "@/lib/platform/tools/http-tool";
import { kvTools } from "@/lib/platform/tools/kv-tools";
import { signerTools } from "@/lib/platform/tools/signer-tools";
import { sqlTools } from "@/lib/platform/tools/sql-tools";
import type { Personas } from "@/lib/access/identity/personas";
import { secretOperations } from "@/lib/access/secrets/operations";
import { Sealer } from "@/lib/access/secrets/sealer";
import { SecretStore } from "@/lib/access/secrets/secret-store";
import type { DataRecord } from "@/lib/kernel/data/data";
import { proseWithStandIns } from "@/lib/scripts/activity/evidence";
import type { Core } from "@/lib/kernel/core";
import type { IdentityWiring } from "./wire-identity";

interface Below {
  core: Core;
  identity: IdentityWiring;
}

function wireLocal({ embeddedLocal, config, db, clock, attention }: Core) {
  const source = embeddedLocal ?? config.localDatabaseUrl;
  if (!source) return undefined;
  const waits = new LocalWaits(clock);
  attention.add(waits.concerns);
  return openLocal({ source, own: db.pool, env: config.env, onLongWait: () => waits.note() });
}

function wireConnections(
  core: Core,
  store: ConnectionStore,
  secrets: SecretStore,
  personas: Personas,
): Connections {
  const tokens = new TokenStore(core.db.pool, new Sealer(core.rootKey));
  const parts = { own: core.db.pool, tokens, env: core.config.env, clock: core.clock };
  const connections = new Connections(store, secrets, personas, parts, wireLocal(core));
  core.lifecycle.onStop(() => connections.close());
  core.lifecycle.onStop(() => tokens.stop());
  core.sweeper.register("deleted connections' pools", () => connections.prune());
  secrets.registerUses(async (tx) =>
    [...(await store.read(tx)).byName.values()].flatMap(({ settings: { name, secret_name } }) =>
      secret_name ? [{ secret: secret_name, kind: "connection" as const, name }] : [],
    ),
  );
  return connections;
}

function wireRateLimit({ config, clock, metrics }: Core): ToolRateLimit {
  const { PORTICO_TOOL_RATE_LIMIT: perMinute } = readEnvironment(config.env, {
    PORTICO_TOOL_RATE_LIMIT: positiveInteger.default(60_000),
  });
  return new ToolRateLimit(perMinute, clock, () => metrics.rateLimited.inc({ limiter: "tool" }));
}

function withoutCredentials(error: string, args: DataRecord): string {
  const call = { tool: "", args, started_ms: 0, duration_ms: 0 };
  return proseWithStandIns(error, { calls: [call] }, "");
}

export async function wirePlatform({ core, identity: { personas, audit } }: Below) {
  const { db, revisions, config } = core;
  const secrets = new SecretStore(db, revisions, core.rootKey, core.clock);
  core.sweeper.register("previous values of secrets", (now) => secrets.sweep(now));
  const store = new ConnectionStore(db, revisions, secrets);
  const connections = wireConnections(core, store, secrets, personas);
  const kv = new KvStore(db.pool, core.clock);
  core.sweeper.register("expired key-value state", (now) => kv.sweep(now));

  const rateLimit = wireRateLimit(core);
  const gate = new Gate({
    personas,
    connections,
    audit,
    rateLimit,
    standby: config.standby,
    withoutCredentials,
  });
  const access = new ConnectionAccess(connections, personas);
  for (const tool of [...sqlTools(access), httpTool(access), emailTool(access), ...kvTools(kv)]) {
    gate.register(tool);
  }

  for (const tool of signerTools(access)) gate.register(tool);

  const operations = {
    ...secretOperations(secrets),
    ...connectionOperations(store, connections, personas),
    ...consoleOperations(gate, connections),
  };
  return { gate, secrets, connections, connectionStore: store, operations };
}

export type PlatformWiring = Awaited<ReturnType<typeof wirePlatform>>;
