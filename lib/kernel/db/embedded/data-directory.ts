import { once } from "node:events";
import { existsSync } from "node:fs";
import fs from "node:fs/promises";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import lockfile from "proper-lockfile";
import { StartError } from "@/lib/kernel/base/errors";
import { generateRootSecret } from "@/lib/kernel/base/root-key";

const LOCK_SOCKET = "lock.sock";

export function keyPathIn(directory: string): string {
  return path.join(directory, "secret.key");
}

export async function readKeyIn(directory: string): Promise<string | undefined> {
  const file = keyPathIn(directory);
  return existsSync(file) ? (await fs.readFile(file, "utf8")).trim() : undefined;
}

function turnAway(socket: net.Socket): void {
  socket.destroy();
}

/**
 * A socket's path holds about 100 bytes and a data directory's may be longer, so sockets are
 * reached through a link in a private temporary directory.
 */
async function withShortPath<Result>(
  directory: string,
  use: (socketPath: string) => Promise<Result>,
): Promise<Result> {
  const temporary = await fs.mkdtemp(path.join(os.tmpdir(), "portico-"));
  try {
    await fs.symlink(directory, path.join(temporary, "data"));
    return await use(path.join(temporary, "data", LOCK_SOCKET));
  } finally {
    await fs.rm(temporary, { recursive: true });
  }
}

/** Connects to the process that holds `directory`, if one does. */
export function connectToHolder(directory: string): Promise<net.Socket | undefined> {
  return withShortPath(directory, async (socketPath) => {
    const socket = net.connect(socketPath);
    try {
      await once(socket, "connect");
      return socket;
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === "ENOENT" || code === "ECONNREFUSED") return undefined;
      throw error;
    }
  });
}

/**
 * Sole use of a data directory. The lock is a listening socket in it, which the system closes the
 * moment that its process dies: it is never stale, and commands reach the holder through it.
 */
export class DataDirectory {
  private constructor(
    readonly path: string,
    private readonly lock: net.Server,
    /** A private directory with a short path, for the embedded databases' sockets. */
    readonly socketsPath: string,
  ) {}

  static async acquire(directory: string): Promise<DataDirectory> {
    await fs.mkdir(directory, { recursive: true, mode: 0o700 });
    // Replacing a dead holder's socket takes two steps, which racing starts must not interleave.
    const unlock = await lockfile.lock(directory, {
      lockfilePath: path.join(directory, "starting.lock"),
      stale: 5_000,
      retries: { retries: 80, factor: 1, minTimeout: 100 },
    });
    try {
      const holder = await connectToHolder(directory);
      if (holder) {
        holder.destroy();
        throw new StartError(
          `Another Portico is using ${directory}. Stop it, or choose another --data-dir.`,
        );
      }
      await fs.rm(path.join(directory, LOCK_SOCKET), { force: true });
      const lock = net.createServer({ allowHalfOpen: true }, (socket) => {
        socket.on("error", () => {});
      });
      lock.on("connection", turnAway);
      await withShortPath(directory, (socketPath) => once(lock.listen(socketPath), "listening"));
      await fs.chmod(path.join(directory, LOCK_SOCKET), 0o600);
      const sockets = await fs.mkdtemp(path.join(os.tmpdir(), "portico-"));
      return new DataDirectory(directory, lock, sockets);
    } finally {
      await unlock();
    }
  }

  get keyPath(): string {
    return keyPathIn(this.path);
  }

  /** Makes the root key of an embedded deployment, on its first start. */
  async createKey(): Promise<string> {
    const secret = generateRootSecret();
    await fs.writeFile(this.keyPath, `${secret}\n`, { mode: 0o600, flush: true });
    return secret;
  }

  /** Until this is called, whoever connects learns only that the directory is taken. */
  onVisitor(receive: (socket: net.Socket) => void): void {
    this.lock.off("connection", turnAway).on("connection", receive);
  }

  async release(): Promise<void> {
    await fs.rm(this.socketsPath, { recursive: true, force: true });
    await fs.rm(path.join(this.path, LOCK_SOCKET), { force: true });
    this.lock.close();
  }
}
