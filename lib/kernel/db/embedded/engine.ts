// PGlite, with what it needs to be left running. This is the only file that reaches below its API,
// into the Emscripten module, which is one reason why package.json names one exact version.
import fs from "node:fs";
import { type Extension, PGlite } from "@electric-sql/pglite";
import { serialize } from "pg-protocol";
import { messageOf } from "@/lib/kernel/base/errors";
import { isDiskFull } from "./disk";

const SETTINGS = [
  "TimeZone=UTC",
  "shared_buffers=32MB",
  // These two only say how much log a checkpoint keeps for reuse. upkeep.ts makes the checkpoints.
  "min_wal_size=32MB",
  "max_wal_size=64MB",
  "fsync=on",
  "wal_sync_method=fsync",
  // Emscripten's fallocate reserves nothing, so a full disk would show only after the commit.
  "file_extend_method=write_zeros",
  // Every query waits for ANALYZE, so it samples 3,000 rows in place of 30,000.
  "default_statistics_target=10",
];

/** How PGlite leaves PostgreSQL's main loop after an ordinary SQL error. */
const SQL_ERROR_STATUS = 100;
/** PostgreSQL gives these two roles the same numbers everywhere. */
const OWN_ROLE = 10;
const CHECKPOINT_ROLE = 4544;

interface FileStream {
  nfd?: number;
  path: string;
}

interface NodeFileSystem {
  tryFSOperation<Result>(operation: () => Result): Result;
  stream_ops: {
    write(stream: FileStream, ...rest: unknown[]): number;
    fsync?(stream: FileStream): number;
  };
  node_ops: { mknod(parent: unknown, name: string, ...rest: unknown[]): unknown };
}

interface Internals {
  NODEFS: NodeFileSystem;
  FS: {
    analyzePath(path: string): { exists: boolean };
    readdir(path: string): string[];
    unlink(path: string): void;
  };
  _PostgresMainLoopOnce(): void;
  _SetUserIdAndSecContext(role: number, restrictions: number): void;
}

export interface EngineEvents {
  onFileUse(): void;
  onDiskFull(): void;
  /** PostgreSQL cannot go on, and this must end the process. */
  onCrash(reason: string): never;
}

export class Engine {
  /** Bytes written to the tables and the log since the start. */
  bytesWritten = 0;
  /** Set when an `UNLOGGED` table or sequence is made. */
  madeUnlogged = false;
  pglite!: PGlite;
  /** PostgreSQL writes its control file before it changes anything else. */
  private wroteControlFile = false;
  private lastWords: string | undefined;

  private constructor(private readonly events: EngineEvents) {}

  static async open(directory: string, events: EngineEvents): Promise<Engine> {
    const engine = new Engine(events);
    await engine.start(directory).catch((error: unknown) => engine.crash(error));
    return engine;
  }

  /** Each row's first column. The caller holds the session, between two requests. */
  async run(sql: string): Promise<string[]> {
    const { messages } = await this.pglite.execProtocol(serialize.query(sql));
    return messages
      .filter(({ name }) => name === "dataRow")
      .flatMap((row) => (row as typeof row & { fields: string[] }).fields.slice(0, 1));
  }

  /** The role of `local` gave up its powers for good, and no SQL could grant this one again. */
  async checkpoint(): Promise<void> {
    this.internals._SetUserIdAndSecContext(CHECKPOINT_ROLE, 0);
    try {
      await this.run("CHECKPOINT");
    } finally {
      this.internals._SetUserIdAndSecContext(OWN_ROLE, 0);
    }
  }

  /** `folder` is relative to the database's directory, and need not exist. */
  listFiles(folder: string): string[] {
    const { FS } = this.internals;
    const place = `${PGlite.paths.PGDATA}/${folder}`;
    return FS.analyzePath(place).exists
      ? FS.readdir(place).filter((name) => !name.startsWith("."))
      : [];
  }

  /** Goes through Emscripten, which remembers the files that it has seen. */
  deleteFile(folder: string, name: string): void {
    this.internals.FS.unlink(`${PGlite.paths.PGDATA}/${folder}/${name}`);
  }

  private get internals(): Internals {
    return this.pglite.Module as unknown as Internals;
  }

  private async start(directory: string): Promise<void> {
    // An extension is the one way to reach the module before recovery begins to write.
    const watch = (module: unknown): void => this.watchFiles((module as Internals).NODEFS);
    const files: Extension = {
      name: "files",
      setup: async (_pglite, options: { preRun: unknown[] }) => ({
        emscriptenOpts: { ...options, preRun: [...options.preRun, watch] },
      }),
    };
    this.pglite = await PGlite.create(directory, {
      startParams: [...PGlite.defaultStartParams, ...SETTINGS.flatMap((it) => ["-c", it])],
      extensions: { files },
      onStderr: (line) => {
        this.lastWords = /^[^[]*\[\d+\] (?:FATAL|PANIC): +(.*)/.exec(line)?.[1] ?? this.lastWords;
        return false;
      },
    });
    this.endOnCrash();
  }

  /**
   * PGlite swallows whatever its main loop throws, and calls it again. After a PANIC, such as a
   * failed write to the log, or after a stack overflow, it would do so for ever.
   */
  private endOnCrash(): void {
    const loopOnce = this.internals._PostgresMainLoopOnce.bind(this.internals);
    this.internals._PostgresMainLoopOnce = () => {
      try {
        loopOnce();
      } catch (error) {
        if ((error as { status?: number }).status === SQL_ERROR_STATUS) throw error;
        this.crash(error);
      }
    };
  }

  private crash(error: unknown): never {
    return this.events.onCrash(this.lastWords ?? messageOf(error));
  }

  private watchFiles(files: NodeFileSystem): void {
    const attempt = files.tryFSOperation.bind(files);
    files.tryFSOperation = (operation) =>
      attempt(() => {
        this.events.onFileUse();
        try {
          return operation();
        } catch (error) {
          if (isDiskFull(error)) this.events.onDiskFull();
          throw error;
        }
      });

    const write = files.stream_ops.write.bind(files.stream_ops);
    files.stream_ops.write = (stream, ...rest) => {
      const length = write(stream, ...rest);
      this.bytesWritten += length;
      this.wroteControlFile ||= stream.path.endsWith("/pg_control");
      return length;
    };

    // PGlite's fsync does nothing by itself, and a power cut would lose acknowledged writes. After a
    // crash PostgreSQL first flushes each of its thousand files. Every cancel would pay for that, and
    // only the log needs it, since recovery writes again each page that was not flushed.
    files.stream_ops.fsync = ({ nfd, path }) => {
      const needless = !this.wroteControlFile && !path.includes("/pg_wal");
      if (nfd !== undefined && !needless) files.tryFSOperation(() => fs.fdatasyncSync(nfd));
      return 0;
    };

    const create = files.node_ops.mknod.bind(files.node_ops);
    files.node_ops.mknod = (parent, name, ...rest) => {
      // An unlogged table has an "init" file, with which recovery overwrites it.
      if (name.endsWith("_init")) this.madeUnlogged = true;
      return create(parent, name, ...rest);
    };
  }
}
