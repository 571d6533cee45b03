// A thread inside every executor child. It keeps working when a script has hung the main thread, so
// it is what names that script to the parent, and what ends a child whose parent has died.
import fs from "node:fs";
import { workerData } from "node:worker_threads";
import { NO_JOB, RUNNING_JOB, SLICE_COUNT } from "./protocol";

const CHECK_INTERVAL_MS = 100;
const STDOUT = 1;

const { cells, parentPid } = workerData as { cells: Int32Array; parentPid: number };
let lastSlice = -1;
let reported = NO_JOB;

setInterval(() => {
  if (process.ppid !== parentPid) process.kill(process.pid, "SIGKILL");
  const slice = Atomics.load(cells, SLICE_COUNT);
  const stalled = slice === lastSlice ? Atomics.load(cells, RUNNING_JOB) : NO_JOB;
  lastSlice = slice;
  if (stalled === reported) return;
  reported = stalled;
  try {
    fs.writeSync(STDOUT, `${stalled}\n`);
  } catch {
    // Nobody is reading: the parent has died since the check above.
    process.kill(process.pid, "SIGKILL");
  }
}, CHECK_INTERVAL_MS);
