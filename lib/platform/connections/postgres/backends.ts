import pg from "pg";
import { PorticoError } from "@/lib/kernel/base/errors";
import { type Address, connectFirst } from "@/lib/kernel/db/address";
import { sendCancelRequest } from "@/lib/kernel/db/cancel-request";
import type { EmbeddedPostgres } from "@/lib/kernel/db/embedded/embedded-postgres";
import { LOG_EVERY_TABLE } from "@/lib/kernel/db/embedded/logged-tables";
import { hasOwnSession } from "@/lib/kernel/db/kept-plans";
import { command } from "@/lib/kernel/db/query-in-schema";
import { connectTo, type ServerClient } from "@/lib/kernel/db/server-client";
import { ABANDONED_SECONDS } from "../sql/limits";
import type { Backend } from "./session";

/** Cancelling costs a restart there, so a statement that is about to end is left to. */
const EMBEDDED_GRACE_MS = 250;

/** Values are decoded from text, and strings are scanned, on the strength of these two. */
const ISO_DATES = command("SET DateStyle = ISO");
const STANDARD_STRINGS = command("SET standard_conforming_strings = on");

/**
 * The embedded database has one role, and SQL could undo a SET ROLE, so that role gives up its
 * powers for good. It also owns the restricted functions, such as those that read and write files.
 */
const DROP_SUPERUSER = `
  UPDATE pg_proc
  SET proowner = 'pg_read_server_files'::regrole,
    proacl = '{pg_read_server_files=X/pg_read_server_files}'
  WHERE pronamespace = 'pg_catalog'::regnamespace AND proacl IS NOT NULL;
  UPDATE pg_authid
  SET rolsuper = false, rolcreaterole = false, rolcreatedb = false, rolreplication = false
  WHERE rolname = session_user`;

const SERVER_START = "extract(epoch FROM pg_catalog.pg_postmaster_start_time())::text";

const REACH = `
  SELECT ${SERVER_START} = $1 AS same_server,
    (SELECT count(DISTINCT relname) = 3 FROM pg_catalog.pg_class
     WHERE relname IN ('config_revisions', 'platform_settings', 'kv_entries')) AS has_our_tables,
    EXISTS (
      SELECT FROM pg_catalog.pg_roles
      WHERE pg_catalog.pg_has_role(session_user, oid, 'MEMBER') AND (
        rolsuper OR rolname = $2 OR rolname ~ '^pg_(read|write|execute)_server_'
        -- Before PostgreSQL 16, CREATEROLE can take over any ordinary role.
        OR rolcreaterole AND pg_catalog.current_setting('server_version_num')::int < 160000)
    ) AS privileged`;

interface Reach {
  same_server: boolean;
  has_our_tables: boolean;
  privileged: boolean;
}

async function connectThen(
  client: pg.Client,
  prepare: (client: pg.Client) => Promise<void>,
): Promise<pg.Client> {
  // A broken connection also fails the call that is using it, which is where it is reported.
  client.on("error", () => {});
  try {
    await client.connect();
    await prepare(client);
    return client;
  } catch (error) {
    void client.end();
    throw error;
  }
}

/** Asks the database itself, since one server goes by many addresses. */
async function refuseOwnDatabase(client: pg.Client, own: pg.Pool): Promise<Reach> {
  const { rows } = await own.query<string[]>({
    text: `SELECT ${SERVER_START}, session_user`,
    rowMode: "array",
  });
  const [reach] = (await client.query<Reach>(REACH, rows[0])).rows;
  if (reach?.has_our_tables !== false) {
    throw new PorticoError("forbidden", "This is Portico's own database, which no script may use.");
  }
  if (reach.same_server && reach.privileged) {
    const problem = "This role could reach Portico's own database, which is on the same server.";
    throw new PorticoError("forbidden", `${problem} Use an ordinary role of its own.`);
  }
  return reach;
}

/** With a second schema in the path, a new table could hide the one that a plan reads. */
async function hasOneSchema(client: pg.Client): Promise<boolean> {
  const { rowCount } = await client.query(
    "SELECT WHERE pg_catalog.cardinality(pg_catalog.current_schemas(false)) = 1",
  );
  return rowCount === 1;
}

export function serverBackend(address: Address, own: pg.Pool): Backend {
  // Extensions usually keep their functions and types in `public`.
  const path = address.schema && `${pg.escapeIdentifier(address.schema)}, public`;
  const inSchema = path ? [command(`SET search_path = ${path}`)] : [];
  const onOwnServer = new WeakSet<pg.Client>();
  const unpooled = new WeakSet<pg.Client>();
  const keepingPlans = new WeakSet<pg.Client>();
  function settings(client: pg.Client): Buffer[] {
    const { reported } = client as ServerClient;
    const needed = [...inSchema];
    if (!reported.get("DateStyle")?.startsWith("ISO")) needed.push(ISO_DATES);
    if (reported.get("standard_conforming_strings") !== "on") needed.push(STANDARD_STRINGS);
    return needed;
  }
  return {
    async connect() {
      const client = await connectFirst(address, (config) =>
        connectTo({ application_name: "portico", ...config }),
      );
      try {
        if ((await refuseOwnDatabase(client, own)).same_server) onOwnServer.add(client);
        if (await hasOwnSession(client)) unpooled.add(client);
        if (unpooled.has(client) && (await hasOneSchema(client))) keepingPlans.add(client);
      } catch (error) {
        void client.end();
        throw error;
      }
      // From here on, each call brings its own deadline.
      client.deadlineMs = Infinity;
      return client;
    },
    settings,
    idleLimit: command(`SET LOCAL idle_in_transaction_session_timeout = '${ABANDONED_SECONDS}s'`),
    keepsPlans: (client) => keepingPlans.has(client) && settings(client).length === 0,
    idSafety: (client) => (onOwnServer.has(client) ? "same server" : "none"),
    // A pooler can be pointed at another server while its clients stay connected.
    sharesLog: (client) => onOwnServer.has(client) && unpooled.has(client),
    cancel: sendCancelRequest,
    graceMs: 0,
  };
}

/** A superuser could rewrite the database's files, and load or run code. */
async function dropSuperuser(client: pg.Client): Promise<void> {
  const { rowCount } = await client.query(
    "SELECT FROM pg_catalog.pg_roles WHERE rolname = session_user AND rolsuper",
  );
  if (rowCount) await client.query(DROP_SUPERUSER);
}

export function embeddedBackend(embedded: EmbeddedPostgres): Backend {
  return {
    async connect() {
      await embedded.start();
      return connectThen(new pg.Client(embedded.connection), dropSuperuser);
    },
    // The check costs more than a small write. The database's own upkeep converts a table that a
    // stored function made, just after the commit and before any other statement.
    beforeCommit: (statements) =>
      statements.some((text) => /unlogged/i.test(text)) ? [command(LOG_EVERY_TABLE)] : [],
    idSafety: () => "flush",
    cancel: () => embedded.cancel(),
    graceMs: EMBEDDED_GRACE_MS,
  };
}
