import fs from "node:fs";
import { processFamily } from "@/lib/testing/processes";

/** The resident memory of a server and its children, in MiB. Shared pages count in each. */
export function residentMiB(portico) {
  return processFamily(portico.child.pid).reduce((sum, { rss }) => sum + rss, 0) / 1024;
}

/** The highest resident memory that each process has had, added up. Linux only. */
export function peakMiB(portico) {
  const peakOf = ({ pid }) =>
    Number(/^VmHWM:\s+(\d+)/m.exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))[1]);
  return processFamily(portico.child.pid).reduce((sum, entry) => sum + peakOf(entry), 0) / 1024;
}
