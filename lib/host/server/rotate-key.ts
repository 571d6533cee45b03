import fs from "node:fs/promises";
import { readEnvironment } from "@/lib/kernel/base/environment";
import { StartError } from "@/lib/kernel/base/errors";
import { generateRootSecret, RootKey } from "@/lib/kernel/base/root-key";
import { KEY_SECTION } from "@/lib/kernel/db/key-check";
import { DAY_MS } from "@/lib/kernel/base/time";
import { Sealer } from "@/lib/access/secrets/sealer";
import { resealSecrets } from "@/lib/access/secrets/sealing";
import { withCommandScope } from "./command-scope";
import { type Config, secretKeySchema } from "./config";
import { connectStorage, prepareStorage } from "./storage";

/** It takes as long as there is kept data, and nobody waits for it but the operator. */
const RESEALING_TIMEOUT_MS = DAY_MS;

/** The files that an embedded deployment's key and its previous one are in. */
interface KeyFiles {
  current: string;
  retired: string;
}

function keyFilesAt(keyPath: string): KeyFiles {
  const now = new Date().toISOString().replaceAll(/[-:.]/g, "");
  return { current: keyPath, retired: `${keyPath}.until-${now}` };
}

/** Resolves with the files that it wrote, or undefined when the key is the operator's to set. */
export function rotateRootKey(config: Config): Promise<KeyFiles | undefined> {
  const { PORTICO_NEW_SECRET_KEY: given } = readEnvironment(config.env, {
    PORTICO_NEW_SECRET_KEY: secretKeySchema.optional(),
  });
  if (config.secretKey && !given) {
    throw new StartError("PORTICO_NEW_SECRET_KEY: set it to the new root key.");
  }
  const secret = given ?? generateRootSecret();
  const newKey = new RootKey(secret);

  return withCommandScope(async (log, lifecycle) => {
    const storage = await connectStorage(config, log, lifecycle);
    await prepareStorage(storage);
    const { db, rootKey, directory } = storage;
    // A replica that still had the old key would store secrets that nobody could read.
    if (await db.isUsedByOthers()) {
      throw new StartError("Stop every replica before you change the root key.");
    }
    const keyPath = config.secretKey ? undefined : directory?.keyPath;
    // On disk before the commit, so that no crash leaves the data under a key that nobody has.
    if (keyPath) await fs.writeFile(`${keyPath}.new`, `${secret}\n`, { mode: 0o600, flush: true });
    await db.transaction(async (tx) => {
      await resealSecrets(tx, rootKey, newKey);
      await new Sealer(rootKey).resealAll(tx, new Sealer(newKey));
      const data = { value: JSON.stringify(newKey.fingerprint) };
      await tx.setting.update({ where: { section: KEY_SECTION }, data });
    }, RESEALING_TIMEOUT_MS);
    if (!keyPath) return undefined;
    // The file may be the only copy of the key that every backup so far needs.
    const files = keyFilesAt(keyPath);
    await fs.copyFile(keyPath, files.retired, fs.constants.COPYFILE_EXCL);
    await fs.rename(`${keyPath}.new`, keyPath);
    return files;
  });
}
