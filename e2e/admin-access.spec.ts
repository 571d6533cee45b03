import fs from "node:fs";
import { addUser } from "@/lib/testing/identity";
import {
  ADMIN,
  expect,
  expectAccessible,
  expectMarkupStaysText,
  MARKUP,
  signIn,
  test,
} from "./harness/test";

test("a key is shown once, works, and stops when revoked", async ({ admin: page, portico }) => {
  await page.goto("/admin/api-keys");
  await page.getByRole("button", { name: "New key" }).click();
  await page.getByLabel("Name", { exact: true }).fill(MARKUP);
  await page.getByLabel("User", { exact: true }).fill("nobody@example.com");
  await page.getByLabel("Expires").selectOption("In 30 days");
  await page.getByRole("radio", { name: "Narrow" }).check();
  await page.getByLabel("Endpoints", { exact: true }).fill("orders");
  await page.getByLabel("Endpoints", { exact: true }).press("Enter");
  await page.getByRole("button", { name: "Create key" }).click();
  await expect(page.getByLabel("User", { exact: true })).toHaveAccessibleDescription(/no user/);
  await expectAccessible(page);
  await page.getByLabel("User", { exact: true }).fill(ADMIN.email);
  await page.getByRole("button", { name: "Create key" }).click();

  const key = await page.getByRole("group", { name: "API key", exact: true }).innerText();
  const status = async () => (await portico.api("GET", "/portal/me", undefined, { key })).status;
  expect(await status()).toBe(403);
  await page.getByRole("button", { name: "Done" }).click();
  const row = page.getByRole("row", { name: "data-injected" });
  await expect(row).toContainText("orders");
  await expect(page.getByText(key)).toHaveCount(0);
  await expectMarkupStaysText(page);
  await expectAccessible(page);

  await row.getByRole("button", { name: "Edit" }).click();
  await page.getByLabel("Endpoints", { exact: true }).fill("refunds");
  await page.getByLabel("Endpoints", { exact: true }).press("Enter");
  await page.getByRole("button", { name: "Save key" }).click();
  await expect(row).toContainText(/orders.*refunds/);

  await row.getByRole("button", { name: "Revoke" }).click();
  await page.getByRole("button", { name: "Revoke key" }).click();
  await expect(page.getByText("The key is revoked")).toBeVisible();
  expect(await status()).toBe(401);
});

test("a persona gives a new user's role its reach", async ({ admin: page, portico }) => {
  await page.goto("/admin/personas");
  await page.getByRole("button", { name: "New persona" }).click();
  await page.getByLabel("Name").fill("author");
  await page.getByLabel("Description").fill(MARKUP);
  await page.getByLabel("Roles").fill("analyst");
  await page.getByLabel("Allowed tools").fill("manage_script, sql_*");
  await page.getByLabel("Denied tools").fill("sql_execute");
  await page.getByLabel("Allowed connections").fill("local");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByLabel("Name")).toHaveAccessibleDescription(/already in use/);
  await expectAccessible(page);
  await page.getByLabel("Name").fill("analysts");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("region", { name: "analysts" })).toContainText("sql_execute");
  expect(await portico.ok("GET", "/admin/personas/analysts")).toMatchObject({
    roles: ["analyst"],
    tools: { allow: ["manage_script", "sql_*"], deny: ["sql_execute"] },
    connections: { allow: ["local"], deny: [] },
  });
  await expectMarkupStaysText(page);
  await expectAccessible(page);

  await page.getByRole("link", { name: "Users" }).click();
  await page.getByRole("button", { name: "New user" }).click();
  await page.getByRole("dialog").getByLabel("Email").fill("analyst@example.com");
  await page.getByRole("checkbox", { name: "author" }).uncheck();
  await page.getByRole("checkbox", { name: "analyst" }).check();
  await expectAccessible(page);
  await page.getByRole("button", { name: "Add user" }).click();
  const row = page.getByRole("row", { name: "analyst@example.com" });
  await expect(row).toBeVisible();
  const { key } = await portico.ok("POST", "/admin/api-keys", {
    name: "analyst",
    user_email: "analyst@example.com",
  });
  const listScripts = () => portico.api("GET", "/portal/scripts", undefined, { key });
  expect((await listScripts()).status).toBe(200);

  await row.getByRole("button", { name: "Edit" }).click();
  await page.getByRole("switch", { name: "Disabled" }).click();
  await page.getByRole("button", { name: "Save" }).click();
  await expect(row).toContainText("Disabled");
  expect((await listScripts()).status).toBe(401);
  await expectAccessible(page);

  await page.getByRole("button", { name: `Delete ${ADMIN.email}` }).click();
  await page.getByRole("button", { name: "Delete", exact: true }).click();
  await expect(page.getByRole("alertdialog")).toContainText("last administrator");
});

