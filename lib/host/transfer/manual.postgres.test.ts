// An operator's day, with the manual's own commands. Each test starts where the last one ended.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { afterAll, expect, test } from "vitest";
import { ADMIN_ENV } from "@/lib/testing/deployment";
import { createDataDirectory } from "@/lib/testing/embedded-template";
import { addUser } from "@/lib/testing/identity";
import { readPage, runShell, shellExample } from "@/lib/testing/manual";
import { freshEnvironment, TestPortico } from "@/lib/testing/portico";

const cwd = fs.mkdtempSync(path.join(os.tmpdir(), "portico-manual-"));
const dataDir = path.join(cwd, ".portico");
fs.renameSync(await createDataDirectory(), dataDir);
let portico = await new TestPortico({ env: ADMIN_ENV, flags: { dataDir } }).start();
afterAll(() => portico.stop().then(() => fs.rmSync(cwd, { recursive: true })));

const { script_id } = await portico.ok("POST", "/portal/templates/orders/install");
const operations = (mark: string | RegExp) => shellExample("docs/operations.md", mark);

async function expectOrder(): Promise<void> {
  const headers = { "x-api-key": portico.adminKey };
  const response = await portico.fetch("/endpoints/orders/42", { headers });
  expect(await response.json()).toMatchObject({ id: 42, status: "shipped" });
}

/** The final `portico serve` starts in this process, with the variables that the shell had set. */
async function runAndServe(commands: string, env = {}): Promise<TestPortico> {
  const printVariables = `"${process.execPath}" -p 'JSON.stringify(process.env)'`;
  const output = await runShell(commands.replace(/portico serve\n$/, printVariables), { cwd, env });
  return new TestPortico({ env: JSON.parse(output.trim().split("\n").at(-1)!) }).start();
}

test("scripts go to files and back", async () => {
  await addUser(portico, ["author"], { email: "author@example.com" });
  const output = await runShell(shellExample("docs/scripts.md", "portico export"), { cwd });
  expect(output.match(/Nothing to change/g)).toHaveLength(2);
  const { source } = await portico.ok("GET", `/portal/scripts/${script_id}`);
  const file = path.join(cwd, "automations/scripts/default/order-lookup.star");
  expect(fs.readFileSync(file, "utf8")).toBe(source);
});

test("a running server goes back to a backup", async () => {
  const [backUp, restore] = operations("goes back to that moment").split("\n");
  await runShell(backUp!, { cwd });
  await portico.ok("POST", "/admin/connections/local/sql", {
    sql: "DELETE FROM orders",
    write: true,
  });
  await runShell(restore!, { cwd });
  await expectOrder();
});

test("the key file is rotated", async () => {
  await portico.stop();
  const output = await runShell(operations(/^portico admin rotate-key/), { cwd });
  expect(output).toContain("The new root key is in");
});

test("`local` alone moves to a PostgreSQL server", async () => {
  const { PORTICO_LOCAL_DATABASE_URL } = await freshEnvironment();
  portico = await runAndServe(
    operations("--replace\nportico serve").replace(/postgres:\S+/, PORTICO_LOCAL_DATABASE_URL!),
    { PORTICO_DATA_DIR: dataDir },
  );
  expect(portico.services.core.embeddedLocal).toBeUndefined();
  await expectOrder();
  await portico.stop();
});

test("the embedded deployment moves to a PostgreSQL server", async () => {
  const { DATABASE_URL, PORTICO_LOCAL_DATABASE_URL } = await freshEnvironment();
  portico = await runAndServe(
    operations("export DATABASE_URL")
      .replace(/postgres:\/\/portico:\S+/, DATABASE_URL!)
      .replace(/postgres:\/\/scripts:\S+/, PORTICO_LOCAL_DATABASE_URL!),
  );
  expect(portico.services.core.db.embedded).toBe(false);
  await expectOrder();
});

test("its root key is rotated there", async () => {
  await portico.stop();
  const { env } = portico.options;
  portico = await runAndServe(operations("PORTICO_NEW_SECRET_KEY"), env);
  expect(portico.options.env.PORTICO_SECRET_KEY).not.toBe(env.PORTICO_SECRET_KEY);
  await expectOrder();
});

test("Compose gets every variable that it requires", async () => {
  await runShell(operations("docker compose").replace("docker compose up\n", ""), { cwd });
  const given = fs.readFileSync(path.join(cwd, ".env"), "utf8").match(/^\w+(?==\w{64}$)/gm);
  const required = readPage("compose.yaml").match(/(?<=\$\{)\w+(?=:\?)/g);
  expect(given!.toSorted()).toEqual(required!.toSorted());
});
