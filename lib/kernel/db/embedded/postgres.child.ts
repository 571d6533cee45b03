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

const SETTINGS = [
  "TimeZone=UTC",
  "shared_buffers=32MB",
  "max_wal_size=128MB",
  "fsync=on",
  "wal_sync_method=fsync",
];

/** Emscripten's view of a file on disk. It has no `nfd` for a directory. */
interface NodeFileSystem {
  NODEFS: { stream_ops: { fsync?(stream: { nfd?: number }): number } };
}

const db = await PGlite.create(dataDirectory, {
  startParams: [...PGlite.defaultStartParams, ...SETTINGS.flatMap((setting) => ["-c", setting])],
});
fs.rmSync(unfinishedMark, { force: true });

// PGlite's fsync does nothing by itself, and a power cut would lose acknowledged writes.
(db.Module as unknown as NodeFileSystem).NODEFS.stream_ops.fsync = ({ nfd }) => {
  if (nfd !== undefined) fs.fdatasyncSync(nfd);
  return 0;
};

// The parent keeps one connection. The spare places are for one that has not finished closing.
const server = new PGLiteSocketServer({ db, path: socketPath, maxConnections: 8 });
await server.start();

// The copy blocks the only thread that writes, so it is as consistent as a database after a crash.
process.on("message", ({ copyTo }: { copyTo: string }) => {
  try {
    fs.cpSync(dataDirectory, copyTo, { recursive: true });
    process.send?.({ copyTo });
  } catch (error) {
    process.send?.({ copyTo, error: String(error) });
  }
});
process.once("disconnect", () => void db.close().finally(() => process.exit(0)));
process.send?.("ready");
