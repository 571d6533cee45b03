// Finds a database's process that hangs. Its main thread is blocked during every query, so a second
// thread sends the heartbeat. The beats end when the process is stopped or frozen, and also when the
// main thread has neither touched a file nor returned to its event loop for too long.
import type { Readable } from "node:stream";
import { Worker } from "node:worker_threads";

/** The pipe for the beats, after the three standard ones and Node's own channel. */
export const HEARTBEAT_FD = 4;

const BEAT_MS = 250;
const PARENT_CHECK_MS = 50;
const SILENT_SECONDS = 5;
/** Node itself can take long to load on a busy machine. */
const SECONDS_TO_FIRST_BEAT = 30;

const PROGRESSED = 0;
const EXCUSED = 1;

const THREAD = `
  const { flags, parentId, allowedBeats } = require("node:worker_threads").workerData;
  setInterval(() => {
    if (process.ppid !== parentId) process.kill(process.pid, "SIGKILL");
  }, ${PARENT_CHECK_MS});
  let idleBeats = 0;
  setInterval(() => {
    const working = Atomics.exchange(flags, ${PROGRESSED}, 0) || Atomics.load(flags, ${EXCUSED});
    idleBeats = working ? 0 : idleBeats + 1;
    if (idleBeats <= allowedBeats) require("node:fs").write(${HEARTBEAT_FD}, ".", () => {});
  }, ${BEAT_MS})`;

/** The child's half. It also ends the child when the parent is gone, even during an endless query. */
export class Heartbeat {
  private readonly flags = new Int32Array(new SharedArrayBuffer(8));

  constructor(parentId: number, stuckSeconds: number) {
    const allowedBeats = (stuckSeconds * 1000) / BEAT_MS;
    const workerData = { flags: this.flags, parentId, allowedBeats };
    new Worker(THREAD, { eval: true, workerData }).unref();
    setInterval(() => this.noteProgress(), BEAT_MS).unref();
  }

  noteProgress(): void {
    Atomics.store(this.flags, PROGRESSED, 1);
  }

  /** For work that may take any time, and whose progress cannot be seen. */
  async excuse<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    Atomics.add(this.flags, EXCUSED, 1);
    try {
      return await work();
    } finally {
      Atomics.sub(this.flags, EXCUSED, 1);
    }
  }
}

/**
 * The parent's half. It counts its own ticks and reads no clock, so a machine that slept, or a
 * parent that was itself held up, does not make a healthy child look silent.
 */
export function whenSilent(beats: Readable, onSilence: () => void): void {
  let secondsLeft = SECONDS_TO_FIRST_BEAT;
  const timer = setInterval(() => {
    if (secondsLeft-- === 0) onSilence();
  }, 1000).unref();
  beats.on("data", () => (secondsLeft = SILENT_SECONDS));
  beats.on("error", () => {}).on("close", () => clearInterval(timer));
}
