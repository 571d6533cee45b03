import { readFile } from "node:fs/promises";
import { expect, expectAccessible, test } from "./harness/test";
import { addScript, block, button, cursorLine, openTab, pasteSource } from "./harness/workbench";

test("a schedule that is set in the browser fires, and its CSV is downloaded from the run's page", async ({
  admin: page,
  portico,
}) => {
  const source = `def main():
    platform.export("totals", [{"region": run.params["region"], "total": 12}], "csv")
`;
  const script = await addScript(portico, "scheduled", source);
  await page.goto(`${script.page}/runs`);
  await button(page, "Set a schedule").click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Repeat").selectOption("Every week");
  await dialog.getByLabel("On", { exact: true }).selectOption("Friday");
  await dialog.getByLabel("At", { exact: true }).fill("17:30");
  await expect(dialog.getByRole("listitem")).toHaveText(Array(5).fill(/^Fri, .* 5:30\sPM E[SD]T/));
  await expectAccessible(page);

  await dialog.getByLabel("Repeat").selectOption("Every month");
  await dialog.getByLabel("On day").selectOption("31");
  await expect(dialog).toContainText("A month that has no day 31 is skipped");

  await dialog.getByLabel("Repeat").selectOption("By a cron expression");
  await dialog.getByLabel("Cron expression").fill("0 9 13 * FRI");
  await expect(dialog).toContainText("either the day of the month or the weekday");
  await dialog.getByLabel("Cron expression").fill("every day");
  await button(page, "Save schedule").click();
  await expect(dialog.getByLabel("Cron expression")).toHaveAttribute("aria-invalid", "true");
  await dialog.getByLabel("Cron expression").fill("*/2 * * * * *");
  await dialog.getByLabel("Arguments").fill('{"region": "north"}');
  await button(page, "Save schedule").click();

  const fired = page.getByRole("row").filter({ hasText: "Succeeded" }).last();
  await expect(fired).toContainText("The schedule", { timeout: 30_000 });
  await page.getByRole("switch", { name: "Enabled" }).click();
  await expect(page.getByRole("switch", { name: "Enabled" })).not.toBeChecked();
  await fired.getByRole("link").click();
  await expect(page.getByRole("heading", { name: "Outcome" })).toBeVisible();
  const downloading = page.waitForEvent("download");
  await page.getByRole("link", { name: "Download totals" }).click();
  const download = await downloading;
  expect(download.suggestedFilename()).toBe("totals.csv");
  expect(await readFile(await download.path(), "utf8")).toBe("\ufeffregion,total\r\nnorth,12\r\n");
});

test("a run takes arguments, shows its log and page, leads to a fault's line, and can be stopped", async ({
  admin: page,
  portico,
}) => {
  const source = `PAGE = """<script id="data" type="application/json">{}</script><p></p>
<script>document.querySelector("p").append(JSON.parse(data.text).n, " from ", origin)</script>"""

def main():
    print("dividing by", run.params["n"])
    while run.params["n"] < 0:
        pass
    platform.export("board", PAGE, "html")
    platform.publish_data("board", {"n": 12 // run.params["n"]})
`;
  async function start(opener: string, args: string) {
    await button(page, opener).click();
    await page.getByRole("dialog").getByLabel("Arguments").fill(args);
    await button(page, "Start run").click();
  }
  const details = page.getByRole("region", { name: "Run", exact: true });
  await page.goto(`${(await addScript(portico, "by-hand", source)).page}/runs`);

  await start("Run now", '{"n": 4}');
  await expect(block(page, "log")).toHaveText("dividing by 4");
  await expectAccessible(page);
  await button(page, "View board").last().click();
  await expect(page.frameLocator("iframe").locator("p")).toHaveText(/from null$/);
  await button(page, "Close").click();

  await start("Run again", '{"n": -1}');
  await expect(details).toContainText("Running");
  await button(page, "Stop").click();
  await button(page, "Stop run").click();
  await expect(details).toContainText("Cancelled");

  await start("Run again", '{"n": 0}');
  await expect(details).toContainText("Failed");
  await block(page, "traceback").getByRole("button").click();
  await expect(cursorLine(page)).toHaveText("9");

  await openTab(page, "Failures");
  await expect(page.getByRole("figure")).toContainText("1 failure");
  await page.getByText("division by zero").first().click();
  await pasteSource(page, 'def main():\n    return run.params["n"] + 7\n');
  await button(page, "Replay").click();
  await expect(block(page, "result")).toHaveText("7");
});

test("Run now offers the schedule's arguments and what the script reads", async ({
  admin: page,
  portico,
}) => {
  const source = 'def main():\n    return [run.params["shop"], run.params.get("limit", 10)]\n';
  const script = await addScript(portico, "offered", source);
  const schedule = { cron: "0 0 1 1 *", args: { shop: "north" }, timeout_seconds: 90 };
  await portico.ok("PUT", `${script.api}/schedule`, schedule);
  await portico.ok("POST", `${script.api}/schedule/disable`, {});
  await page.goto(`${script.page}/runs`);
  await button(page, "Edit schedule").click();
  for (const zone of ["Europe/Kyiv", "Asia/Kolkata"])
    await page.getByLabel("Time zone").selectOption(zone);
  await button(page, "Save schedule").click();
  await expect(page.getByRole("dialog")).toBeHidden();
  expect((await portico.ok("GET", `${script.api}/schedule`)).timezone).toBe("Asia/Kolkata");

  await button(page, "Run now").click();
  await expect(page.getByLabel("Time limit")).toHaveValue("90");
  await button(page, "limit").click();
  await expect(page.getByLabel("Arguments")).toHaveValue(/"shop": "north",\s+"limit": 10/);
  await button(page, "Start run").click();
  await expect(block(page, "result")).toHaveText('[ "north", 10 ]');
});

test("the SQL console's rows download as a CSV that Excel reads rightly", async ({
  admin: page,
}) => {
  await page.goto("/admin/connections");
  await page.getByRole("listitem", { name: "local" }).getByRole("link").click();
  await page
    .getByLabel("Statement")
    .fill("SELECT 'Köln' AS town, '=1' AS note, -10.5 AS n, 'NaN'::float8 AS nan, 'NaN' AS word");
  await page.getByLabel("Statement").press("Control+Enter");
  const downloading = page.waitForEvent("download");
  await button(page, "Export CSV").click();
  expect(await readFile(await (await downloading).path(), "utf8")).toBe(
    "\ufefftown,note,n,nan,word\r\nKöln,'=1,-10.5,,NaN\r\n",
  );
});
