import type { Page } from "@playwright/test";
import { addUser } from "@/lib/testing/identity";
import { expect, expectAccessible, expectMarkupStaysText, MARKUP, test } from "./harness/test";
import { addScript, button } from "./harness/workbench";

const SOURCE = `def handle(req):
    return {}

def main():
    pass

def refund():
    """Refunds."""
`;
const MCP = "/admin/settings/mcp";
const changes = (page: Page) =>
  page.getByRole("list", { name: "What changed" }).getByRole("listitem");

/** The first save is refused with what changed, and the second goes through. */
async function saveTwice(page: Page, label: string, shown: (string | RegExp)[], success: string) {
  await button(page, label).click();
  await expect(changes(page)).toHaveText(shown);
  await button(page, label).click();
  await expect(page.getByText(success).first()).toBeVisible();
}

test("an open MCP page keeps another administrator's read-only switch and allowlist", async ({
  admin: page,
  portico,
}) => {
  const original = await portico.ok("GET", MCP);
  const start = { ...original, readOnly: false, mutationAllowlist: null, execScript: false };
  const locked = { ...start, readOnly: true, mutationAllowlist: ["platform/"] };
  try {
    await portico.ok("PUT", MCP, start);
    await page.goto(MCP);
    await page.getByRole("switch", { name: "Run code" }).click();
    await portico.ok("PUT", MCP, locked);
    const refusal = page.waitForResponse((answer) => answer.request().method() === "PUT");
    const shown = ["Read-only: off → on", "Limit mutations: off → on", /none → platform\/$/];
    await saveTwice(page, "Save", shown, "The settings are saved");
    expect((await refusal).status()).toBe(412);
    expect(await portico.ok("GET", MCP)).toEqual({ ...locked, execScript: true });

    // One's own save is not taken for someone else's.
    await page.getByRole("switch", { name: "Run code" }).click();
    await button(page, "Save").click();
    await expect.poll(() => portico.ok("GET", MCP)).toEqual(locked);

    await page.reload();
    await button(page, "Edit as JSON").click();
    const json = page.getByRole("textbox", { name: "Settings" });
    await json.fill((await json.inputValue()).replace('"execScript": false', '"execScript": true'));
    await portico.ok("PUT", MCP, { ...locked, readOnly: false });
    await saveTwice(page, "Save", [/− "readOnly": true,\s+\+ "readOnly": false/], "are saved");
    expect(await portico.ok("GET", MCP)).toEqual({ ...locked, readOnly: false, execScript: true });
  } finally {
    await portico.ok("PUT", MCP, original);
  }
});

test("a list opened earlier does not enable a user who was disabled since", async ({
  admin: page,
  portico,
}) => {
  const { id, email } = await addUser(portico, ["admin"]);
  await page.goto(`/admin/users?search=${email}`);
  await button(page, `Edit ${email}`).click();
  await portico.ok("PATCH", `/admin/users/${id}`, { disabled: true, roles: ["author"] });
  await page.getByRole("checkbox", { name: "caller" }).check();
  await saveTwice(page, "Save", ["Roles: admin → author", "Disabled: off → on"], "user is saved");
  expect(await portico.ok("GET", `/admin/users/${id}`)).toMatchObject({
    disabled: true,
    roles: ["author", "caller"],
  });
});

test("an endpoint keeps its allowed roles, whether the page binds, edits or removes it", async ({
  admin: page,
  portico,
}) => {
  const script = await addScript(portico, "guarded", SOURCE);
  const route = `${script.api}/endpoint`;
  const allow = async (...allowed_roles: string[]) =>
    portico.ok("PUT", route, { endpoint: "guarded", auth_mode: "signed_in", allowed_roles });
  await page.goto(`${script.page}/endpoint`);
  await page.getByLabel("Timeout (seconds)").fill("7");
  await allow("admin");
  await saveTwice(page, "Publish endpoint", ["Allowed roles: none → admin"], "is published");
  expect(await portico.ok("GET", route)).toMatchObject({
    allowed_roles: ["admin"],
    timeout_seconds: 7,
  });

  await button(page, "Edit binding").click();
  await page.getByLabel("Timeout (seconds)").fill("8");
  await allow("finance");
  const shown = ["Allowed roles: admin → finance", /7 → 10You changed this too/];
  await saveTwice(page, "Save binding", shown, "Binding saved");
  expect(await portico.ok("GET", route)).toMatchObject({
    allowed_roles: ["finance"],
    timeout_seconds: 8,
  });

  await button(page, "Remove endpoint").click();
  await portico.ok("PUT", route, { ...(await portico.ok("GET", route)), allowed_roles: ["sales"] });
  await button(page, "Remove endpoint").click();
  await expect(changes(page)).toHaveText(["Allowed roles: finance → sales"]);
  await expect(page.getByText("sales", { exact: true })).toBeVisible();
  await expectAccessible(page);
  expect((await portico.api("GET", route)).status).toBe(200);
  await button(page, "Remove endpoint").click();
  await expect(page.getByText("The endpoint is removed")).toBeVisible();
});

