import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import type { Readable } from "node:stream";
import { childEntry } from "@/lib/kernel/base/paths";
import { HEARTBEAT_FD, whenSilent } from "./watchdog";

const STOP_DEADLINE_MS = 5_000;
const KEPT_ERROR_OUTPUT = 2_000;

/** What postgres.child.ts tells its parent. */
export type Report =
  | { kind: "ready" }
  | { kind: "upkeep"; running: boolean }
  | { kind: "disk full" }
  | { kind: "warning"; message: string }
  | { kind: "crash"; reason: string }
  | { kind: "copied"; target: string; error?: string };

interface ProcessOptions {
  directory: string;
  socketPath: string;
  stuckSeconds: number;
  onDiskFull(): void;
  onWarning(message: string): void;
}

/** One life of an embedded database's process. It is killed if it hangs. */
export class DatabaseProcess {
  /** Resolves with false if the process ends first. */
  readonly ready: Promise<boolean>;
  /** Resolves with the reason, in a few words. */
  readonly ended: Promise<string>;
  /** Whether a write failed for lack of room, and nothing has been heard since but its end. */
  diskIsFull = false;
  private readonly child: ChildProcess;
  private reason: string | undefined;
  private isReady = false;
  private inUpkeep = false;

  constructor(private readonly options: ProcessOptions) {
    const { directory, socketPath, stuckSeconds } = options;
    const args = [path.resolve(directory), socketPath, `${process.pid}`, `${stuckSeconds}`];
    const child = (this.child = fork(childEntry("postgres"), args, {
      env: { TZ: "UTC", NODE_ENV: "production" },
      execArgv: [],
      stdio: ["ignore", "ignore", "pipe", "ipc", "pipe"],
    }));
    let errorOutput = "";
    child.stderr?.on("data", (chunk: Buffer) => {
      errorOutput = (errorOutput + chunk.toString()).slice(-KEPT_ERROR_OUTPUT);
    });
    child.on("message", (report: Report) => this.receive(report));
    const beats = child.stdio[HEARTBEAT_FD] as Readable;
    whenSilent(beats, () => {
      this.reason = "it hung";
      child.kill("SIGKILL");
    });
    // The channel closes after the last report, which "exit" can overtake.
    this.ended = Promise.all([once(child, "exit"), once(child, "disconnect")]).then(
      ([[code, signal]]) =>
        this.reason ?? (errorOutput.trim() || `it ended with ${signal ?? code}`),
      String,
    );
    this.ready = this.next((report) => report.kind === "ready").then(Boolean);
  }

  /** Resolves with what went wrong, if anything did. */
  async copyTo(target: string): Promise<string | undefined> {
    const copied = this.next((report) => report.kind === "copied" && report.target === target);
    this.child.send({ copyTo: target }, () => {});
    const answer = await copied;
    return answer?.kind === "copied" ? answer.error : this.ended;
  }

  /** Undefined unless a step of upkeep is running. */
  endOfUpkeep(): Promise<unknown> | undefined {
    return this.inUpkeep ? this.next((report) => report.kind === "upkeep") : undefined;
  }

  async kill(): Promise<void> {
    this.child.kill("SIGKILL");
    await this.ended;
  }

  /** Lets it close the database, unless it is still starting or takes too long. */
  async close(): Promise<void> {
    if (!this.isReady) return this.kill();
    const timer = setTimeout(() => this.child.kill("SIGKILL"), STOP_DEADLINE_MS);
    if (this.child.connected) this.child.disconnect();
    await this.ended;
    clearTimeout(timer);
  }

  private receive(report: Report): void {
    if (report.kind === "ready") this.isReady = true;
    if (report.kind === "upkeep") this.inUpkeep = report.running;
    if (report.kind === "crash") this.reason = report.reason;
    if (report.kind === "warning" && !this.diskIsFull) this.options.onWarning(report.message);
    if (report.kind === "disk full") this.options.onDiskFull();
    if (report.kind !== "crash") this.diskIsFull = report.kind === "disk full";
  }

  /** The next report that is `wanted`, or undefined if the process ends first. */
  private next(wanted: (report: Report) => boolean): Promise<Report | undefined> {
    return new Promise((resolve) => {
      const listen = (report: Report): void => {
        if (!wanted(report)) return;
        this.child.off("message", listen);
        resolve(report);
      };
      this.child.on("message", listen);
      void this.ended.then(() => resolve(undefined));
    });
  }
}
