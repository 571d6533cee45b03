import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { expect, expectAccessible, expectMarkupStaysText, MARKUP, test } from "./harness/test";

test("a connection is made with its secret, and tested", async ({ admin: page }) => {
  const received: unknown[] = [];
  const upstream = http.createServer(({ headers }, response) => {
    received.push([headers["x-token"], headers["x-tenant"]]);
    response.end();
  });
  await once(upstream.listen(0, "127.0.0.1").unref(), "listening");

  await page.goto("/admin/connections");
  await page.getByRole("button", { name: "New connection" }).click();
  await page.getByRole("radio", { name: "HTTP" }).check();
  await page.getByLabel("Name", { exact: true }).fill("billing");
  await page.getByLabel("Description").fill(MARKUP);
  await page.getByLabel("Base URL").fill("billing.example.com");
  await page.getByRole("button", { name: "New secret" }).click();
  const secret = page.getByRole("dialog", { name: "New secret" });
  await secret.getByLabel("Name").fill("billing-token");
  await secret.getByLabel("Value").fill("tok-0123456789");
  await secret.getByRole("button", { name: "Save secret" }).click();
  await expect(page.getByLabel("Credential")).toHaveValue("billing-token");
  await page.getByLabel("Sent as").selectOption("Another header");
  await page.getByLabel("Header name").fill("X-Token");
  await page.getByLabel("Headers for every request").fill("X-Tenant: north");
  await page.getByRole("button", { name: "Save connection" }).click();
  await expect(page.getByLabel("Base URL")).toHaveAccessibleDescription(/http or https/);
  await expectAccessible(page);
  await page
    .getByLabel("Base URL")
    .fill(`http://127.0.0.1:${(upstream.address() as AddressInfo).port}`);
  await page.getByRole("button", { name: "Save connection" }).click();

  const row = page.getByRole("listitem", { name: "billing" });
  await row.getByRole("button", { name: "Test" }).click();
  await expect(row.getByRole("status")).toBeVisible();
  expect(received).toEqual([["tok-0123456789", "north"]]);
  upstream.close().closeAllConnections();
  await row.getByRole("button", { name: "Test" }).click();
  await expect(row.getByRole("alert")).toBeVisible();
  await expectMarkupStaysText(page);
  await expectAccessible(page);

  await page.getByRole("link", { name: "Secrets" }).click();
  await expect(page.getByRole("row", { name: "billing-token" })).toContainText(
    "Connection billing",
  );
  await expectAccessible(page);
  await page.getByRole("button", { name: "Delete billing-token" }).click();
  await page.getByRole("button", { name: "Delete", exact: true }).click();
  await expect(page.getByRole("alertdialog").getByRole("alert")).toContainText("billing");
});

test("the SQL console writes only when allowed and confirmed", async ({ admin: page }) => {
  await page.goto("/admin/connections");
  await page.getByRole("listitem", { name: "local" }).getByRole("link").click();
  const statement = page.getByLabel("Statement");
  await statement.fill(`CREATE TABLE "Notes" AS SELECT $$${MARKUP}$$ AS body, NULL::int AS n`);
  await statement.press("Control+Enter");
  await expect(page.getByRole("main").getByRole("alert")).toContainText(/read-only/);
  await page.getByRole("switch", { name: "Allow writes" }).click();
  await page.getByRole("button", { name: "Run" }).click();
  await page.getByRole("button", { name: "Run statement" }).click();
  await page.getByRole("button", { name: "Show rows of Notes" }).click();
  await expectMarkupStaysText(page);
  await expect(page.getByRole("cell", { name: "NULL" })).toBeVisible();
  await expectAccessible(page);

  await page.getByRole("switch", { name: "Allow writes" }).uncheck();
  await statement.fill("SELECT :id::bigint AS id");
  await page.getByLabel("Parameters").fill('{"id": 9007199254740993}');
  await page.getByRole("button", { name: "Run" }).click();
  await expect(page.getByRole("cell")).toHaveText("9007199254740993");
});

test("the bot check can be tried, and shows its problems", async ({ admin: page, portico }) => {
  await page.goto("/admin/settings/bot-check");
  await page.getByRole("button", { name: "Try it" }).click();
  await expect(page.getByText("Passed.")).toBeVisible();
  await page.getByLabel("Highest difficulty").fill("8");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByLabel("Highest difficulty")).toHaveAccessibleDescription(/at least/);
  await page.getByLabel("Highest difficulty").fill("22");

  await page.getByRole("radio", { name: "Turnstile" }).check();
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("main").getByRole("alert")).toContainText(/site.key/i);
  await expectAccessible(page);
  await portico.ok("PUT", "/admin/settings/bot-check", {});
});
