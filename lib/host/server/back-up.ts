import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { Database } from "@/lib/kernel/db/database";
import { keyPathIn } from "@/lib/kernel/db/embedded/data-directory";
import { EmbeddedPostgres } from "@/lib/kernel/db/embedded/embedded-postgres";
import { writeBackup } from "@/lib/host/transfer/backup";
import { runCommand } from "./command-channel";
import type { Config } from "./config";
import { withCommandScope } from "./command-scope";
import { connectStorage } from "./storage";

/** An embedded database is read from a copy, which leaves its one connection to the server. */
export function backUpTo(file: string, config: Config): Promise<void> {
  return withCommandScope(async (log, lifecycle) => {
    if (config.databaseUrl) {
      const { db } = await connectStorage(config, log, lifecycle);
      return writeBackup(file, { pool: db.pool, coversLocal: false });
    }
    const copy = fs.mkdtempSync(path.join(os.tmpdir(), "portico-"));
    lifecycle.onStop(() => fs.rmSync(copy, { recursive: true }));
    const { coversLocal } = await runCommand(config, "copyEmbedded", { target: copy });
    const main = new EmbeddedPostgres(path.join(copy, "main"), copy, log);
    lifecycle.onStop(() => main.stop());
    await main.start();
    const db = new Database(main.connection, true, log);
    lifecycle.onStop(() => db.close());
    const local = path.join(copy, "local");
    const keyPath = keyPathIn(config.dataDir);
    await writeBackup(file, {
      pool: db.pool,
      coversLocal,
      localDirectory: fs.existsSync(local) ? local : undefined,
      keyPath: fs.existsSync(keyPath) ? keyPath : undefined,
    });
  });
}
