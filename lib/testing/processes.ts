import { execFileSync } from "node:child_process";

interface ProcessEntry {
  pid: number;
  parent: number;
  /** Resident memory in KiB. */
  rss: number;
  command: string;
}

function listProcesses(): ProcessEntry[] {
  const lines = execFileSync("ps", ["-Awwo", "pid=,ppid=,rss=,stat=,args="], { encoding: "utf8" });
  return Array.from(lines.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z ]\S* +(.*)$/gm), (match) => ({
    pid: Number(match[1]),
    parent: Number(match[2]),
    rss: Number(match[3]),
    command: match[4]!,
  }));
}

/** A process with its children. */
export function processFamily(pid: number): ProcessEntry[] {
  return listProcesses().filter((entry) => entry.pid === pid || entry.parent === pid);
}

export function stillRunning(entries: ProcessEntry[]): ProcessEntry[] {
  return listProcesses().filter((entry) => entries.some(({ pid }) => pid === entry.pid));
}
