import { createHmac } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { Page } from "@playwright/test";
import type { ApiCaller } from "@/lib/testing/api-caller";
import { addUser } from "@/lib/testing/identity";
import { postsTo, pressTwice } from "./harness/presses";
import { expect, expectAccessible, MARKUP, signIn, test } from "./harness/test";
import { addScript, block, button, callEndpoint, editorText } from "./harness/workbench";

const SERVER_IS_AWAY = /net::ERR_|Failed to fetch|status of 503/;

const card = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
const inDialog = (page: Page, name: string) =>
  page.getByRole("dialog").getByRole("button", { name, exact: true });

async function startRun(portico: ApiCaller, script: { api: string; page: string }, body = {}) {
  const { run_id } = await portico.ok("POST", `${script.api}/runs`, body);
  return { api: `/portal/runs/${run_id}`, page: `${script.page}/runs/${run_id}` };
}

/** An HTTP connection to a server on loopback, which keeps the bodies that it is sent. */
async function addReceiver(portico: ApiCaller, name: string) {
  const receiver = { bodies: [] as string[], answers: true };
  const server = http.createServer(async (req, res) => {
    receiver.bodies.push(await text(req));
    if (receiver.answers) res.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const base_url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  await portico.ok("PUT", `/admin/connections/${name}`, { kind: "http", base_url });
  receivers.push(server);
  return receiver;
}

const receivers: http.Server[] = [];
test.afterAll(() => receivers.splice(0).forEach((server) => server.close().closeAllConnections()));

test("a signed webhook is answered at once, waits for approval through a kill, and writes once", async ({
  page,
  context,
  portico,
  allowConsoleErrors,
}) => {
  allowConsoleErrors(SERVER_IS_AWAY);
  const sql = (sql: string) =>
    portico.ok("POST", "/admin/connections/local/sql", { sql, write: true });
  await sql("CREATE TABLE refunds (step text, who text)");
  await portico.ok("PUT", "/admin/secrets/hook", {
    value: "a secret",
    allow_connections: ["webhook"],
  });
  const source = `def handle(req):
    event = req["json"]
    return {"status": 202, "json": platform.enqueue("refund", event, key = event["id"])}

def refund(id):
    platform.execute("INSERT INTO refunds VALUES ('asked', NULL)")
    answer = platform.ask("Refund " + id + "?", ["finance"], details = {"cents": 2500})
    platform.execute("INSERT INTO refunds VALUES (:comment, :by)", params = {
        "comment": answer["comment"],
        "by": answer["by"],
    })
`;
  const signature = { scheme: "github", secret_name: "hook" };
  await addScript(portico, "refunds", source, {
    auth_mode: "signature",
    methods: ["POST"],
    signature,
  });
  async function deliver() {
    const body = JSON.stringify({ id: "order 42" });
    const digest = createHmac("sha256", "a secret").update(body).digest("hex");
    const headers = {
      "content-type": "application/json",
      "x-hub-signature-256": `sha256=${digest}`,
    };
    const response = await callEndpoint(portico, "refunds", { method: "POST", headers, body });
    expect(response.status).toBe(202);
    return response.json();
  }
  const runId = await deliver();
  const status = async () => (await portico.ok("GET", `/portal/runs/${runId}`)).status;
  await expect.poll(status).toBe("waiting");

  const clerk = await addUser(portico, ["caller", "finance"], { password: "a long password" });
  await signIn(page, clerk);
  await page.goto("/");
  const menu = page.getByRole("navigation", { name: "Main" });
  await menu.getByRole("link", { name: "Approvals 1 waiting" }).click();
  await expect(block(page, "details")).toContainText("2500");

  await portico.stop("SIGKILL");
  await expect(page.getByText("This may be out of date")).toBeVisible();
  await expect(page.getByText("Portico is not answering")).toBeVisible();
  await portico.start();
  await expect(page.getByText("This may be out of date")).toBeHidden();
  await expect(page.getByText("Portico is not answering")).toBeHidden();
  expect(await deliver()).toBe(runId);
  expect(await status()).toBe("waiting");

  const secondTab = await context.newPage();
  await secondTab.goto("/approvals");
  await button(secondTab, "Reject").click();

  await button(page, "Approve").click();
  await expect(page.getByRole("dialog")).toContainText("Refund order 42?");
  await page.getByLabel("Comment").fill("checked");
  await expectAccessible(page);
  const decisions = postsTo(page, /\/decision$/);
  await pressTwice(inDialog(page, "Approve"));
  await expect(page.getByText("Nothing is waiting for approval")).toBeVisible();
  await expect(menu.getByRole("link", { name: "Approvals", exact: true })).toBeVisible();
  expect(decisions).toHaveLength(1);

  await inDialog(secondTab, "Reject").click();
  await expect(secondTab.getByRole("dialog")).toContainText(`already approved by ${clerk.email}`);
  await expect.poll(status).toBe("succeeded");
  expect((await sql("SELECT step, who FROM refunds ORDER BY step")).rows).toEqual([
    ["asked", null],
    ["checked", clerk.email],
  ]);
});

test("a run shows its log and calls as they happen, and asks about a call that a kill cut off", async ({
  admin: page,
  portico,
  allowConsoleErrors,
}) => {
  allowConsoleErrors(SERVER_IS_AWAY);
  const bank = await addReceiver(portico, "bank");
  const source = `def main():
    for n in range(60):
        platform.kv.get("key-%d" % n)
    payee = platform.wait("payee", 3600)
    print("paying", payee)
    platform.http("bank", "/pay", method = "POST", body = payee)
`;
  const run = await startRun(portico, await addScript(portico, "payer", source));
  await page.goto(run.page);
  const calls = card(page, "Platform calls");
  await expect(card(page, "Waiting for a signal")).toContainText("payee");
  await expect(calls).toContainText("61 in all");
  await expect(calls.getByRole("listitem")).toHaveCount(25);
  await button(page, "Oldest").click();
  await expect(calls.getByRole("listitem").last()).toContainText("key-0");
  await button(page, "Newest").click();

  bank.answers = false;
  await button(page, "Send the signal").click();
  await page.getByLabel("Value").fill('"Ada"');
  await inDialog(page, "Send").click();
  await expect(block(page, "log")).toHaveText("paying Ada");
  await expect(calls.getByRole("listitem").first()).toContainText(/\/pay.*sending/);
  await expect.poll(() => bank.bodies).toEqual(["Ada"]);

  await portico.stop("SIGKILL");
  bank.answers = true;
  await portico.start();
  // On a PostgreSQL server, the dead process's lease has to run out first.
  await expect(card(page, "Was this call made?")).toContainText("/pay", { timeout: 60_000 });
  await expect(calls.getByRole("listitem").first()).toContainText(/\/pay.*unknown/);
  await expect(button(page, "Stop")).toBeEnabled();
  await expectAccessible(page);
  expect(bank.bodies).toEqual(["Ada"]);
  await button(page, "Send again").click();
  await pressTwice(button(page, "Send it again"));
  await expect(card(page, "Run")).toContainText("Succeeded");
  expect(bank.bodies).toEqual(["Ada", "Ada"]);
});

test("a failed run leads to the version that ran, becomes a test, and resumes with a fix", async ({
  admin: page,
  portico,
}) => {
  const version = (key: string, divisor: string) => `def main():
    count = platform.kv.increment("${key}")
    return count // ${divisor}
`;
  const script = await addScript(portico, "mended", version("paid", 'run.params["n"]'));
  const save = (source: string) => portico.ok("PUT", `${script.api}/source`, { source });
  const run = await startRun(portico, script, { args: { n: 0 }, wait_seconds: 30 });
  await save(`# Moved down.\n${version("other", "1")}`);

  await page.goto(run.page);
  await block(page, "traceback").getByRole("button").click();
  await expect(block(page, "source").locator("mark")).toContainText('count // run.params["n"]');
  await page.goBack();
  await button(page, "Resume").click();
  await button(page, "Resume run").click();
  await expect(page.getByRole("alertdialog").getByRole("alert")).toContainText("kv_increment");
  await save(version("paid", "1"));
  await button(page, "Cancel").click();

  // A test is made only from a source that passes it, so the editor needs the fix saved above.
  await page.reload();
  await page.getByRole("link", { name: "replay it or make it a test" }).click();
  await expect(page.getByText("Failed run of main()")).toBeVisible();
  await button(page, "Make it a test").click();
  await expect(editorText(page)).toContainText("def test_");
  await button(page, "All failures").click();
  await expect(card(page, "By cause").getByText("Failed", { exact: true })).toBeVisible();
  await expect(page.getByLabel("Source").getByRole("option")).toHaveText(["All sources", "Run"]);

  await page.goto(run.page);
  await button(page, "Resume").click();
  await button(page, "Resume run").click();
  await expect(block(page, "result")).toHaveText("1");
});

test("one page filters the runs of all scripts, and retries or stops many", async ({
  admin: page,
  portico,
}) => {
  const failing = await addScript(portico, "many-failed", 'def main():\n    fail("no")\n');
  const sleeping = await addScript(
    portico,
    "many-asleep",
    "def main():\n    platform.sleep(9999)\n",
  );
  for (let count = 0; count < 2; count++) {
    await startRun(portico, failing, { wait_seconds: 30 });
    await startRun(portico, sleeping);
  }
  await portico.ok("PUT", `${failing.api}/source`, { source: "def main():\n    pass\n" });
  const rows = page.getByRole("table", { name: "Runs" }).locator("tbody tr");

  await page.goto("/runs");
  await page.getByLabel("Script", { exact: true }).selectOption("many-failed");
  await page.reload();
  await expect(rows).toHaveText([/Failed.*many-failed/, /Failed.*many-failed/]);
  await page.getByLabel("Select all shown").check();
  await expect(button(page, "Stop")).toBeDisabled();
  await button(page, "Retry").click();
  await pressTwice(button(page, "Retry runs"));
  await expect(page.getByText("Retried 2 runs.")).toBeVisible();
  await expect(rows).toHaveText([/Succeeded/, /Succeeded/]);

  await page.goto(`/runs?script=${sleeping.id}&status=waiting`);
  await expect(rows).toHaveCount(2);
  await page.getByLabel("Select all shown").check();
  await button(page, "Stop").click();
  const [stoppedElsewhere] = (await portico.ok("GET", `${sleeping.api}/runs`)).items;
  await portico.ok("POST", `/portal/runs/${stoppedElsewhere.run_id}/cancel`);
  await button(page, "Stop runs").click();
  await expect(page.getByText("Stopped 1 run. Portico refused 1:")).toBeVisible();
  await expect(page.getByText("No run matches")).toBeVisible();

  await page.goto(`${sleeping.page}/runs`);
  await page.getByLabel("Runs at once").fill("1");
  await button(page, "Save limit").click();
  await expect(page.getByText("The limit is saved")).toBeVisible();
  expect(await portico.ok("GET", sleeping.api)).toMatchObject({ max_concurrent_runs: 1 });

  await page.goto("about:blank");
  await page.context().clearCookies();
  await signIn(page, await addUser(portico, ["author"], { password: "a long password" }));
  await page.goto("/runs");
  await expect(page.getByText("Nothing has run yet")).toBeVisible();
});

test("alerts are pointed at Slack and tried, and then tell of a failure", async ({
  admin: page,
  portico,
}) => {
  const slack = await addReceiver(portico, "slack");
  await page.goto("/admin/settings/alerts");
  await button(page, "Send a test").click();
  await expect(card(page, "Trial")).toContainText("Alerts have nowhere to go");
  await page.getByLabel("Post to").selectOption("slack");
  await expect(button(page, "Send a test")).toBeDisabled();
  await button(page, "Save").click();
  await expect(page.getByText("The alerts are saved")).toBeVisible();
  await expect(button(page, "Send a test")).toBeEnabled();
  await pressTwice(button(page, "Send a test"));
  await expect(card(page, "Trial")).toContainText("Sent to slack.");
  const sent = (words: string) => slack.bodies.filter((body) => body.includes(words));
  expect(sent("a test of alerts")).toHaveLength(1);

  await addScript(
    portico,
    "alerting",
    `def handle(req):\n    fail(${JSON.stringify(MARKUP)})\n`,
    {},
  );
  await callEndpoint(portico, "alerting");
  await expect.poll(() => sent("alerting is failing")).toHaveLength(1);
  await page.goto(JSON.parse(sent("alerting is failing")[0]).text.split("\n").at(-1));
  await expect(block(page, "traceback")).toContainText(MARKUP);
});
