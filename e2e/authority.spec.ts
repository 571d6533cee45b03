import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { handler, publish } from "@/lib/testing/endpoints";
import { addUser } from "@/lib/testing/identity";
import { createScript } from "@/lib/testing/scripts";
import { ADMIN, expect, expectAccessible, signIn, test } from "./harness/test";
import { button, editorText, openTab, pasteSource, save } from "./harness/workbench";

test("demoting someone lists their scripts until each is adopted or disabled", async ({
  admin: page,
  portico,
}) => {
  const { email, key } = await addUser(portico, ["admin", "author"]);
  for (const name of ["payroll", "refunds"]) {
    await createScript(portico, "def main():\n    pass\n", { name, key });
  }
  await page.goto(`/admin/users?search=${email}`);
  await page.getByRole("cell", { name: email }).first().click();
  await page.getByRole("checkbox", { name: "admin", exact: true }).uncheck();
  await page.getByRole("button", { name: "Save", exact: true }).click();

  const dialog = page.getByRole("dialog", { name: "Scripts that need a new author" });
  await expect(dialog.getByRole("listitem")).toHaveCount(2);
  await expectAccessible(page);
  await dialog.getByRole("button", { name: "Adopt payroll" }).click();
  await page.getByRole("button", { name: "Adopt script" }).click();
  await expect(dialog.getByRole("listitem")).toHaveCount(1);
  await dialog.getByRole("button", { name: "Decide later" }).click();

  await page.goto("/");
  await page.getByRole("link", { name: "refunds still runs with" }).click();
  await page.getByRole("button", { name: "Disable refunds" }).click();
  await page.getByRole("button", { name: "Disable script" }).click();
  await expect(page.getByText("refunds is disabled")).toBeVisible();
  await expect(page.getByText("Scripts that need a new author")).toHaveCount(0);
});

test("two editors share a project, and neither gains the other's roles", async ({
  admin: page,
  portico,
}) => {
  const password = "a long password";
  await portico.ok("PUT", "/admin/personas/auditors", {
    roles: ["auditor"],
    tools: { allow: ["mcp_status"] },
  });
  const ada = await addUser(portico, ["author", "auditor"], { email: "ada@example.com", password });
  const bo = await addUser(portico, ["author"], { email: "bo@example.com", password });
  const source = (result: string) => `def main():\n    return ${result}\n`;
  const fields = { name: "invoices", project: "billing", key: bo.key };
  const { id } = await createScript(portico, source('"by Bo"'), fields);
  const api = `/portal/scripts/${id}`;
  expect((await portico.api("GET", api, undefined, ada)).status).toBe(404);

  await page.goto("/admin/projects");
  await button(page, "Edit billing").click();
  const dialog = page.getByRole("dialog", { name: "Editors of billing" });
  await dialog.getByLabel("Users").fill(bo.email);
  await dialog.getByLabel("Roles").fill("auditor");
  await page.keyboard.press("Enter");
  await expectAccessible(page);
  await button(page, "Save").click();
  await expect(page.getByRole("region", { name: "billing" })).toContainText(/bo@.*auditor/);

  await signIn(page, ada);
  await page.goto("/automations");
  await page.getByRole("link", { name: "billing/invoices" }).click();
  await expect(page.getByText("bo@example.com (author) wrote this version")).toBeVisible();
  await pasteSource(page, source('platform.call("mcp_status")'));
  await save(page, 2);
  const run = await portico.ok("POST", `${api}/runs`, { wait_seconds: 20 }, ada);
  expect(run.status).toBe("succeeded");

  await signIn(page, bo);
  await page.goto(`/automations/${id}/runs/${run.run_id}`);
  await expect(page.getByText("Hidden, since this version can use more")).toBeVisible();
  await openTab(page, "Runs");
  await expect(page.getByText("Version 2 can use more than your personas allow")).toBeVisible();
  await expect(button(page, "Run now")).toBeDisabled();
  await openTab(page, "Editor");
  await expect(editorText(page)).toContainText("mcp_status");
  await pasteSource(page, source('"by Bo again"'));
  await save(page, 3);
  await button(page, "Settings").click();
  await expect(page.getByRole("dialog")).toContainText("role auditor");
  const again = await portico.ok("POST", `${api}/runs`, { wait_seconds: 20 }, ada);
  expect(again.result).toBe("by Bo again");
});

test("a link from another site cannot make a handler write", async ({
  page,
  portico,
  allowConsoleErrors,
}) => {
  allowConsoleErrors(/status of (500|404)|sandboxed/);
  const { path } = await publish(portico, handler('return {"json": platform.kv.increment("n")}'));
  await page.goto(`/sign-in?callbackUrl=${path}`);
  await page.getByLabel("Email").fill(ADMIN.email);
  await page.getByLabel("Password").fill(ADMIN.password);
  await page.getByRole("button", { name: "Sign in", exact: true }).click();
  await expect(page).toHaveURL(`${portico.url}/`);

  const site = http.createServer((_, res) =>
    res.setHeader("content-type", "text/html").end(`<a href="${portico.url}${path}">Prize</a>`),
  );
  await once(site.listen(0, "127.0.0.1"), "listening");
  try {
    await page.goto(`http://localhost:${(site.address() as AddressInfo).port}/`);
    const answer = page.waitForResponse(portico.url + path);
    await page.getByRole("link").click();
    expect((await answer).status()).toBe(500);
  } finally {
    site.close().closeAllConnections();
  }
  expect(await (await page.goto(path))!.json()).toBe(1);
});
