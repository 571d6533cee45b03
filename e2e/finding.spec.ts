import { addKey, addUser } from "@/lib/testing/identity";
import { expect, expectAccessible, test } from "./harness/test";
import { addScript, block, button, callEndpoint, openTab, pasteSource } from "./harness/workbench";

test("a template is installed under a new name, works at once, and is in the reference", async ({
  admin: page,
}) => {
  await page.goto("/automations/new");
  await page.getByRole("radio", { name: "Contact form" }).check();
  await page.getByLabel("Name", { exact: true }).fill("write-to-us");
  await button(page, "Create script").click();
  await page.getByRole("radio", { name: "Live endpoint" }).check();
  await button(page, "Send").click();
  await expect(block(page, "response body")).toHaveText('{ "received": true }');

  await page.getByRole("link", { name: "Endpoint reference" }).click();
  await page.getByRole("button", { name: /POST \/endpoints\/write-to-us/ }).click();
  await expect(page.getByText("Send email, message and optionally name")).toBeVisible();
  await expect(block(page, "curl command")).toContainText("X-Bot-Check");
  await expectAccessible(page);
});

test("scripts are found by search and by the command palette", async ({ admin: page, portico }) => {
  for (const name of ["needle-one", "needle-two", "hay"]) await addScript(portico, name, "X = 1\n");
  await page.goto("/automations");
  await page.getByRole("searchbox").fill("needle");
  await expect(page.getByRole("table").getByRole("link")).toHaveText(["needle-one", "needle-two"]);
  await expect(page).toHaveURL("/automations?q=needle");

  await page.keyboard.press("ControlOrMeta+k");
  await page.keyboard.type("needle");
  const options = page.getByRole("dialog").getByRole("option");
  await expect(options).toHaveText(["needle-one", "needle-two"]);
  await expectAccessible(page);
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { name: "needle-two" })).toBeVisible();

  await page.keyboard.press("ControlOrMeta+k");
  await page.keyboard.type("personas\n");
  await expect(page).toHaveURL("/admin/personas");
});

test("the overview leads to what needs attention, and a newer library is taken", async ({
  admin: page,
  portico,
}) => {
  const library = await addScript(portico, "rates", "VAT = 19\n");
  await addScript(
    portico,
    "taxed",
    'load("rates", "VAT")\ndef handle(req):\n    return {"json": VAT}\n',
    {},
  );
  const other = await addUser(portico, ["admin"]);
  await portico.ok("PUT", `${library.api}/source`, { source: "VAT = 20\n" }, { key: other.key });
  await addKey(portico, { name: "short-lived", expires_at: new Date(Date.now() + 3_600_000) });
  const failing = await addScript(portico, "nightly", 'def main():\n    fail("no data")\n');
  await portico.ok("PUT", `${failing.api}/schedule`, { cron: "* * * * * *" });
  await expect
    .poll(async () => (await portico.ok("GET", `${failing.api}/schedule`)).failing)
    .toBe(true);

  await page.goto("/");
  const attention = page.getByRole("region", { name: "Needs attention" });
  await expect(attention.getByRole("link", { name: /nightly/ })).toHaveAttribute(
    "href",
    `${failing.page}/runs`,
  );
  await portico.ok("DELETE", `${failing.api}/schedule`);
  await expect(attention).toContainText("short-lived");
  await attention.getByRole("link", { name: /taxed/ }).click();
  await button(page, "Update libraries").click();
  await expect(page.getByRole("alertdialog")).toContainText(`rates version 2, by ${other.email}`);
  await button(page, "Update and save").click();
  await expect(page.getByText("Saved version 2", { exact: true })).toBeVisible();
  expect(await (await callEndpoint(portico, "taxed")).json()).toBe(20);

  await openTab(page, "Versions");
  await expect(page.getByText("Loads rates v2")).toBeVisible();
});

test("a draft, a save, a comparison and a restore say which library they get", async ({
  admin: page,
  portico,
}) => {
  const library = await addScript(portico, "prices", "PRICE = 110\n");
  const source = 'load("prices", "PRICE")\ndef handle(req):\n    return {"json": PRICE}\n';
  const script = await addScript(portico, "priced", source, {});
  const live = async () => (await callEndpoint(portico, "priced")).json();
  const moves = "prices moves from version 1 to version 2";
  const question = page.getByRole("alertdialog");
  await portico.ok("PUT", `${library.api}/source`, { source: "PRICE = 120\n" });

  await page.goto(script.page);
  await expect(page.getByText("your next save use prices version 2")).toBeVisible();
  await button(page, "Send").click();
  await expect(page.getByText("Ran with prices v2. The live script loads prices v1")).toBeVisible();
  await pasteSource(page, `${source}# a comment\n`);
  await button(page, "Save").click();
  await expect(question).toContainText(moves);
  await page.getByLabel("Keep the library versions that are live").check();
  await button(page, "Save version").click();
  await expect(page.getByText("Saved version 2", { exact: true })).toBeVisible();
  expect(await live()).toBe(110);
  await pasteSource(page, `${source}def test_price():\n    pass\n`);
  await button(page, "Save").click();
  await button(page, "Save version").click();
  await expect(page.getByText("Saved version 3, 1 test passed")).toBeVisible();
  expect(await live()).toBe(120);

  await openTab(page, "Versions");
  await expect(page.getByRole("main").getByRole("listitem").getByText(moves)).toBeVisible();
  await page.getByRole("button", { name: /^Version 1/ }).click();
  await button(page, "Restore").click();
  await expect(question).toContainText("It drops 1 test: test_price.");
  await expect(question).toContainText("prices moves from version 2 to version 1");

  await page.goto(library.page);
  await expect(page.getByText("Loaded by priced (version 2)")).toBeVisible();
  await pasteSource(page, "PRICE = 1\ndef main():\n    pass\n");
  await button(page, "Save").click();
  await expect(question).toContainText(/no longer a library.*It is loaded by priced/);
  await button(page, "Cancel").click();
  await button(page, "Settings").click();
  await page.getByLabel("Status").selectOption("disabled");
  await expect(page.getByRole("dialog")).toContainText("It is loaded by priced");
  expect((await portico.ok("GET", library.api)).version).toBe(2);
});

test("an administrator shares a library and hands it over, but cannot delete what is in use", async ({
  admin: page,
  portico,
}) => {
  const library = await addScript(portico, "greetings", 'HELLO = "hello"\n');
  await addScript(
    portico,
    "greeter",
    'load("greetings", "HELLO")\ndef main():\n    print(HELLO)\n',
  );
  const { email } = await addUser(portico, ["author"]);
  await page.goto(`${library.page}/versions`);
  await button(page, "Settings").click();
  await button(page, "Delete").click();
  await expect(page.getByRole("alertdialog")).toContainText("It is loaded by greeter");
  await button(page, "Delete script").click();
  await expect(page.getByRole("alertdialog").getByRole("alert")).toContainText("greeter");
  await page.keyboard.press("Escape");
  await page.getByRole("switch", { name: "Shared" }).click();
  await page.getByLabel("Owner").fill(email);
  await button(page, "Save settings").click();
  await expect(page.getByText("Shared library")).toBeVisible();
  expect((await portico.ok("GET", library.api)).owner_email).toBe(email);
});
