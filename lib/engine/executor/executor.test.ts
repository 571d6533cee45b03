import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { build } from "esbuild";
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from "vitest";
import { PorticoError } from "@/lib/kernel/base/errors";
import { sameData } from "@/lib/kernel/data/equal";
import { processFamily } from "@/lib/testing/processes";
import { Executor } from "./executor";
import { FatalCallError } from "./job";

const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "portico-executor-")));
const outdir = path.join(root, "dist");
const entry = path.join(outdir, "puppet.js");
const SOON = { timeout: 10_000 };

beforeAll(async () => {
  fs.writeFileSync(path.join(root, "package.json"), '{"type": "module"}');
  const entryPoints = ["testing/puppet.ts", "testing/hanging-parent.ts"].map((file) =>
    path.join(import.meta.dirname, file),
  );
  await build({
    entryPoints,
    outdir,
    entryNames: "[name]",
    bundle: true,
    platform: "node",
    format: "esm",
  });
});
afterAll(() => fs.rmSync(root, { recursive: true }));

function setUp(options = {}) {
  const log = { warn: vi.fn(), error: vi.fn() };
  const executor = new Executor({ entry, log, ...options });
  onTestFinished(() => executor.close());
  const run = (does, { key = "usual", text = "", ...job }: any = {}): Promise<any> =>
    executor.run({
      program: { key, content: {} },
      input: { does, text },
      lane: "live",
      timeoutMs: 20_000,
      ...job,
    });
  const pid = async (job = {}) => (await run("report", job)).value.pid;
  return { executor, log, run, pid };
}

function scriptChildren() {
  const family = processFamily(process.pid);
  return family.filter(({ command }) => command.endsWith(entry)).map(({ pid }) => pid);
}

const never = () => new Promise(() => {});

/** A process that has died and whose parent has yet to collect it counts as gone. */
function isRunning(pid) {
  try {
    process.kill(pid, 0);
    return (
      process.platform !== "linux" || !/\) Z /.test(fs.readFileSync(`/proc/${pid}/stat`, "utf8"))
    );
  } catch {
    return false;
  }
}

it("spreads jobs that compute over as many children as it may have", async () => {
  const { run, pid } = setUp({ poolSize: 3 });
  const first = await pid();
  const waiting = Array.from({ length: 12 }, () => run("ask", { onCall: () => delay(400, null) }));
  await Promise.all(waiting);
  expect(scriptChildren()).toEqual([first]);

  // A job is moved only while it is young, so on a slow machine the first burst may stay together.
  await vi.waitFor(
    async () => {
      const burst = await Promise.all(Array.from({ length: 6 }, () => run("compute")));
      expect(new Set(burst.map(({ value }) => value.pid)).size).toBe(3);
    },
    { timeout: 40_000 },
  );
  expect(scriptChildren()).toHaveLength(3);
}, 60_000);

it("keeps a program aside for a while after it has stalled a child, and a large input too", async () => {
  const { run, pid } = setUp();
  const first = await pid({ key: "staller" });
  await run("stall", { key: "staller" });
  const aside = await pid({ key: "staller" });
  expect(aside).not.toBe(first);
  expect(await pid()).toBe(first);
  expect(await pid({ input: { does: "report", rows: Array(200_000).fill(0) } })).toBe(aside);
  for (let count = 0; count < 20; count++) await pid({ key: "staller" });
  expect(await pid({ key: "staller" })).toBe(first);
});

it("lets small jobs pass a large message, which arrives whole or is called off", async () => {
  const { run, pid } = setUp();
  const first = await pid();
  const large = { rows: Array.from({ length: 100_000 }, (_, id) => ({ id, big: 2n ** 70n })) };
  const order: string[] = [];
  const onCall = () => (void pid().then(() => order.push("small")), large);
  const outcome = await run("ask", { onCall });
  expect(order).toEqual(["small"]);
  expect(sameData(outcome.value, { value: large })).toBe(true);

  const caller = new AbortController();
  const input = { does: "report", rows: Array(50_000).fill(0) };
  const cancelled = run("report", { input, signal: caller.signal });
  caller.abort();
  expect((await cancelled).status).toBe("cancelled");
  expect(await pid()).toBe(first);
});

it("gives children no environment, and each lane its own", async () => {
  const { run, pid } = setUp();
  expect((await run("report")).value.env).not.toHaveProperty("PATH");
  const pids = await Promise.all(["live", "draft", "run", "live"].map((lane) => pid({ lane })));
  expect(new Set(pids).size).toBe(3);
});

it("passes on a host's answers and refusals, and keeps its faults from the script", async () => {
  const { run, log } = setUp();
  const throwing = (error) => run("ask", { onCall: () => Promise.reject(error) });
  const answered = await run("ask", {
    text: "é\n",
    onCall: (name, args) => [name, args, 2n ** 70n],
  });
  expect(answered.value).toEqual({ value: ["question", "é\n", 2n ** 70n] });
  expect((await throwing(new PorticoError("forbidden", "No."))).value).toEqual({
    error: { message: "No.", code: "forbidden" },
  });
  expect(await throwing(new FatalCallError("Stop."))).toMatchObject({
    status: "failed",
    fault: { message: "Stop." },
  });
  expect((await throwing(new Error("password=hunter2"))).value.error.message).not.toContain(
    "hunter2",
  );
  expect(log.error).toHaveBeenCalledOnce();
});

