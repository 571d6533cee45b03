/**
 * How the server sees what a child's thread is doing, even when a script has hung it.
 *
 * A hung child sends no message, and it has no second thread to speak for it, because a thread
 * would escape Node's permission model. So the child notes each slice before it starts it, by
 * overwriting twelve bytes of a file that has no name and that both processes hold open. That wakes
 * nobody, and the server reads the bytes when its watchdog runs.
 */
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { NO_JOB, PULSE_FD } from "./protocol";

/** It is memory, and a container has it even when its own files are read-only. */
const SHARED_MEMORY = "/dev/shm";

export interface Beat {
  /** Changes with each slice. */
  slice: number;
  /** The job that has the thread, or `NO_JOB`. */
  job: number;
  /** How many more have used up a slice, and want another. */
  paused: number;
}

/** The child's end. */
export class PulseWriter {
  private readonly cells = new Int32Array(3);
  private slice = 0;

  write(job: number, paused: number): void {
    this.cells[0] = ++this.slice;
    this.cells[1] = job;
    this.cells[2] = paused;
    fs.writeSync(PULSE_FD, this.cells, 0, this.cells.byteLength, 0);
  }
}

function openUnnamed(directory: string): number {
  const file = path.join(directory, `portico-pulse-${randomUUID()}`);
  const fd = fs.openSync(file, "wx+", 0o600);
  fs.unlinkSync(file);
  return fd;
}

function isWritable(directory: string): boolean {
  try {
    fs.accessSync(directory, fs.constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** The server's end. */
export class PulseReader {
  readonly fd = openUnnamed(isWritable(SHARED_MEMORY) ? SHARED_MEMORY : os.tmpdir());
  private readonly cells = new Int32Array(3);

  read(): Beat {
    fs.readSync(this.fd, this.cells, 0, this.cells.byteLength, 0);
    const [slice = 0, job = NO_JOB, paused = 0] = this.cells;
    return { slice, job, paused };
  }

  close(): void {
    fs.closeSync(this.fd);
  }
}
