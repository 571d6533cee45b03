import fs from "node:fs";
import { processFamily } from "@/lib/testing/processes";
import { countedLoad, load } from "./load.js";

/** Linux counts CPU time in hundredths of a second. */
const TICK_MICROSECONDS = 10_000;

/** That of a process, with those of its children that have ended. */
function cpuMicroseconds(pid) {
  // One that has ended since it was listed, as PostgreSQL's do, is counted in its parent.
  const stat = `/proc/${pid}/stat`;
  if (!fs.existsSync(stat)) return 0;
  const fields = fs.readFileSync(stat, "utf8").split(") ").at(-1).split(" ");
  return fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks), 0) * TICK_MICROSECONDS;
}

export function cpuByRole(processes) {
  const totals = {};
  for (const { pid, role } of processes())
    totals[role] = (totals[role] ?? 0) + cpuMicroseconds(pid);
  return totals;
}

/** Lists a server's processes by role, with those of its PostgreSQL server if it has one. */
export function processesOf(serverPid, postgresPid) {
  const roleOf = ({ pid, command }) =>
    pid === serverPid ? "server" : command.includes("script.child") ? "executor" : "database";
  return () =>
    [serverPid, postgresPid]
      .flatMap((pid) => (pid ? processFamily(pid) : []))
      .map((entry) => ({ pid: entry.pid, role: roleOf(entry) }));
}

/** As `load`, and on Linux with the microseconds of CPU that a request took in each role. */
export async function loadWithCpu(request, processes, settle = () => {}) {
  if (process.platform !== "linux") return load(request).finally(settle);
  const before = cpuByRole(processes);
  const { requests, figures } = await countedLoad(request).finally(settle);
  for (const [role, total] of Object.entries(cpuByRole(processes)))
    figures[`${role} µs`] = (total - (before[role] ?? 0)) / requests;
  return figures;
}
