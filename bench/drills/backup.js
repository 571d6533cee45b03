// A large embedded `local` is backed up and restored, in memory that does not grow with it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { PORTICO_BIN } from "@/lib/testing/portico-process";
import { processFamily } from "@/lib/testing/processes";
import { printTable, target } from "../harness/compare.js";
import { startPortico } from "../harness/portico.js";

const MEGABYTES = Number(process.env.BENCH_LOCAL_MB ?? 600);
const STEP_MB = 20;

/** Half of each step is rows of 1 kB, and half is rows of 1 MB, which follow them. */
const FILL = `
  INSERT INTO documents (body)
  SELECT repeat(md5(random()::text) || ' it''s "é"', CASE WHEN n <= 10000 THEN 24 ELSE 24000 END)
  FROM generate_series(1, 10010) n`;
const DIGEST = `
  SELECT count(*) AS rows, sum(octet_length(body)) AS bytes, sum(hashtext(id || body)) AS digest
  FROM documents`;

function peakOf({ pid }) {
  try {
    return Number(/^VmHWM:\s+(\d+)/m.exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))[1]);
  } catch {
    return 0; // It has just ended.
  }
}

/** Runs a command, and watches the highest memory of its processes, added up. Linux only. */
async function measure(args, env) {
  const started = performance.now();
  const child = spawn(process.execPath, [PORTICO_BIN, ...args], {
    env: { TMPDIR: process.env.TMPDIR, ...env },
    stdio: ["ignore", "ignore", "inherit"],
  });
  let peak = 0;
  const watch = setInterval(() => {
    peak = Math.max(
      peak,
      processFamily(child.pid)
        .map(peakOf)
        .reduce((a, b) => a + b, 0),
    );
  }, 200);
  const [code] = await once(child, "exit");
  clearInterval(watch);
  if (code !== 0) throw new Error(`portico ${args[0]} failed.`);
  return { seconds: (performance.now() - started) / 1000, "peak MiB": peak / 1024 };
}

export default async function backup() {
  const portico = await startPortico();
  const file = path.join(portico.env.PORTICO_DATA_DIR, "drill.backup");
  const sql = (text, write) =>
    portico.ok("POST", "/admin/connections/local/sql", { sql: text, write });
  await sql("CREATE TABLE documents (id bigserial PRIMARY KEY, body text NOT NULL)", true);

  const results = {};
  let filled = 0;
  async function roundTrip(megabytes) {
    for (; filled < megabytes; filled += STEP_MB) await sql(FILL, true);
    const before = JSON.stringify((await sql(DIGEST)).rows);
    await portico.stop();
    const backedUp = await measure(["backup", file], portico.env);
    const restored = await measure(["restore", file, "--replace"], portico.env);
    await portico.start();
    const after = JSON.stringify((await sql(DIGEST)).rows);
    if (after !== before) throw new Error(`${before} came back as ${after}.`);
    console.log(`Came back whole: ${after}`);
    results[`backup of ${megabytes} MB`] = backedUp;
    results[`restore of ${megabytes} MB`] = restored;
    return { backup: backedUp, restore: restored };
  }

  const small = await roundTrip(MEGABYTES / 10);
  const large = await roundTrip(MEGABYTES);
  printTable(results);
  for (const name of ["backup", "restore"]) {
    const ratio = (field) => large[name][field] / small[name][field];
    target(`${name}: memory for ten times the data`, ratio("peak MiB"), { atMost: 1.5 });
    target(`${name}: time for ten times the data`, ratio("seconds"), { atMost: 12 });
  }
}