test("the audit log shows one request's rows together", async ({ admin: page, portico }) => {
  const source = `def handle(req):
    return {"json": platform.query(${JSON.stringify(`SELECT $$${MARKUP}$$`)})["row_count"]}`;
  const script = await portico.ok("POST", "/portal/scripts", { name: "audited", source });
  const binding = { endpoint: "audited", auth_mode: "signed_in" };
  await portico.ok("PUT", `/portal/scripts/${script.id}/endpoint`, binding);
  const answer = await page.request.get("/endpoints/audited");

  await page.goto("/admin/audit");
  await page.getByLabel("Principal", { exact: true }).fill("script:audited");
  await expect(page).toHaveURL(/principal=script%3Aaudited/);
  await expect(page.getByRole("row")).toHaveCount(3);
  await expectAccessible(page);
  await page.getByRole("button", { name: "endpoint:audited" }).click();
  const sheet = page.getByRole("dialog", { name: "Audit entry" });
  await expect(sheet).toBeVisible();
  await page.goBack();
  await expect(sheet).toBeHidden();
  await page.getByRole("button", { name: "endpoint:audited" }).click();
  await page.reload();
  await expect(sheet).toContainText(answer.headers()["x-request-id"]!);
  await sheet.getByRole("button", { name: "sql_query" }).click();
  await expectMarkupStaysText(page);
  await expectAccessible(page);

  await sheet.getByRole("button", { name: "Show only this request" }).click();
  await expect(page.getByLabel("Principal", { exact: true })).toHaveValue("");
  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: "Export CSV" }).click();
  const csv = fs.readFileSync(await (await download).path(), "utf8");
  expect(csv.trimEnd().split("\r\n")).toHaveLength(3);

  await page.getByLabel("From", { exact: true }).fill("2099-01-01T09:00");
  await expect(page).toHaveURL(/from=2099-01-01T14%3A00/);
  await expect(page.getByText("Nothing matches")).toBeVisible();
});

test("the audit log says what a key did, and who revoked it", async ({ admin: page, portico }) => {
  const source = 'def handle(req):\n    return {"json": 1}';
  const script = await portico.ok("POST", "/portal/scripts", { name: "parcels", source });
  const binding = { endpoint: "parcels", auth_mode: "signed_in", path: "/{id}" };
  await portico.ok("PUT", `/portal/scripts/${script.id}/endpoint`, binding);
  const { email } = await addUser(portico, ["author"]);
  const key = await portico.ok("POST", "/admin/api-keys", { name: "Courier", user_email: email });
  await (await portico.fetch("/endpoints/parcels/7", { headers: { "x-api-key": key.key } })).text();
  await page.request.get("/endpoints/parcels/8");
  const rows = page.getByRole("table", { name: "Audit log" }).locator("tbody tr");
  const field = (label: string) => page.getByLabel(label, { exact: true });

  await page.goto("/admin/api-keys");
  await page.getByRole("link", { name: "Activity of Courier" }).click();
  await expect(field("Key ID")).toHaveValue(key.id);
  await expect(rows).toHaveText([/GET \/endpoints\/parcels\/7.*Key: Courier/]);
  await page.goto("/admin/users");
  await page.getByRole("link", { name: `Activity of ${email}` }).click();
  await expect(field("Caller")).toHaveValue(email);
  await expect(rows).toHaveText([/parcels\/7/]);

  // The browser is in New York.
  const [{ occurred_at }] = (await portico.ok("GET", `/admin/audit?key_id=${key.id}`)).items;
  const local = new Date(occurred_at).toLocaleString("sv", { timeZone: "America/New_York" });
  await field("To").fill(local.slice(0, 16).replace(" ", "T"));
  await expect(page).toHaveURL(/to=.*59\.999Z/);
  await page.reload();
  await expect(rows).toHaveText([/parcels\/7/]);

  await portico.ok("DELETE", `/admin/api-keys/${key.id}`);
  await page.goto("/admin/audit");
  await expect(rows.first()).toContainText(`Courier · ${email}`);
  await field("Action").fill(` DELETE /admin/api-keys/${key.id} `);
  await expect(rows).toHaveText([/Courier/]);
  await rows.click();
  await page.getByText("This request").waitFor();
  await page.goto("/admin/api-keys");
  await page.getByRole("table").waitFor();
});

test("an author is told that the admin pages are not theirs", async ({ page, portico }) => {
  await signIn(page, await addUser(portico, ["author"], { password: "an author's password" }));
  await page.goto("/admin/users");
  await expect(page.getByText("This page is for administrators")).toBeVisible();
});
