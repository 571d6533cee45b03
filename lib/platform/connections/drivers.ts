import type pg from "pg";
import type { Clock } from "@/lib/kernel/base/clock";
import type { Environment } from "@/lib/kernel/base/environment";
import { parseAddress } from "@/lib/kernel/db/address";
import type { EmbeddedPostgres } from "@/lib/kernel/db/embedded/embedded-postgres";
import type { Driver } from "./driver";
import type { TokenStore } from "./http/token-store";
import { embeddedBackend, serverBackend } from "./postgres/backends";
import { PostgresDriver } from "./postgres/postgres-driver";
import type { ConnectionSettings } from "./schemas";
import { tlsOptions } from "./tls";

const LOCAL_POOL_SIZE = 10;

export interface DriverParts {
  /** Portico's own database, which a PostgreSQL connection is checked against. */
  own: pg.Pool;
  tokens: TokenStore;
  env: Environment;
  clock: Clock;
}

/** Most kinds load their libraries on first use, since most deployments have no such connection. */
export async function createDriver(
  settings: ConnectionSettings,
  secret: string | undefined,
  parts: DriverParts,
): Promise<Driver> {
  switch (settings.kind) {
    case "postgres": {
      const { host, port, database, username, tls } = settings;
      const ssl = tls.mode !== "off" && tlsOptions(tls);
      // As a function, so that `pg` does not fall back on PGPASSWORD or ~/.pgpass.
      const password = (): string => secret ?? "";
      const attempts = [{ host, port, database, user: username, password, ssl }];
      return new PostgresDriver(serverBackend({ attempts }, parts.own), settings.pool_size);
    }
    case "mysql": {
      const { MysqlDriver } = await import("./mysql/mysql-driver");
      return new MysqlDriver(settings, secret);
    }
    case "http": {
      const { HttpClient } = await import("./http/http-driver");
      return new HttpClient(settings, secret, parts);
    }
    case "smtp": {
      const { SmtpDriver } = await import("./smtp/smtp-driver");
      return new SmtpDriver(settings, secret);
    }
    case "signer": {
      const { Signer } = await import("./signer/signer-driver");
      return new Signer(settings, secret);
    }
  }
}

/** `source` is the embedded database, or a server's address. */
export function createLocalDriver(source: EmbeddedPostgres | string, own: pg.Pool): Driver {
  return typeof source === "string"
    ? new PostgresDriver(serverBackend(parseAddress(source), own), LOCAL_POOL_SIZE)
    : new PostgresDriver(embeddedBackend(source), 1);
}
