// Runs PGlite, which blocks its thread for the whole of a query, in a process of its own.
import fs from "node:fs";
import { PGLiteSocketServer } from "@electric-sql/pglite-socket";
import { messageOf } from "@/lib/kernel/base/errors";
import { tuneV8 } from "@/lib/kernel/base/tune-v8";
import { createDatabase, holdsDatabase } from "./database-files";
import type { Report } from "./database-process";
import { isDiskFull } from "./disk";
import { Engine } from "./engine";
import { Upkeep } from "./upkeep";
import { Heartbeat } from "./watchdog";

const [directory = "", socketPath, parentId, stuckSeconds] = process.argv.slice(2);

const UPKEEP_POLL_MS = 10_000;
/** Sync and Query. After any other message, the client is in the middle of a request. */
const ENDS_REQUEST = new Set(Buffer.from("SQ"));
const TERMINATE = "X".charCodeAt(0);
const STARTUP = 0;

function report(message: Report): void {
  if (process.connected) process.send?.(message);
}

function crash(reason: string): never {
  report({ kind: "crash", reason });
  // An orderly exit would wait for the heartbeat's thread, and could run more of PostgreSQL.
  process.kill(process.pid, "SIGKILL");
  process.exit(1);
}

process.on("uncaughtException", (error) => {
  if (isDiskFull(error)) report({ kind: "disk full" });
  crash(messageOf(error));
});

// Ctrl-C reaches the whole process group, and the parent still has rows to flush.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => {});

// Emscripten makes an Error for each file that PostgreSQL looks for and does not find.
Error.stackTraceLimit = 0;
tuneV8();

const heartbeat = new Heartbeat(Number(parentId), Number(stuckSeconds));

function open(): Promise<Engine> {
  return Engine.open(directory, {
    onFileUse: () => heartbeat.noteProgress(),
    onDiskFull: () => report({ kind: "disk full" }),
    onCrash: crash,
  });
}

const engine = await heartbeat.excuse(() =>
  holdsDatabase(directory) ? open() : createDatabase(directory, open),
);
const db = engine.pglite;
const upkeep = new Upkeep(engine, directory, (message) => report({ kind: "warning", message }));
await upkeep.catchUp();

let betweenRequests = true;

async function keepUp(): Promise<void> {
  if (!betweenRequests || !upkeep.isDue || !db.ready || db.isInTransaction()) return;
  report({ kind: "upkeep", running: true });
  await upkeep.step();
  report({ kind: "upkeep", running: false });
  setImmediate(keepUpWhenFree);
}

function keepUpWhenFree(): void {
  void db.runExclusive(keepUp);
}

// The socket server passes each message here. Under steady load, a timer would never find a gap.
const execute = db.execProtocolRawStream.bind(db);
db.execProtocolRawStream = async (message, options) => {
  await execute(message, options);
  const [type = STARTUP] = message;
  if (type === STARTUP || type === TERMINATE) return;
  betweenRequests = ENDS_REQUEST.has(type);
  await keepUp();
};
setInterval(keepUpWhenFree, UPKEEP_POLL_MS).unref();

// The parent keeps one connection. The spare places are for one that has not finished closing.
const server = new PGLiteSocketServer({ db, path: socketPath, maxConnections: 8 });
await server.start();

// The copy blocks the only thread that writes, so it is as consistent as a database after a crash.
process.on("message", ({ copyTo: target }: { copyTo: string }) => {
  heartbeat
    .excuse(() => fs.cpSync(directory, target, { recursive: true }))
    .then(
      () => report({ kind: "copied", target }),
      (error: unknown) => report({ kind: "copied", target, error: messageOf(error) }),
    );
});
process.once("disconnect", () => void db.close().finally(() => process.exit(0)));
report({ kind: "ready" });
