import { execFile } from "node:child_process";
import path from "node:path";
import { promisify } from "node:util";
import { findProgram } from "@/lib/testing/programs";

const SECONDS = Number(process.env.BENCH_SECONDS ?? 3);

/** Sends one request over and over, to loopback only. Latencies are in milliseconds. */
export async function load(request) {
  return (await countedLoad(request)).figures;
}

export async function countedLoad(request) {
  const { url, method = "GET", headers = {}, body, seconds = SECONDS, connections = 32 } = request;
  if (new URL(url).hostname !== "127.0.0.1") throw new Error(`Load goes to 127.0.0.1, not ${url}`);
  if (!findProgram("wrk"))
    throw new Error("This needs wrk: `apt install wrk` or `brew install wrk`.");
  const args = [
    "--threads",
    "1",
    "--connections",
    `${connections}`,
    "--duration",
    `${seconds}s`,
    "--timeout",
    "10s",
    "--script",
    path.join(import.meta.dirname, "report.lua"),
    ...Object.entries(headers).flatMap(([name, value]) => ["--header", `${name}: ${value}`]),
    url,
  ];
  const env = { PATH: process.env.PATH, LOAD_METHOD: method, LOAD_BODY: body };
  const { stdout } = await promisify(execFile)("wrk", args, { env });
  const result = JSON.parse(stdout.trim().split("\n").at(-1));
  if (result.failures > 0)
    throw new Error(`${result.failures} requests to ${url} failed:\n${stdout}`);
  const { requests, p50, p99 } = result;
  return { requests, figures: { rate: requests / result.seconds, p50, p99 } };
}
