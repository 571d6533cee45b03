import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs/promises";
import path from "node:path";
import pg from "pg";
import { childEntry } from "@/lib/kernel/base/paths";
import type { Logger } from "@/lib/kernel/telemetry/logger";

const STOP_DEADLINE_MS = 5_000;
const SOCKET_NAME = ".s.PGSQL.5432";
const KEPT_ERROR_OUTPUT = 2_000;

interface Running {
  child: ChildProcess;
  ready: Promise<void>;
  exited: Promise<unknown>;
}

/**
 * A PostgreSQL (PGlite) in a child process, reached with the ordinary `pg` driver.
 *
 * It is one backend with one session, so give it one connection. It ignores `statement_timeout`
 * and cancel requests: `kill` is how a query is cancelled. It starts again on the next connection.
 */
export class EmbeddedPostgres {
  /** Settings for a `pg.Pool`, whose connections first start the database if it is not running. */
  readonly connection: pg.PoolConfig;
  private running: Running | undefined;
  private previousExit: Promise<unknown> = Promise.resolve();
  private starting: Promise<void> | undefined;
  private stopped = false;

  /** The socket takes no password, so `socketDirectory` must be inside one of mode 0700. */
  constructor(
    readonly directory: string,
    private readonly socketDirectory: string,
    private readonly log: Logger,
  ) {
    this.connection = {
      host: socketDirectory,
      port: 5432,
      user: "postgres",
      database: "postgres",
      ssl: false,
      Client: clientThatStarts(() => this.start()),
    };
  }

  /** Resolves once it accepts connections. The very first start takes some seconds. */
  start(): Promise<void> {
    if (this.stopped) return Promise.reject(new Error("The embedded database has stopped."));
    return (this.starting ??= this.launch());
  }

  /** Copies the database as it is now. Queries wait for the copy, and none fails. */
  async copyTo(target: string): Promise<void> {
    await this.start();
    const { child, exited } = this.running ?? {};
    const problem = await new Promise<string | undefined>((resolve) => {
      child?.on("message", function onAnswer(answer: { copyTo: string; error?: string }) {
        if (answer.copyTo !== target) return;
        child.off("message", onAnswer);
        resolve(answer.error);
      });
      child?.send({ copyTo: target });
      void Promise.resolve(exited).then(() => resolve("it exited"));
    });
    if (problem) throw new Error(`Could not copy the embedded database: ${problem}`);
  }

  /** Ends it at once. Whatever was committed is recovered from its log at the next start. */
  async kill(): Promise<void> {
    const { running } = this;
    if (!running) return;
    this.forget(running);
    running.child.kill("SIGKILL");
    await running.exited;
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await this.starting?.catch(() => {});
    const { running } = this;
    if (!running) return;
    this.forget(running);
    const timer = setTimeout(() => running.child.kill("SIGKILL"), STOP_DEADLINE_MS);
    if (running.child.connected) running.child.disconnect();
    await running.exited;
    clearTimeout(timer);
  }

  private forget(running: Running): void {
    this.previousExit = running.exited;
    this.running = undefined;
    this.starting = undefined;
  }

  private async launch(): Promise<void> {
    try {
      // PGlite does not lock its directory, and two processes in it lose rows.
      await this.previousExit;
      await this.prepareSocket();
    } catch (error) {
      this.starting = undefined;
      throw error;
    }
    const running = (this.running = this.spawn());
    void running.exited.then(() => {
      if (this.running !== running) return;
      this.log.error({ directory: this.directory }, "The embedded database exited");
      this.forget(running);
    });
    await running.ready;
  }

  private async prepareSocket(): Promise<void> {
    await fs.mkdir(this.socketDirectory, { recursive: true, mode: 0o700 });
    await fs.rm(path.join(this.socketDirectory, SOCKET_NAME), { force: true });
  }

  private spawn(): Running {
    const socketPath = path.join(this.socketDirectory, SOCKET_NAME);
    const child = fork(childEntry("postgres"), [this.directory, socketPath, `${process.pid}`], {
      env: { TZ: "UTC", NODE_ENV: "production" },
      execArgv: [],
      stdio: ["ignore", "ignore", "pipe", "ipc"],
    });
    let errorOutput = "";
    child.stderr?.on("data", (chunk: Buffer) => {
      errorOutput = (errorOutput + chunk.toString()).slice(-KEPT_ERROR_OUTPUT);
    });
    const exited = once(child, "exit").catch((error: unknown) => error);
    const ready = new Promise<void>((resolve, reject) => {
      child.once("message", () => resolve());
      void exited.then(() => {
        reject(new Error(`The embedded database did not start. ${errorOutput}`.trim()));
      });
    });
    return { child, ready, exited };
  }
}

function clientThatStarts(start: () => Promise<void>): new () => pg.ClientBase {
  return class extends pg.Client {
    override connect(): Promise<pg.Client>;
    override connect(callback: (error: Error) => void): void;
    override connect(callback?: (error: Error) => void): Promise<pg.Client> | void {
      if (!callback) return start().then(() => super.connect());
      start().then(() => super.connect(callback), callback);
    }
  };
}
