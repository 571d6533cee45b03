import fs from "node:fs";
import path from "node:path";
import type pg from "pg";
import { StartError } from "@/lib/kernel/base/errors";
import { claimedFingerprint } from "@/lib/kernel/db/key-check";
import { reachServer } from "@/lib/kernel/db/reach-server";
import { BULK_DEADLINE_MS, connectTo } from "@/lib/kernel/db/server-client";
import { embeddedBackend } from "@/lib/platform/connections/postgres/backends";
import { type BackupHeader, readBackupHeader } from "@/lib/host/transfer/backup-file";
import { Deployment } from "@/lib/host/transfer/files/deployment";
import { type Export, exportFiles } from "@/lib/host/transfer/files/export";
import { importFiles, type ImportRequest } from "@/lib/host/transfer/files/import";
import { checkBackup, restoreBackup } from "@/lib/host/transfer/restore";
import type { LocalTarget } from "@/lib/host/transfer/restore-local";
import type { ApplicationServices } from "./application";
import type { Config } from "./config";
import { partsOf } from "./folder-parts";
import { sealPlainData, type Storage } from "./storage";

/** The running server, or else what a command opens for itself. A command uses one of the two. */
export interface CommandHost {
  config: Config;
  storage(): Promise<Storage>;
  services(): Promise<ApplicationServices>;
  /** Tells a running server that its tables have changed under it. */
  reload(): Promise<void>;
}

async function deploymentOf(host: CommandHost): Promise<Deployment> {
  const services = await host.services();
  await services.core.revisions.fresh();
  return Deployment.open(partsOf(services));
}

/** A server that kept its key would read none of the backup's secrets, and store unreadable ones. */
async function refuseServingWithOtherKey(
  { db, rootKey }: Storage,
  { key_fingerprint: wanted }: BackupHeader,
): Promise<void> {
  const serving = (await db.isUsedByOthers())
    ? await claimedFingerprint(db.pool)
    : rootKey.fingerprint;
  if (serving === undefined || serving === wanted) return;
  throw new StartError(
    "Portico is running with another root key than the backup's. Stop it, and restore again.",
  );
}

function localTarget(config: Config, embedded: Storage["embeddedLocal"]): LocalTarget | undefined {
  if (embedded) {
    // As a script connects, without a superuser's powers: loading rows runs scripts' own functions.
    const connect = (): Promise<pg.Client> => embeddedBackend(embedded).connect();
    return {
      embedded: true,
      exists: fs.existsSync(embedded.directory),
      connect,
      reserveFor: (client) => embedded.reserveFor(client),
    };
  }
  const { localDatabaseUrl } = config;
  if (!localDatabaseUrl) return undefined;
  const connect = async (): Promise<pg.Client> => {
    const { config: way } = await reachServer("PORTICO_LOCAL_DATABASE_URL", localDatabaseUrl);
    return Object.assign(await connectTo(way), { deadlineMs: BULK_DEADLINE_MS });
  };
  return { embedded: false, exists: true, connect };
}

/** The commands that need the database. Their arguments and results travel as JSON. */
export const commands = {
  async resetPassword(host: CommandHost, { email }: { email: string }): Promise<string> {
    return (await host.services()).identity.resetPassword(email);
  },

  async copyEmbedded(
    host: CommandHost,
    { target }: { target: string },
  ): Promise<{ coversLocal: boolean }> {
    const { embeddedMain, embeddedLocal } = await host.storage();
    await embeddedMain?.copyTo(path.join(target, "main"));
    if (embeddedLocal && fs.existsSync(embeddedLocal.directory)) {
      await embeddedLocal.copyTo(path.join(target, "local"));
    }
    return { coversLocal: embeddedLocal !== undefined };
  },

  async restore(host: CommandHost, args: { file: string; replace: boolean }): Promise<string[]> {
    const header = await readBackupHeader(args.file);
    const storage = await host.storage();
    const { db, rootKey, embeddedLocal } = storage;
    await refuseServingWithOtherKey(storage, header);
    checkBackup(header, rootKey);
    const local = localTarget(host.config, embeddedLocal);
    const notes = await restoreBackup(args.file, header, {
      pool: db.pool,
      local,
      replace: args.replace,
    });
    await sealPlainData(db.pool, rootKey);
    await host.reload();
    return notes;
  },

  async exportFiles(host: CommandHost, _args: object): Promise<Export> {
    return exportFiles(await deploymentOf(host));
  },

  async importFiles(host: CommandHost, request: ImportRequest): Promise<string[]> {
    return importFiles(await deploymentOf(host), request);
  },
};

export type CommandName = keyof typeof commands;
export type CommandArguments<Name extends CommandName> = Parameters<(typeof commands)[Name]>[1];
export type CommandResult<Name extends CommandName> = Awaited<ReturnType<(typeof commands)[Name]>>;
