import { addUser } from "@/lib/testing/identity";
import { postsTo, pressTwice, slowDoubleClick } from "./harness/presses";
import { expect, signIn, test } from "./harness/test";
import { addScript, button } from "./harness/workbench";

const MAIN = "def main():\n    pass\n";

test("a run starts once, whenever the second press comes", async ({ admin: page, portico }) => {
  const script = await addScript(portico, "started-once", MAIN);
  const started = postsTo(page, /\/runs$/);
  await page.goto(`${script.page}/runs`);
  await button(page, "Run now").click();

  // The run's own page is held back, so that the dialog is still there after the answer.
  let release = () => {};
  const held = new Promise<void>((resolve) => (release = resolve));
  const runPage = /\/automations\/.*\/runs\/./;
  await page.route(runPage, (route) => held.then(() => route.continue()));
  const leaving = page.waitForRequest(runPage);
  await pressTwice(button(page, "Start run"));
  await leaving;
  await button(page, "Start run").press("Enter");
  release();
  await expect(page).toHaveURL(runPage);
  expect(started).toHaveLength(1);
  expect((await portico.ok("GET", `${script.api}/runs`)).items).toHaveLength(1);
});

test("a run whose answer is lost is not started again by a second press", async ({
  admin: page,
  portico,
  allowConsoleErrors,
}) => {
  allowConsoleErrors(/ERR_FAILED/);
  const script = await addScript(portico, "started-unseen", MAIN);
  await page.goto(`${script.page}/runs`);
  await button(page, "Run now").click();
  await page.route(`**${script.api}/runs`, (route) => route.fetch().then(() => route.abort()));
  await button(page, "Start run").click();
  await expect(page.getByRole("dialog")).toContainText("may have gone through");
  await page.unrouteAll();
  await button(page, "Start run").click();
  await expect(page).toHaveURL(/\/runs\/./);
  expect((await portico.ok("GET", `${script.api}/runs`)).items).toHaveLength(1);
});

test("the example is installed once", async ({ page, portico }) => {
  const author = await addUser(portico, ["author"], { password: "a long password" });
  await signIn(page, author);
  await page.goto("/automations");
  const installs = postsTo(page, /\/install$/);
  await pressTwice(button(page, "Install the example"));
  await expect(page).toHaveURL(/\/automations\/./);
  expect(installs).toHaveLength(1);
  expect((await portico.ok("GET", "/portal/scripts", undefined, author)).items).toHaveLength(1);
});

test("a double click acts once, though the first click was already answered", async ({
  admin: page,
  portico,
}) => {
  const script = await addScript(portico, "switched-once", MAIN);
  await portico.ok("PUT", `${script.api}/schedule`, { cron: "0 0 29 2 *", timezone: "UTC" });
  await page.goto(`${script.page}/runs`);
  const turns = postsTo(page, /\/(en|dis)able$/);
  const toggle = page.getByRole("switch", { name: "Enabled" });
  await slowDoubleClick(toggle, () => expect(toggle).not.toBeChecked());
  await button(page, "Edit schedule").click();
  await expect(page.getByRole("dialog")).toBeVisible();
  expect(turns).toEqual([expect.stringMatching(/disable$/)]);
});
