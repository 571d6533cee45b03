import fs from "node:fs/promises";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import pg from "pg";
import { outage } from "@/lib/kernel/base/outage";
import type { Logger } from "@/lib/kernel/telemetry/logger";
import { checkVersion, createDatabase, holdsDatabase } from "./database-files";
import { DatabaseProcess } from "./database-process";
import { diskFullMessage, MIB, sizeOf } from "./disk";

const SOCKET_NAME = ".s.PGSQL.5432";
/** How long a query may compute, without touching a file, before it counts as a hang. */
export const STUCK_SECONDS = 30;
/** A start costs a second of CPU, so after one that failed, callers get its error for this long. */
const RETRY_MS = 2_000;
const DISK_FULL_LOG_MS = 60_000;
/** An empty database has 40 MiB. */
const LARGE_BYTES = 96 * MIB;

/**
 * A PostgreSQL (PGlite) in a child process, reached with the ordinary `pg` driver.
 *
 * It is one backend with one session, so give it one connection. It ignores `statement_timeout`
 * and cancel requests, so `cancel` ends the process. A process that crashes or hangs ends too.
 * The next connection starts another, which recovers every commit from the log.
 */
export class EmbeddedPostgres {
  /** Settings for a `pg.Pool`, whose connections first start the database if it is not running. */
  readonly connection: pg.PoolConfig;
  /** Whether it accepts connections now. */
  isRunning = false;
  private process: DatabaseProcess | undefined;
  private previousEnd: Promise<unknown> = Promise.resolve();
  private starting: Promise<void> | undefined;
  private holder: pg.Client | undefined;
  private everWanted = false;
  private stopped = false;
  private diskFullLoggedAt = -Infinity;

  /** The socket takes no password, so `socketDirectory` must be inside one of mode 0700. */
  constructor(
    readonly directory: string,
    private readonly socketDirectory: string,
    private readonly log: Logger,
    private readonly stuckSeconds = STUCK_SECONDS,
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
    this.everWanted = true;
    return (this.starting ??= this.launch());
  }

  /**
   * Does now what could make a later start slow: creating the database, or recovering and reclaiming
   * a large one. It gives the memory back afterwards, unless a caller has come meanwhile.
   */
  async prepare(): Promise<void> {
    if (holdsDatabase(this.directory) && sizeOf(this.directory) < LARGE_BYTES) return;
    await (this.starting ??= this.launch());
    if (!this.everWanted) await this.detach()?.close();
  }

  /** Creates it as a copy of a database that is still empty, which is many times faster. */
  createFrom(empty: EmbeddedPostgres): Promise<void> {
    return createDatabase(this.directory, () => empty.copyTo(this.directory));
  }

  /** Copies the database as it is now. Queries wait for the copy, and none fails. */
  async copyTo(target: string): Promise<void> {
    await this.start();
    const problem = this.process ? await this.process.copyTo(target) : "it exited";
    if (problem) throw new Error(`Could not copy the embedded database: ${problem}`);
  }

  /**
   * Stops the running statement. While upkeep runs, no statement does, so this only waits for that
   * step: cutting it short would have it begin again at every start. The caller then asks again.
   */
  async cancel(): Promise<void> {
    if (this.holder) return;
    await (this.process?.endOfUpkeep() ?? this.detach()?.kill());
  }

  /**
   * Ignores cancels until `client` ends. Its open transaction keeps every other statement from
   * starting, so a caller who tires of waiting would end that transaction, and nothing of its own.
   */
  reserveFor(client: pg.Client): void {
    this.holder = client.once("end", () => (this.holder = undefined));
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await this.detach()?.close();
    await this.previousEnd;
  }

  private detach(): DatabaseProcess | undefined {
    const { process } = this;
    if (!process) return undefined;
    this.previousEnd = process.ended;
    this.process = undefined;
    this.starting = undefined;
    this.isRunning = false;
    return process;
  }

  private async launch(): Promise<void> {
    const process = await this.spawn().catch((error: unknown) => {
      this.starting = undefined;
      throw error;
    });
    if (await process.ready) {
      this.isRunning = this.process === process;
      void process.ended.then((reason) => this.noteEnd(process, reason));
      return;
    }
    const reason = await process.ended;
    // Until then, `starting` holds this failure.
    void delay(RETRY_MS, undefined, { ref: false }).then(() => this.noteEnd(process, reason));
    const why = process.diskIsFull ? "the disk is full" : reason;
    throw outage(`The embedded database did not start: ${why}.`);
  }

  private noteEnd(process: DatabaseProcess, reason: string): void {
    if (this.process !== process) return;
    this.detach();
    if (process.diskIsFull) return;
    this.log.error({ directory: this.directory }, `The embedded database exited: ${reason}`);
  }

  private async spawn(): Promise<DatabaseProcess> {
    const { directory, socketDirectory, stuckSeconds } = this;
    const socketPath = path.join(socketDirectory, SOCKET_NAME);
    // PGlite does not lock its directory, and two processes in it lose rows.
    await this.previousEnd;
    if (!this.stopped) {
      checkVersion(directory);
      await fs.mkdir(socketDirectory, { recursive: true, mode: 0o700 });
      await fs.rm(socketPath, { force: true });
    }
    if (this.stopped) throw outage("The embedded database has stopped.");
    return (this.process = new DatabaseProcess({
      directory,
      socketPath,
      stuckSeconds,
      onDiskFull: () => this.logDiskFull(),
      onWarning: (message) => this.log.warn({ directory }, message),
    }));
  }

  private logDiskFull(): void {
    if (performance.now() - this.diskFullLoggedAt < DISK_FULL_LOG_MS) return;
    this.diskFullLoggedAt = performance.now();
    this.log.error(diskFullMessage(path.dirname(this.directory)));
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
