import { expect, onTestFinished, test, vi } from "vitest";
import { killDrill, pauseDrill } from "@/lib/testing/durable-runs";
import { freshEnvironment, onPostgres, startPortico, TestPortico } from "@/lib/testing/portico";
import { PorticoProcess } from "@/lib/testing/portico-process";
import { processFamily, stillRunning } from "@/lib/testing/processes";
import { addRunnable } from "@/lib/testing/runs";
import { LiveStep } from "./live-step";

async function startProcess() {
  const portico = await new PorticoProcess(await freshEnvironment()).start();
  onTestFinished(async () => void (await portico.stop("SIGKILL")));
  return portico;
}

test("a run that is killed at random moments makes each write once", async () => {
  await killDrill(await startProcess(), 40, 2);
}, 180_000);

test.runIf(onPostgres)(
  "a replica that wakes after its lease writes nothing",
  async () => {
    const paused = await startProcess();
    const startOther = () => new TestPortico({ env: paused.env }).start();
    await pauseDrill(paused, { count: 20, startOther });
  },
  180_000,
);

test.runIf(!onPostgres)(
  "a write is made though `local` crashed before its COMMIT, and others have committed since",
  async () => {
    const portico = await startPortico();
    const sql = (text: string) =>
      portico.ok("POST", "/admin/connections/local/sql", { sql: text, write: true });
    await sql("CREATE TABLE marks (name text)");
    const { beforeCommit } = LiveStep.prototype;
    const spy = vi.spyOn(LiveStep.prototype, "beforeCommit");
    onTestFinished(() => spy.mockRestore());
    let othersHaveCommitted!: () => void;
    const others = new Promise<void>((resolve) => (othersHaveCommitted = resolve));
    let crashed = false;
    spy.mockImplementationOnce(async function (this: LiveStep, ...given) {
      await beforeCommit.apply(this, given);
      const directory = portico.options.env.PORTICO_DATA_DIR!;
      const local = processFamily(process.pid).filter(
        ({ command }) => command.includes(directory) && /\/local /.test(command),
      );
      expect(local).toHaveLength(1);
      process.kill(local[0]!.pid, "SIGKILL");
      await expect.poll(() => stillRunning(local)).toEqual([]);
      crashed = true;
    });
    // The next attempt asks about its transaction only once the id could have been used again.
    const { connections } = portico.services.platform;
    const open = connections.open.bind(connections);
    vi.spyOn(connections, "open").mockImplementation(async (name, family, caller) => {
      if (caller === "portico") await others;
      return open(name, family, caller);
    });

    const job = await addRunnable(portico, [
      `platform.execute("INSERT INTO marks VALUES ('run')")`,
    ]);
    await job.run({ wait_seconds: 0 });
    await expect.poll(() => crashed).toBe(true);
    await expect.poll(() => sql("SELECT 1").then(Boolean, () => false)).toBe(true);
    for (let count = 0; count < 3; count++) await sql("INSERT INTO marks VALUES ('other')");
    othersHaveCommitted();

    await job.reaches("succeeded");
    expect((await sql("SELECT FROM marks WHERE name = 'run'")).row_count).toBe(1);
  },
  180_000,
);
