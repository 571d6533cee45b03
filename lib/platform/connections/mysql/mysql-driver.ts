import net from "node:net";
import type mysql from "mysql2";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { StopSignal } from "@/lib/kernel/base/stop-signal";
import type { BeforeCommit, RunSql, SqlDriver, SqlStatement } from "../driver";
import { LinkPool } from "../pool";
import type { SettingsOf } from "../schemas";
import { bindSql, type BoundSql } from "../sql/bind";
import { ABANDONED_SECONDS } from "../sql/limits";
import type { SqlResult } from "../sql/result";
import { CONNECT_TIMEOUT_MS, tlsOptions } from "../tls";
import { Session } from "./session";

/** The handshake names an old collation. SET NAMES takes the server's own, as its client does. */
const SETTINGS = "SET NAMES utf8mb4, time_zone = '+00:00'";

/** With autocommit off, what follows a COMMIT in a stored procedure can still be rolled back. */
const BEGIN_HELD = `SET autocommit = 0, wait_timeout = ${ABANDONED_SECONDS}`;

/** MySQL commits before nearly any other statement. */
const STAYS_IN_TRANSACTION =
  /^(select|with|values|table|show|explain|describe|desc|insert|update|delete|replace|call|do|set(?!\s+(password|default\s+role|statement)\b|.*\bautocommit\b)|(create|drop)\s+temporary\s+table)\b/s;

function refuseIfCommitting({ code }: BoundSql): void {
  if (STAYS_IN_TRANSACTION.test(code)) return;
  const problem = "MySQL would commit the transaction at this statement.";
  throw new PorticoError("invalid_input", `${problem} Run it before or after the transaction.`);
}

/** Errors that the server raised for a statement have a SQLSTATE. Class 08 is the connection's. */
function explain(error: unknown): unknown {
  const { sqlState: sqlstate, errno, message } = error as mysql.QueryError;
  if (!sqlstate) return error;
  if (sqlstate.startsWith("08")) return Object.assign(error as Error, { sqlstate });
  const problem = `${message} (error ${errno}, SQLSTATE ${sqlstate}).`;
  return new PorticoError("invalid_input", problem, { sqlstate });
}

/**
 * For an IP address `mysql2` names no host to TLS, and Node then checks the certificate against
 * "localhost". It uses the socket's `_host` first, which it sets by itself only for a name.
 */
function openSocket(host: string, port: number): net.Socket {
  return Object.assign(net.connect({ host, port, noDelay: true, keepAlive: true }), {
    _host: host,
  });
}

export class MysqlDriver implements SqlDriver {
  readonly family = "sql";
  readonly columnsQuery = `
    SELECT table_schema AS \`schema\`, table_name AS \`table\`, column_name AS \`column\`,
      CAST(column_type AS char) AS type, is_nullable = 'YES' AS nullable
    FROM information_schema.columns WHERE table_schema = DATABASE()
    ORDER BY table_name, ordinal_position`;

  private readonly pool: LinkPool<Session>;

  constructor(settings: SettingsOf<"mysql">, password: string | undefined) {
    const { host, port, database, username, tls } = settings;
    const ssl = { ...tlsOptions(tls), verifyIdentity: tls.mode === "verify" };
    const options: mysql.ConnectionOptions = {
      host,
      port,
      stream: () => openSocket(host, port),
      database,
      user: username,
      password,
      ssl: tls.mode === "off" ? undefined : ssl,
      // Without TLS, MySQL 8 takes a password only under its public key. Whoever could swap that key
      // could as well read and change everything else on such a connection.
      allowPublicKeyRetrieval: tls.mode === "off",
      connectTimeout: CONNECT_TIMEOUT_MS,
      charset: "utf8mb4",
      // The server may not ask for this machine's files.
      flags: ["-LOCAL_FILES"],
      supportBigNumbers: true,
      bigNumberStrings: true,
      dateStrings: true,
      timezone: "Z",
      jsonStrings: true,
    };
    this.pool = new LinkPool(settings.pool_size, () => new Session(options).open());
  }

  query(statement: SqlStatement, signal: StopSignal): Promise<SqlResult> {
    const bound = bindSql(statement, "mysql", "read");
    return this.withSession(signal, async (session) => {
      await session.command("START TRANSACTION READ ONLY", signal);
      return session.run(bound, signal);
    });
  }

  execute(
    statements: readonly SqlStatement[],
    signal: StopSignal,
    beforeCommit?: BeforeCommit,
  ): Promise<SqlResult[]> {
    const all = statements.map((statement) => bindSql(statement, "mysql", "write"));
    return this.withSession(signal, async (session) => {
      // A change to a table's definition commits by itself, so the hook cannot wait for COMMIT.
      await beforeCommit?.(undefined, []);
      await session.command("START TRANSACTION", signal);
      const results: SqlResult[] = [];
      for (const bound of all) results.push(await session.run(bound, signal));
      await session.command("COMMIT", signal);
      return results;
    });
  }

  transact(
    work: (run: RunSql) => Promise<void>,
    signal: StopSignal,
    beforeCommit?: BeforeCommit,
  ): Promise<void> {
    return this.withSession(signal, async (session) => {
      await session.command(BEGIN_HELD, signal);
      await work(async (statement, access) => {
        const bound = bindSql(statement, "mysql", access);
        refuseIfCommitting(bound);
        return session.run(bound, signal);
      });
      await beforeCommit?.(undefined, []);
      await session.command("COMMIT", signal);
    });
  }

  async test(signal: StopSignal): Promise<string> {
    const sql = "SELECT VERSION() AS version, CURRENT_USER() AS user";
    const [row] = (await this.query({ sql }, signal)).rows as { version: string; user: string }[];
    return `Connected to ${row?.version} as ${row?.user}.`;
  }

  close(): void {
    this.pool.close();
  }

  /** The reset rolls back whatever `work` has not committed. */
  private withSession<Result>(
    signal: StopSignal,
    work: (session: Session) => Promise<Result>,
  ): Promise<Result> {
    return this.pool.use(signal, async (session) => {
      try {
        await session.command(SETTINGS, signal);
        return await work(session);
      } catch (error) {
        throw explain(error);
      } finally {
        if (session.usable) await session.reset(signal).catch(() => session.close());
      }
    });
  }
}