test("a script's settings, schedule and tools show what changed", async ({
  admin: page,
  portico,
}) => {
  const script = await addScript(portico, "much-edited", SOURCE);
  const schedule = { cron: "0 0 29 2 *", timezone: "UTC" };
  const tool = { name: "much_edited", function: "refund", description: "Refunds." };
  await portico.ok("PUT", `${script.api}/schedule`, schedule);
  await portico.ok("POST", `${script.api}/tools`, tool);

  await page.goto(`${script.page}/runs`);
  await button(page, "Settings").click();
  await page.getByLabel("Description").fill("Mine");
  await portico.ok("PATCH", script.api, { status: "disabled" });
  await saveTwice(page, "Save settings", ["Status: active → disabled"], "Settings saved");
  expect(await portico.ok("GET", script.api)).toMatchObject({
    description: "Mine",
    status: "disabled",
  });

  // A new version changes the tag, but nothing in this form.
  await button(page, "Settings").click();
  await page.getByLabel("Description").fill("Mine again");
  await portico.ok("PUT", `${script.api}/source`, { source: `${SOURCE}\n` });
  await button(page, "Save settings").click();
  await expect(page.getByRole("dialog")).toBeHidden();

  await button(page, "Edit schedule").click();
  await portico.ok("PUT", `${script.api}/schedule`, { ...schedule, timeout_seconds: 5 });
  await saveTwice(page, "Save schedule", ["Time limit (seconds): 600 → 5"], "Schedule saved");
  expect((await portico.ok("GET", `${script.api}/schedule`)).timeout_seconds).toBe(5);

  await page.goto(`${script.page}/tools`);
  await button(page, `Edit ${tool.name}`).click();
  await page.getByLabel("Description").fill("Mine");
  await portico.ok("POST", `${script.api}/tools`, {
    ...tool,
    replaces: tool.name,
    read_only: true,
  });
  await saveTwice(page, "Save", ["Read-only: off → on"], "The tool is saved");
  const { tools } = await portico.ok("GET", `${script.api}/tools`);
  expect(tools).toMatchObject([{ description: "Mine", readOnly: true }]);
  await portico.ok("DELETE", `${script.api}/tools/${tool.name}`);
});

test("personas, secrets, connections and the bot check show what changed", async ({
  admin: page,
  portico,
}) => {
  const name = "stale";
  async function open(list: string, first: object, second: object) {
    await portico.ok("PUT", `/admin/${list}/${name}`, first);
    await page.goto(`/admin/${list}`);
    await button(page, `Edit ${name}`).click();
    await portico.ok("PUT", `/admin/${list}/${name}`, { ...first, ...second });
  }

  await open("personas", { roles: [] }, { description: MARKUP });
  await button(page, "Save").click();
  await expectMarkupStaysText(page);
  await portico.ok("DELETE", `/admin/personas/${name}`);
  await button(page, "Save").click();
  await expect(page.getByText("Someone else deleted this")).toBeVisible();
  expect((await portico.api("GET", `/admin/personas/${name}`)).status).toBe(404);
  await button(page, "Save").click();
  await expect(page.getByText("The persona is saved")).toBeVisible();

  await button(page, "New persona").click();
  await page.getByLabel("Name").fill("taken-since");
  await portico.ok("PUT", "/admin/personas/taken-since", { roles: ["theirs"] });
  await button(page, "Save").click();
  await expect(page.getByLabel("Name")).toHaveAccessibleDescription(/just taken this name/);

  await open("secrets", { value: "the first value" }, { value: "the second value" });
  await saveTwice(page, "Save secret", [/^Last saved: /], "The secret is saved");

  await open("connections", { kind: "http", base_url: "http://127.0.0.1/" }, { pool_size: 3 });
  await saveTwice(page, "Save connection", ["Pool size: 10 → 3"], "The connection is saved");
  expect((await portico.ok("GET", `/admin/connections/${name}`)).pool_size).toBe(3);

  const botCheck = "/admin/settings/bot-check";
  const original = await portico.ok("GET", botCheck);
  await page.goto(botCheck);
  await page.getByLabel("Seconds to answer").fill("299");
  await portico.ok("PUT", botCheck, { ...original, max_difficulty: 21 });
  await saveTwice(page, "Save", [/^Highest difficulty: \d+ → 21/], "The bot check is saved");
  expect(await portico.ok("GET", botCheck)).toMatchObject({
    challenge_ttl_seconds: 299,
    max_difficulty: 21,
  });
  await portico.ok("PUT", botCheck, original);
});
