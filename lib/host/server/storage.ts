import fs from "node:fs";
import path from "node:path";
import { messageOf, StartError } from "@/lib/kernel/base/errors";
import type { Lifecycle } from "@/lib/kernel/base/lifecycle";
import { explainOutage, isOutage } from "@/lib/kernel/base/outage";
import { RootKey } from "@/lib/kernel/base/root-key";
import { Database } from "@/lib/kernel/db/database";
import { DataDirectory, readKeyIn } from "@/lib/kernel/db/embedded/data-directory";
import { checkVersion, holdsDatabase } from "@/lib/kernel/db/embedded/database-files";
import { diskFullMessage, isDiskFull, roomAt } from "@/lib/kernel/db/embedded/disk";
import { EmbeddedPostgres, STUCK_SECONDS } from "@/lib/kernel/db/embedded/embedded-postgres";
import { claimedFingerprint, claimRootKey } from "@/lib/kernel/db/key-check";
import { applyMigrations, readMigrations } from "@/lib/kernel/db/migrate";
import { withTransaction } from "@/lib/kernel/db/with-transaction";
import type { Logger } from "@/lib/kernel/telemetry/logger";
import { localTimeoutSeconds } from "@/lib/platform/connections/local-connection";
import { Sealer } from "@/lib/access/secrets/sealer";
import { upgradeKeptData } from "@/lib/scripts/keeping/upgrade";
import { upgradeRuns } from "@/lib/triggers/runs/upgrade-runs";
import type { Config } from "./config";
import { openServerDatabase } from "./server-databases";

export interface Storage {
  db: Database;
  rootKey: RootKey;
  /** These three are absent on a PostgreSQL server. */
  directory: DataDirectory | undefined;
  embeddedMain: EmbeddedPostgres | undefined;
  embeddedLocal: EmbeddedPostgres | undefined;
}

/** A database that has a key gets no new file, which would pass for the key that is missing. */
async function keptSecret(directory: DataDirectory, db: Database): Promise<string> {
  const kept = await readKeyIn(directory.path);
  if (kept) return kept;
  if (!(await claimedFingerprint(db.pool))) return directory.createKey();
  throw new StartError(
    "PORTICO_SECRET_KEY: set it to the key that this database was set up with, " +
      `or put that key in ${directory.keyPath}.`,
  );
}

/** Words a failure to open the data directory for the operator, in one line. */
function cannotUse(directory: string, error: unknown): StartError {
  if (error instanceof StartError) return error;
  if (isDiskFull(error) || (fs.existsSync(directory) && roomAt(directory).state === "full")) {
    return new StartError(diskFullMessage(directory));
  }
  return new StartError(`PORTICO_DATA_DIR: cannot use ${directory}: ${messageOf(error)}`);
}

/** A new `local` is copied from a new `main`, so that no caller has to wait for its creation. */
async function startMain(main: EmbeddedPostgres, local?: EmbeddedPostgres): Promise<void> {
  if (local) checkVersion(local.directory);
  const bothNew = local && !holdsDatabase(main.directory) && !holdsDatabase(local.directory);
  await main.start();
  if (bothNew) await local.createFrom(main);
}

async function openEmbedded(config: Config, log: Logger, lifecycle: Lifecycle): Promise<Storage> {
  const refuse = (error: unknown): never => {
    throw cannotUse(config.dataDir, error);
  };
  const directory = await DataDirectory.acquire(config.dataDir).catch(refuse);
  lifecycle.onStop(() => directory.release());
  const embed = (name: string, stuckSeconds?: number): EmbeddedPostgres => {
    const sockets = path.join(directory.socketsPath, name);
    const postgres = new EmbeddedPostgres(
      path.join(directory.path, name),
      sockets,
      log,
      stuckSeconds,
    );
    lifecycle.onStop(() => postgres.stop());
    return postgres;
  };
  const main = embed("main");
  // A statement on `local` may compute until its limit, and is cancelled then.
  const local = config.localDatabaseUrl
    ? undefined
    : embed("local", localTimeoutSeconds(config.env, true) + STUCK_SECONDS);
  await startMain(main, local).catch(refuse);
  const db = new Database(main.connection, true, log);
  lifecycle.onStop(() => db.close());
  return {
    db,
    rootKey: new RootKey(config.secretKey ?? (await keptSecret(directory, db))),
    directory,
    embeddedMain: main,
    embeddedLocal: local,
  };
}

/** Connects to Portico's database, and leaves its schema as it is. */
export async function connectStorage(
  config: Config,
  log: Logger,
  lifecycle: Lifecycle,
): Promise<Storage> {
  const { databaseUrl, localDatabaseUrl, secretKey } = config;
  if (!databaseUrl || !secretKey) return openEmbedded(config, log, lifecycle);
  const rootKey = new RootKey(secretKey);
  return {
    db: await openServerDatabase({ databaseUrl, localDatabaseUrl }, rootKey, log, lifecycle),
    rootKey,
    directory: undefined,
    embeddedMain: undefined,
    embeddedLocal: undefined,
  };
}

/** Brings the schema up to date, and refuses a root key other than the database's own. */
export async function prepareStorage({ db, rootKey, directory }: Storage): Promise<void> {
  await withTransaction(db.pool, async (client) => {
    await applyMigrations(client, readMigrations());
    if (await claimRootKey(client, rootKey)) return;
    const hint = directory ? ` When it is unset, the key is read from ${directory.keyPath}.` : "";
    throw new StartError(
      `PORTICO_SECRET_KEY: not the key that this database was set up with.${hint}`,
    );
  }).catch((error: unknown) => {
    throw directory && isOutage(explainOutage(error)) ? cannotUse(directory.path, error) : error;
  });
  await sealPlainData(db.pool, rootKey);
}

/** Encrypts what release 0.1.0 stored as plain text. */
export async function sealPlainData(pool: Database["pool"], rootKey: RootKey): Promise<void> {
  const sealer = new Sealer(rootKey);
  await upgradeKeptData(pool, sealer);
  await upgradeRuns(pool, sealer);
}
