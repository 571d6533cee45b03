import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { DAY_MS } from "@/lib/kernel/base/time";
import { bareCaller } from "@/lib/testing/mcp-client";
import { startPortico, TestClock } from "@/lib/testing/portico";
import { runPortico } from "@/lib/testing/portico-process";
import { addRunnable } from "@/lib/testing/runs";
import { createScript, saveScript } from "@/lib/testing/scripts";
import { HELD_BY_RESTORE } from "../restore-notice";

test("a restore holds every run that may have gone on since, until a person resumes it", async () => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "portico-held-"));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  const file = path.join(folder, "backup");
  // The backup is made three days before the restore, which goes by the real time.
  const clock = new TestClock();
  clock.advance(-3 * DAY_MS);
  const portico = await startPortico({ clock });
  const command = async (...args: string[]) => {
    const { code, stdout, stderr } = await runPortico(args, portico.options.env as any);
    expect([code, stderr]).toEqual([0, ""]);
    return stdout;
  };
  const runs = async (): Promise<any[]> =>
    (await portico.ok("GET", "/portal/runs")).items.reverse();
  const reach = (...statuses: string[]) =>
    expect.poll(async () => (await runs()).map(({ status }) => status)).toEqual(statuses);
  const tick = () => portico.services.runs.ticker.tickNow();

  const script = await createScript(
    portico,
    `
    def refund():
        pass
    def main():
        platform.enqueue("refund", delay_seconds=86400)
        platform.enqueue("refund", delay_seconds=30 * 86400)
        return platform.kv.increment("asked"), platform.wait("go", 60 * 86400)`,
    { language: "python" },
  );
  const { run_id } = await portico.ok("POST", `/portal/scripts/${script.id}/runs`, {});
  await reach("waiting", "queued", "queued");
  const { due_at } = (await runs())[2];
  const payout = await addRunnable(portico, ["pass"]);
  const daily = `0 ${new Date(clock.now() + DAY_MS / 2).getUTCHours()} * * *`;
  await portico.ok("PUT", `${payout.path}/schedule`, { cron: daily, timezone: "UTC" });
  await saveScript(portico, script.id, "def main():\n    return 'a later version'\n");
  const tool = { name: "pay", function: "main", description: "Pays.", enable_provider: true };
  await portico.ok("POST", `${payout.path}/tools`, { ...tool, approval: { roles: ["finance"] } });
  const agent = () => bareCaller(portico.url, portico.adminKey);
  const { approval_id } = await agent().json("pay");
  await command("backup", file);

  await portico.stop();
  const notes = await command("restore", file, "--replace");
  expect(notes).toContain("held as interrupted: 3");
  expect(notes).toContain("waiting for approval at the backup are withdrawn: 1");
  clock.set(Date.now());
  await portico.start();
  await tick();
  await reach("interrupted", "interrupted", "interrupted", "interrupted");
  expect((await agent().json("approval_outcome", { approval_id })).status).toBe("withdrawn");
  const held = await runs();
  expect(held.map(({ error }) => error)).toEqual(Array(4).fill(HELD_BY_RESTORE));
  const { items: concerns } = await portico.ok("GET", "/portal/attention");
  expect(concerns.filter(({ kind }: any) => kind === "interrupted_run")).toHaveLength(2);

  await portico.ok("POST", "/portal/runs/retry", { run_ids: held.map((run) => run.run_id) });
  await reach("waiting", "succeeded", "queued", "succeeded");
  expect((await runs())[2].due_at).toBe(due_at);
  await portico.ok("POST", `/portal/runs/${run_id}/signals/go`, { value: "now" });
  clock.advance(DAY_MS);
  await tick();
  await reach("succeeded", "succeeded", "queued", "succeeded", "succeeded");
  expect((await portico.ok("GET", `/portal/runs/${run_id}`)).result).toEqual([1, "now"]);
});
