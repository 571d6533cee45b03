import { type ChildProcessByStdio, spawn } from "node:child_process";
import type { Socket } from "node:net";
import type { Writable } from "node:stream";

/** A terminal signals the whole process group, and this has to outlast the server. */
const SCRIPT = `trap '' INT TERM HUP
while read -r line; do children=$line; done
[ -z "$children" ] || kill -9 $children`;

/**
 * Kills the children of a server that was itself killed.
 *
 * A child ends when its socket closes, but a hung one never notices that. So a shell is told the
 * ids of the living children on its input, and kills the last that it heard when that input ends.
 * Windows has no such shell and needs none: there, Node's children end with it.
 */
export class Undertaker {
  private readonly pids = new Set<number>();
  private shell: ChildProcessByStdio<Writable, null, null> | undefined;

  watch(pid: number): void {
    this.pids.add(pid);
    this.tell();
  }

  /** Call it as soon as the process has ended, since its id may be given to another. */
  forget(pid: number): void {
    this.pids.delete(pid);
    this.tell();
    if (this.pids.size > 0) return;
    this.shell?.stdin.end();
    this.shell = undefined;
  }

  private tell(): void {
    (this.shell ??= this.start()).stdin.write(`${[...this.pids].join(" ")}\n`);
  }

  private start(): ChildProcessByStdio<Writable, null, null> {
    const shell = spawn("/bin/sh", ["-c", SCRIPT.replaceAll("\n", "; ")], {
      env: {} as NodeJS.ProcessEnv,
      stdio: ["pipe", "ignore", "ignore"],
    });
    const replace = (): void => void (this.shell === shell && (this.shell = undefined));
    shell.on("error", replace).on("exit", replace).unref();
    (shell.stdin as Socket).on("error", replace).unref();
    return shell;
  }
}
