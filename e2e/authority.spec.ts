import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { handler, publish } from "@/lib/testing/endpoints";
import { addUser } from "@/lib/testing/identity";
import { createScript } from "@/lib/testing/scripts";
import { ADMIN, expect, expectAccessible, test } from "./harness/test";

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
