import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { ADMIN, expect, expectAccessible, test } from "./harness/test";
import {
  block,
  button,
  cursorLine,
  openTab,
  pasteSource,
  save,
  selectSource,
} from "./harness/workbench";

test.use({
  embedded: true,
  porticoEnv: {
    PORTICO_ADMIN_EMAIL: undefined,
    PORTICO_ADMIN_PASSWORD: undefined,
    PORTICO_ADMIN_API_KEY: undefined,
  },
});

// As it is typed: the editor indents after a colon and closes brackets.
const HANDLER = `def handle(req):
found = platform.query("SELECT id, customer FROM orders WHERE id = :id", params = {"id": int(req["params"]["id"])})
return {"json": found["rows"][0]}`;

const BROKEN = `def handle(req):
    order = {"id": req["params"]["id"]}
    return {"json": order["customer"]}
`;

test("from the set-up link to a called endpoint, and through a restart", async ({
  page,
  portico,
}) => {
  let key = "";
  let scriptUrl = "";
  const call = (path: string) =>
    portico.fetch(`/endpoints/customers${path}`, { headers: { "x-api-key": key } });

  await test.step("create the administrator", async () => {
    await page.goto("/");
    await expect(page.getByText("Portico has no administrator yet")).toBeVisible();
    const [link] = await portico.waitFor(/http:\S+\/setup\?token=[\w-]+/);
    await page.goto(link);
    await page.getByLabel("Email").fill(ADMIN.email);
    await page.getByLabel("Password", { exact: true }).fill(ADMIN.password);
    await page.getByLabel("Repeat the password").fill("something else");
    await button(page, "Create administrator").click();
    await expect(page.getByText("The two passwords differ")).toBeVisible();
    await expectAccessible(page);
    await page.getByLabel("Repeat the password").fill(ADMIN.password);
    await button(page, "Create administrator").click();
    await expect(page.getByText("Publish your first function")).toBeVisible();
    await expectAccessible(page);
  });

  await test.step("install the example with one click", async () => {
    await button(page, "Install the example").click();
    await expect(page.getByRole("heading", { name: "order-lookup" })).toBeVisible({
      timeout: 60_000,
    });
    await button(page, "Send").click();
    await expect(block(page, "response body")).toContainText('"id": 42');
    await openTab(page, "Endpoint");
    await expect(block(page, "curl command")).toContainText("/endpoints/orders/42'");
  });

  await test.step("type a handler that queries its rows, and save", async () => {
    await page.getByRole("navigation", { name: "Main" }).getByText("Automations").click();
    await page.getByRole("link", { name: "New script" }).click();
    await page.getByLabel("Name").fill("customer-lookup");
    await button(page, "Create script").click();
    await selectSource(page);
    await page.keyboard.press("Delete");
    await page.keyboard.type(HANDLER);
    await save(page, 2);
    scriptUrl = page.url();
  });

  await test.step("bind it to /{id}", async () => {
    await openTab(page, "Endpoint");
    await page.getByLabel("Name").fill("Not a name");
    await page.getByLabel("Path").fill("/{id}");
    await button(page, "Publish endpoint").click();
    await expect(page.getByLabel("Name")).toHaveAccessibleDescription(/lowercase letters/);
    await page.getByLabel("Name").fill("customers");
    await button(page, "Publish endpoint").click();
    await expect(page.getByRole("switch", { name: "Enabled" })).toBeChecked();
  });

  await test.step("get the row with an API key and the page's own curl command", async () => {
    const curl = await block(page, "curl command").innerText();
    await page.getByRole("main").getByRole("link", { name: "API keys" }).click();
    await button(page, "New key").first().click();
    await page.getByRole("dialog").getByLabel("Name").fill("partner");
    await button(page, "Create key").click();
    key = await page.getByRole("dialog").locator("pre").first().innerText();
    const env = { PATH: process.env.PATH, PORTICO_API_KEY: key };
    const { stdout } = await promisify(execFile)("sh", ["-c", curl], { env });
    expect(JSON.parse(stdout)).toEqual({ id: 42, customer: "Customer 7" });
  });

  await test.step("turn it off, get 404 and read why", async () => {
    await page.goto(`${scriptUrl}/endpoint`);
    const enabled = page.getByRole("switch", { name: "Enabled" });
    await enabled.click();
    await button(page, "Turn off").click();
    await expect(enabled).not.toBeChecked();
    expect((await call("/42")).status).toBe(404);
    await expect(page.getByRole("table", { name: "Refused requests" })).toContainText(
      "/endpoints/customers/42",
    );
    await enabled.click();
    await expect(enabled).toBeChecked();
  });

  await test.step("break the handler and read the traceback", async () => {
    await openTab(page, "Editor");
    await pasteSource(page, BROKEN);
    await save(page, 3);
    const answer = await call("/42");
    expect(answer.status).toBe(500);
    expect(await answer.text()).not.toContain("customer");
    await openTab(page, "Endpoint");
    await page.getByRole("table", { name: "Recent failures" }).getByRole("link").click();
    await expect(block(page, "traceback")).toContainText('"customer"');
    await expect(cursorLine(page)).toHaveText("1");
    await block(page, "traceback").getByRole("button").click();
    await expect(cursorLine(page)).toHaveText("3");
  });

  await test.step("find everything after a restart", async () => {
    const failureUrl = page.url();
    await page.goto("about:blank");
    expect(await portico.stop()).toBe(0);
    await portico.start();
    expect(portico.output).not.toContain("/setup");
    await page.goto(failureUrl);
    await expect(block(page, "traceback")).toContainText('"customer"');
    await openTab(page, "Versions");
    await page.getByRole("button", { name: /^Version 2/ }).click();
    await button(page, "Restore").click();
    await page.getByRole("alertdialog").getByRole("button", { name: "Restore" }).click();
    await expect(page.getByRole("button", { name: /^Version 4/ })).toContainText("Restored from 2");
    expect(await (await call("/42")).json()).toEqual({ id: 42, customer: "Customer 7" });
  });
});
