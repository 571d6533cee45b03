/**
 * The second wall around scripts: what holds if a bug in the compiler lets one run JavaScript.
 *
 * Two things are put up, each where the machine allows it, and neither needs any set-up.
 *
 * 1. Node's permission model. The process may read Portico's code and nothing else. It may not
 *    write a file, start a process or a thread, or load an addon. The model says nothing about
 *    sockets, so it does not keep a script from the network or from the embedded database.
 * 2. Linux's namespaces. The process has a network of its own, with nothing on it. Its root
 *    directory is new too, and holds only Node, the system's libraries and Portico's code, all
 *    read-only. The data directory and the databases' sockets are not there to be opened.
 *
 * The namespaces come from `unshare`, which every common Linux has. Each program in the chain
 * replaces the one before it, so the process that the server started is the Node process itself.
 * The server can therefore kill, renice and measure it by its id, as it would any other child.
 * Bubblewrap would put a process in between, and is seldom installed.
 */
import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";

export interface Command {
  file: string;
  args: string[];
}

export interface Walls {
  /** Why there are no namespaces, when there are none. The permission model is always up. */
  whyNoNamespaces?: string;
  /** The command that runs Node with these arguments, inside the walls. */
  around(nodeArgs: string[]): Command;
}

interface WallPlan {
  /** The child's bundle, in the package's `dist`. It may read that folder. */
  entry: string;
  dataDir: string;
}

const PROBE_TIMEOUT_MS = 30_000;
const SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin";
/** Node finds its own libraries and its stack through /proc. */
const SYSTEM_FILES = ["/usr", "/lib", "/lib64", "/etc/ld.so.cache", "/proc"];

/**
 * Builds the new root over /sys, a directory that always exists and that nothing here is taken from.
 * It reads pairs of arguments up to "--". Mounting needs the rights of a namespace's root user, so
 * the second `unshare` gives those up again before Node starts.
 */
const ENTER = `set -e
mount -n -t tmpfs -o mode=755,size=1m portico /sys
while [ "$1" != -- ]; do
  case $1 in
    show) mount -n --rbind -o X-mount.mkdir,ro,nosuid,nodev "$2" "/sys$2" ;;
    file) mkdir -p "/sys\${2%/*}"; : >"/sys$2"; mount -n --bind -o ro,nosuid,nodev "$2" "/sys$2" ;;
    hide) [ ! -d "/sys$2" ] || mount -n -t tmpfs -o mode=755,size=1m portico "/sys$2" ;;
  esac
  shift 2
done
shift
exec unshare --user --root=/sys /usr/bin/env -i "$@"`;

function isWithin(file: string, directory: string): boolean {
  return file === directory || file.startsWith(path.join(directory, path.sep));
}

function permissionFlags(folder: string, manifest: string): string[] {
  // The flag lost its prefix in Node 22.13, and Node 24 refuses the old one.
  const isStable = process.allowedNodeEnvironmentFlags.has("--permission");
  return [
    isStable ? "--permission" : "--experimental-permission",
    `--allow-fs-read=${path.join(folder, "*")}`,
    `--allow-fs-read=${manifest}`,
    "--no-warnings",
  ];
}

/** Where the shared libraries of this Node are, which for Conda or Nix is not under /usr. */
function libraryDirectories(): string[] {
  const mapped = fs.readFileSync("/proc/self/maps", "utf8").match(/\/.*\.so(\.[\d.]+)?$/gm) ?? [];
  return mapped.map((file) => path.dirname(file)).filter((it) => !it.includes("/node_modules/"));
}

/** Each path by which `directory` would be seen. There may be two, since /lib is often /usr/lib. */
function viewsOf(directory: string, shown: string[]): string[] {
  if (!fs.existsSync(directory)) return [];
  const real = fs.realpathSync(directory);
  return shown.flatMap((file) => {
    const outer = fs.realpathSync(file);
    return isWithin(real, outer) ? [path.join(file, path.relative(outer, real))] : [];
  });
}

/**
 * Only what is listed is shown, but Portico may be installed inside one of those, as in
 * /usr/src/app. Outer paths come first, so that its code is shown inside its hidden checkout.
 */
function mounts(code: string[], hidden: string[]): string[] {
  const listed = [...SYSTEM_FILES, ...libraryDirectories(), process.execPath, ...code];
  const shown = [...new Set(listed)].filter((file) => fs.existsSync(file));
  const wanted = [
    ...shown.map((file) => ({ file, isShown: true })),
    ...hidden.flatMap((it) => viewsOf(it, shown)).map((file) => ({ file, isShown: false })),
  ].sort((a, b) => a.file.length - b.file.length);
  const made: typeof wanted = [];
  for (const mount of wanted) {
    const isShownAlready = made.findLast(({ file }) => isWithin(mount.file, file))?.isShown;
    if (mount.isShown !== (isShownAlready ?? false)) made.push(mount);
  }
  return made.flatMap(({ file, isShown }) => {
    if (!isShown) return ["hide", file];
    return [fs.statSync(file).isDirectory() ? "show" : "file", file];
  });
}

async function whyItFails({ file, args }: Command): Promise<string | undefined> {
  try {
    const env = {} as NodeJS.ProcessEnv;
    await promisify(execFile)(file, args, { env, timeout: PROBE_TIMEOUT_MS });
    return undefined;
  } catch (error) {
    const { stderr, code } = error as { stderr?: string; code?: unknown };
    if (code === "ENOENT") return "unshare, from util-linux, is not installed";
    return stderr?.trim().split("\n")[0] || "Node did not start inside them";
  }
}

/** Tries the namespaces once. Every child then gets the walls that this found, or does not start. */
export async function raiseWalls({ entry, dataDir }: WallPlan): Promise<Walls> {
  const folder = path.dirname(entry);
  const checkout = path.dirname(folder);
  // Node reads it to learn that the bundle is a module.
  const manifest = path.join(checkout, "package.json");
  const flags = permissionFlags(folder, manifest);
  const plain: Walls["around"] = (args) => ({ file: process.execPath, args: [...flags, ...args] });
  if (process.platform !== "linux") return { around: plain, whyNoNamespaces: "they need Linux" };

  const namespaces = ["--user", "--map-root-user", "--mount", "--net", "--ipc"];
  const script = `PATH=${SYSTEM_PATH}\n${ENTER}`;
  // The working directory is where `.env` is.
  const files = mounts([folder, manifest], [dataDir, checkout, process.cwd()]);
  const enter = [...namespaces, "/bin/sh", "-c", script, "portico", ...files, "--"];
  const walled: Walls["around"] = (args) => ({
    file: "unshare",
    args: [...enter, process.execPath, ...flags, ...args],
  });
  const whyNoNamespaces = await whyItFails(walled(["--eval", "0"]));
  return { around: whyNoNamespaces ? plain : walled, whyNoNamespaces };
}
