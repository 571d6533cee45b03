// Runs PGlite, which blocks its thread for the whole of a query, in a process of its own.
import fs from "node:fs";
import { Worker } from "node:worker_threads";
import { PGlite } from "@electric-sql/pglite";
import { PGLiteSocketServer } from "@electric-sql/pglite-socket";

const [dataDirectory = "", socketPath, parentId] = process.argv.slice(2);

// A thread of its own notices that the parent is gone, even while a query never ends.
const WATCH_PARENT = `setInterval(() => {
  if (process.ppid !== ${Number(parentId)}) process.kill(process.pid, "SIGKILL");
}, 50)`;
new Worker(WATCH_PARENT, { eval: true }).unref();

// Ctrl-C reaches the whole process group, and the parent still has rows to flush.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => {});

// A first start that is cut short leaves half a directory, which holds nobody's data yet.
const unfinishedMark = `${dataDirectory}.unfinished`;
if (fs.existsSync(unfinishedMark)) fs.rmSync(dataDirectory, { recursive: true, force: true });
if (!fs.existsSync(dataDirectory)) fs.writeFileSync(unfinishedMark, "");

const db = await PGlite.create(dataDirectory, {
  startParams: [
    ...PGlite.defaultStartParams,
    ...["TimeZone=UTC", "shared_buffers=32MB", "max_wal_size=128MB"].flatMap((set) => ["-c", set]),
  ],
});
fs.rmSync(unfinishedMark, { force: true });

// The parent keeps one connection. The spare places are for one that has not finished closing.
const server = new PGLiteSocketServer({ db, path: socketPath, maxConnections: 8 });
await server.start();

process.once("disconnect", () => void db.close().finally(() => process.exit(0)));
process.send?.("ready");
