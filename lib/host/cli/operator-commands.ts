import fs from "node:fs";
import path from "node:path";
import { StartError } from "@/lib/kernel/base/errors";
import { RootKey } from "@/lib/kernel/base/root-key";
import { readKeyIn } from "@/lib/kernel/db/embedded/data-directory";
import { backUpTo } from "@/lib/host/server/back-up";
import { runCommand } from "@/lib/host/server/command-channel";
import { type Config, type Flags, readConfig } from "@/lib/host/server/config";
import { rotateRootKey } from "@/lib/host/server/rotate-key";
import { readBackupHeader } from "@/lib/host/transfer/backup-file";
import { checkBackup } from "@/lib/host/transfer/restore";
import type { FolderTarget } from "./folder-commands";

/** A command that is run in the wrong folder must not make a new, empty deployment there. */
function existingDeployment(flags: Flags): Config {
  const config = readConfig(process.env, flags);
  if (config.databaseUrl || fs.existsSync(path.join(config.dataDir, "main"))) return config;
  throw new StartError(
    `There is no Portico data in ${config.dataDir}. Set --data-dir or DATABASE_URL.`,
  );
}

export async function backUp(file: string, flags: Flags): Promise<void> {
  const config = existingDeployment(flags);
  if (!fs.existsSync(path.dirname(file))) {
    throw new StartError(`The folder ${path.dirname(file)} does not exist.`);
  }
  await backUpTo(path.resolve(file), config);
  console.log(`Wrote ${file}. Restoring it needs the root key, which is not in it.`);
  if (config.localDatabaseUrl) {
    console.log("The `local` database is on a server and is not in it: back that up with pg_dump.");
  }
}

export async function restore(file: string, flags: Flags & { replace?: boolean }): Promise<void> {
  const config = readConfig(process.env, flags);
  const secret = config.secretKey ?? (await readKeyIn(config.dataDir));
  checkBackup(await readBackupHeader(file), secret ? new RootKey(secret) : undefined);
  const notes = await runCommand(config, "restore", {
    file: path.resolve(file),
    replace: flags.replace ?? false,
  });
  const reminder = config.secretKey ? " Run Portico with this same PORTICO_SECRET_KEY." : "";
  console.log([`Restored ${file}.${reminder}`, ...notes].join("\n"));
}

export function localTarget(flags: Flags): FolderTarget {
  const config = existingDeployment(flags);
  return {
    exportFiles: () => runCommand(config, "exportFiles", {}),
    importFiles: (request) => runCommand(config, "importFiles", request),
  };
}

export async function resetPassword(email: string, flags: Flags): Promise<void> {
  const password = await runCommand(existingDeployment(flags), "resetPassword", { email });
  console.log(`The new password for ${email} is:\n${password}`);
}

export async function rotateKey(flags: Flags): Promise<void> {
  const files = await rotateRootKey(existingDeployment(flags));
  console.log(
    files
      ? `The new root key is in ${files.current}, and the old one in ${files.retired}.`
      : "The root key has changed. Start Portico with the new key as PORTICO_SECRET_KEY.",
  );
  console.log("Everyone must sign in again. Older backups still need the old key.");
}
