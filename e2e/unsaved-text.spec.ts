import type { Page } from "@playwright/test";
import { addUser } from "@/lib/testing/identity";
import { expect, expectAccessible, test } from "./harness/test";
import { addScript, button, editorText, pasteSource } from "./harness/workbench";

const answering = (value: string) => `def handle(req):\n    return {"json": ${value}}\n`;
const status = (page: Page, text: string) =>
  page.getByRole("status").getByText(text, { exact: true });

test("two tabs keep their own unsaved text, also once they are closed", async ({
  admin: first,
  context,
  portico,
}) => {
  const script = await addScript(portico, "two-tabs", answering("0"));
  await first.goto(script.page);
  await pasteSource(first, answering('"first"'));
  await expect(status(first, "Unsaved changes")).toBeVisible();
  const second = await context.newPage();
  await second.goto(script.page);
  await pasteSource(second, answering('"second"'));
  await expect(editorText(second)).toContainText("second");

  await first.reload();
  await expect(editorText(first)).toContainText("first");
  await expect(second.getByText("kept from 1 other tab")).toBeVisible();
  await first.close();
  await second.close();

  const third = await context.newPage();
  await third.goto(script.page);
  await expect(editorText(third)).toContainText("second");
  await button(third, "Save").click();
  await expect(status(third, "Version 2")).toBeVisible();
  await button(third, "Switch to them").click();
  await expect(editorText(third)).toContainText("first");
  await expect(third.getByText("Your edits are to version 1")).toBeVisible();
});

test("unsaved text that 0.1.0 kept still opens", async ({ admin: page, portico }) => {
  const script = await addScript(portico, "kept-before", answering("0"));
  const { user_id } = await portico.ok("GET", "/portal/me");
  const text = { source: answering('"kept"'), language: "starlark", baseVersion: 1 };
  await page.addInitScript(
    ([key, value]) => localStorage.setItem(key, value),
    [`portico:draft:${user_id}:${script.id}`, JSON.stringify(text)],
  );
  await page.goto(script.page);
  await expect(editorText(page)).toContainText("kept");
});

test("a merge leaves an edit in its own function", async ({ admin: page, portico }) => {
  const define = (name: string, limit = 1) =>
    `def ${name}():\n    rows = []\n    limit = ${limit}\n    return rows[:limit]\n\n`;
  const script = await addScript(portico, "alike", define("orders"));
  await page.goto(script.page);
  await pasteSource(page, define("orders", 50));
  await portico.ok("PUT", `${script.api}/source`, { source: define("refunds") + define("orders") });
  await button(page, "Save").click();
  await button(page, "Merge both in the editor").click();
  await button(page, "Save").click();
  await expect(status(page, "Version 3")).toBeVisible();
  expect((await portico.ok("GET", script.api)).source).toBe(
    define("refunds") + define("orders", 50),
  );
});

test("Update libraries publishes unsaved edits only when asked to", async ({
  admin: page,
  portico,
}) => {
  const author = await addUser(portico, ["author"]);
  const giving = (value: number) => ({ source: `def value():\n    return ${value}\n` });
  const library = await portico.ok("POST", "/portal/scripts", { name: "rates", ...giving(1) });
  await portico.ok("PATCH", `/portal/scripts/${library.id}`, { owner_email: author.email });
  const change = (value: number) =>
    portico.ok("PUT", `/portal/scripts/${library.id}/source`, giving(value), author);
  const source = `load("rates", "value")\n${answering("value()")}`;
  const edited = `${source}# half done\n`;
  const script = await addScript(portico, "loads-rates", source);
  const live = () => portico.ok("GET", script.api);

  await change(2);
  await page.goto(script.page);
  await pasteSource(page, edited);
  await button(page, "Update libraries").click();
  await button(page, "Update and save").click();
  await expect(page.getByText("Saved version 2", { exact: true })).toBeVisible();
  expect(await live()).toMatchObject({ source, libraries: [{ version: 2 }] });
  await expect(editorText(page)).toContainText("half done");

  await change(3);
  await page.reload();
  await button(page, "Update libraries").click();
  await page.getByLabel("Also publish my unsaved edits").check();
  await expectAccessible(page);
  await button(page, "Update and save").click();
  await expect(status(page, "Version 3")).toBeVisible();
  expect(await live()).toMatchObject({ source: edited, libraries: [{ version: 3 }] });
});

test("a save whose answer is lost is not called unsaved", async ({
  admin: page,
  portico,
  allowConsoleErrors,
}) => {
  allowConsoleErrors(/ERR_FAILED/);
  const script = await addScript(portico, "unanswered", answering("0"));
  await page.goto(script.page);
  await page.route("**/source", (route) => route.fetch().then(() => route.abort()));
  await pasteSource(page, answering("1"));
  await button(page, "Save").click();
  await expect(page.getByText("Saved version 2", { exact: true })).toBeVisible();

  // With no way to find out, it says so, and a second try makes no further version.
  await page.route(`**${script.api}`, (route) => route.abort());
  await pasteSource(page, answering("2"));
  await button(page, "Save").click();
  await expect(page.getByText("may have gone through")).toBeVisible();
  await page.unrouteAll();
  await button(page, "Save").click();
  await expect(page.getByText("Saved version 3", { exact: true })).toBeVisible();
  await expect(status(page, "Version 3")).toBeVisible();
  expect((await portico.ok("GET", script.api)).version).toBe(3);
});