it("allows 1,000 host calls and no more", async () => {
  const onCall = vi.fn(() => null);
  const outcome = await setUp().run("ask forever", { onCall });
  expect(outcome.fault.message).toContain("more than 1,000 platform calls");
  expect(onCall).toHaveBeenCalledTimes(1000);
});

it("cuts the log at 64 KiB, between characters, with a mark", async () => {
  const { log } = await setUp().run("report", { text: "€".repeat(30_000) });
  expect(log).toBe("€".repeat(21_845) + "\n[the log was cut at 64 KiB]\n");
});

it("stops a job at its deadline, and serves others meanwhile", async () => {
  const { run, pid } = setUp();
  const before = await pid();
  const spinning = run("spin", { timeoutMs: 300, text: "so far" });
  expect(await pid()).toBe(before);
  expect(await spinning).toMatchObject({ status: "timeout", log: "so far" });
  expect(await pid()).toBe(before);
});

it("aborts the host call of a job that is cancelled", async () => {
  const caller = new AbortController();
  let signal;
  const onCall = (_name, _args, control) => {
    ({ signal } = control);
    caller.abort();
    return never();
  };
  const outcome = await setUp().run("ask", { onCall, signal: caller.signal });
  expect(outcome.status).toBe("cancelled");
  expect(signal.aborted).toBe(true);
});

it("kills a hung child, excuses its bystanders, and then runs the culprit alone", async () => {
  const { run, pid } = setUp();
  const first = await pid();
  const bystander = run("ask", { onCall: never });
  expect((await run("hang", { key: "culprit", timeoutMs: 200 })).status).toBe("timeout");
  // While the first child is stalled, new jobs go to another.
  const second = await vi.waitFor(
    async () => (await run("report", { timeoutMs: 3_000 })).value.pid,
    SOON,
  );
  expect((await bystander).status).toBe("killed");
  await vi.waitFor(() => expect(isRunning(first)).toBe(false), SOON);
  expect(await pid({ key: "culprit" })).not.toBe(second);
  expect(await pid()).toBe(second);
});

it("moves a job that is stuck behind a stall, and keeps large programs apart", async () => {
  const { run, pid } = setUp();
  const first = await pid();
  void run("hang", { key: "culprit" });
  const second = await pid();
  expect(second).not.toBe(first);
  expect(isRunning(first)).toBe(true);
  expect(await pid({ program: { content: {}, large: true } })).not.toBeOneOf([first, second]);
});

it("blames the job that exhausts a child's heap", async () => {
  const { run, pid } = setUp({ heapMib: 64 });
  expect((await run("hoard", { key: "culprit" })).status).toBe("memory");
  expect(await pid({ key: "culprit" })).not.toBe(await pid());
});

it("replaces a child that was killed from outside, and blames nobody", async () => {
  const { run, pid } = setUp();
  const first = await pid();
  const outcome = await run("ask", { onCall: () => (process.kill(first, "SIGKILL"), never()) });
  expect(outcome.status).toBe("killed");
  expect(await pid()).toBe(await pid({ key: "another" }));
});

it("queues quick jobs past the limit, and refuses slow ones", async () => {
  const { run, executor } = setUp({ maxHandlers: 8 });
  await executor.ready();
  const quick = await Promise.all(Array.from({ length: 300 }, () => run("report")));
  expect(quick.filter(({ status }) => status !== "succeeded")).toEqual([]);

  const slow = Array.from({ length: 8 }, () => run("ask", { fairnessKey: "slow", onCall: never }));
  expect((await Promise.race(slow)).status).toBe("busy");
  expect((await run("report", { fairnessKey: "other" })).status).toBe("succeeded");
  expect((await run("report", { lane: "run", fairnessKey: "slow" })).status).toBe("succeeded");
});

it("ends idle children, but for one that serves live requests", async () => {
  const { pid } = setUp({ idleMs: 100 });
  const [live, draft] = await Promise.all([pid(), pid({ lane: "draft" })]);
  await vi.waitFor(() => expect(isRunning(draft)).toBe(false), SOON);
  expect(await pid()).toBe(live);
});

it("is not ready when a child cannot start", async () => {
  const { executor, run } = setUp({ entry: path.join(outdir, "missing.js") });
  await expect(executor.ready()).rejects.toThrow("could not start");
  expect((await run("report")).status).toBe("killed");
});

it("leaves no child behind when the parent is killed, not even a hung one", async () => {
  const parent = spawn(process.execPath, [path.join(outdir, "hanging-parent.js"), entry]);
  onTestFinished(() => void parent.kill("SIGKILL"));
  const child = Number(await once(parent.stdout, "data"));
  expect(isRunning(child)).toBe(true);
  parent.kill("SIGKILL");
  await vi.waitFor(() => expect(isRunning(child)).toBe(false), SOON);
});
