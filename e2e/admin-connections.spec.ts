import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import type { Page } from "@playwright/test";
import { startOAuthApi } from "../lib/testing/oauth-api";
import { expect, expectAccessible, expectMarkupStaysText, MARKUP, test } from "./harness/test";

async function newConnection(page: Page, kind: string, name: string) {
  await page.goto("/admin/connections");
  await page.getByRole("button", { name: "New connection" }).click();
  await page.getByRole("radio", { name: kind }).check();
  await page.getByLabel("Name", { exact: true }).fill(name);
  const dialog = page.getByRole("dialog");
  return { dialog, saveAndTest: dialog.getByRole("button", { name: "Save and test" }) };
}

test("a connection is made, tested and corrected in one dialog", async ({ admin: page }) => {
  const upstream = http.createServer(({ headers, url }, response) => {
    const known = headers["x-token"] === "tok-0123456789" && headers["x-tenant"] === "north";
    response.writeHead(url !== "/me" ? 404 : known ? 200 : 401).end();
  });
  await once(upstream.listen(0, "127.0.0.1").unref(), "listening");

  const { dialog, saveAndTest } = await newConnection(page, "HTTP", "billing");
  await page.getByLabel("Description").fill(MARKUP);
  await page.getByLabel("Base URL").fill("billing.example.com");
  await page.getByLabel("Credential").fill("tok-mistyped");
  await page.getByLabel("Sign in with").selectOption("Another header");
  await page.getByLabel("Header name").fill("X-Token");
  await page.getByLabel("Headers for every request").fill("X-Tenant: north");
  await saveAndTest.click();
  await expect(page.getByLabel("Base URL")).toHaveAccessibleDescription(/http or https/);
  await page
    .getByLabel("Base URL")
    .fill(`http://127.0.0.1:${(upstream.address() as AddressInfo).port}`);
  await saveAndTest.click();
  await expect(page.getByLabel("Test path")).toHaveAccessibleDescription(/answered 404/);
  await expect(page.getByLabel("Stored as")).toHaveValue("billing");
  await expect(page.getByLabel("Credential")).toHaveValue("");
  await page.getByLabel("Test path").fill("/me");
  await saveAndTest.click();
  await expect(page.getByLabel("Credential")).toHaveAccessibleDescription(/answered 401/);
  await expectAccessible(page);
  await page.getByLabel("Credential").fill("tok-0123456789");
  await saveAndTest.click();
  await expect(dialog.getByRole("status")).toContainText("GET /me answered 200.");
  await page.getByRole("button", { name: "Save connection" }).click();

  const row = page.getByRole("listitem", { name: "billing" });
  await row.getByRole("button", { name: "Test" }).click();
  await expect(row.getByRole("status")).toContainText("answered 200");
  upstream.close().closeAllConnections();
  await row.getByRole("button", { name: "Test" }).click();
  await expect(row.getByRole("alert")).toContainText("Base URL: Nothing listens there");
  await expectMarkupStaysText(page);
  await expectAccessible(page);

  await page.getByRole("link", { name: "Secrets" }).click();
  await expect(page.getByRole("row", { name: "billing" })).toContainText("Connection billing");
  await expectAccessible(page);
  await page.getByRole("button", { name: "Delete billing" }).click();
  await page.getByRole("button", { name: "Delete", exact: true }).click();
  await expect(page.getByRole("alertdialog").getByRole("alert")).toContainText("billing");
});

test("an OAuth connection takes a key file, or a refresh token", async ({ admin: page }) => {
  const api = await startOAuthApi();
  const { base_url, auth } = api.settings;
  const { dialog, saveAndTest } = await newConnection(page, "HTTP", "sheets");
  await page.getByLabel("Base URL").fill(base_url);
  await page.getByLabel("Test path").fill("/me");
  await page.getByLabel("Sign in with").selectOption("OAuth 2.0");
  await page.getByLabel("Grant").selectOption("jwt_bearer");
  await page.getByLabel("Key file").fill(api.secrets.keyFile());
  await expect(page.getByLabel("Token URL")).toHaveValue(auth.token_url);
  await page.getByLabel("Scope").fill(auth.scope);
  await saveAndTest.click();
  await expect(dialog.getByRole("status")).toContainText("gave a token");
  await expect(page.getByLabel("Grant")).toHaveValue("jwt_bearer");
  await expectAccessible(page);

  await page.getByLabel("Grant").selectOption("refresh_token");
  await page.getByLabel("Client ID").fill(auth.client_id);
  await saveAndTest.click();
  await expect(page.getByLabel("Refresh token")).toHaveAccessibleDescription(/required/);
  await page.getByLabel("Refresh token").fill(api.newRefreshToken());
  await page.getByLabel("Client secret").fill("mistyped-secret");
  await saveAndTest.click();
  await expect(dialog.getByText("Saved, but the test failed")).toBeVisible();
  await page.getByLabel("Client secret").fill(api.clientSecret);
  await saveAndTest.dblclick();
  await expect(dialog.getByRole("status")).toContainText("gave a token");
  expect(api.grants.at(-1)).toMatchObject({ grant_type: "refresh_token" });
});

test("a signer takes a pasted key, and says which algorithm it is for", async ({ admin: page }) => {
  const { privateKey } = generateKeyPairSync("ed25519");
  const { dialog, saveAndTest } = await newConnection(page, "Signer", "app-key");
  await page.getByLabel("Algorithm").selectOption("RS256");
  const pem = privateKey.export({ type: "pkcs8", format: "pem" }) as string;
  await page.getByLabel("Key", { exact: true }).fill(pem);
  await saveAndTest.click();
  await expect(page.getByLabel("Algorithm")).toHaveAccessibleDescription(/is for Ed25519/);
  await page.getByLabel("Algorithm").selectOption("Ed25519");
  await saveAndTest.click();
  await expect(dialog.getByRole("status")).toContainText("signs with Ed25519");
  await expectAccessible(page);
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
