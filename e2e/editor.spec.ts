import { addUser } from "@/lib/testing/identity";
import { ADMIN, expect, expectAccessible, test } from "./harness/test";
import {
  addScript,
  block,
  button,
  callEndpoint,
  cursorLine,
  editorText,
  pasteSource,
  save,
  selectSource,
} from "./harness/workbench";

const HELLO = `def handle(req):
    return {"json": "hello"}
`;

test("the editor marks errors, completes, and explains as one types", async ({
  admin: page,
  portico,
}) => {
  await page.goto((await addScript(portico, "assisted", HELLO)).page);
  await pasteSource(page, "def handle(req):\n    return nowhere\n");
  await expect(page.getByRole("list", { name: "Problems" })).toContainText(/Line 2.*nowhere/);
  await expect(page.locator(".squiggly-error")).toHaveCount(1);
  await button(page, "Validate").click();
  await expect(cursorLine(page)).toHaveText("2");

  const suggestions = page.locator(".suggest-widget.visible");
  await selectSource(page);
  await page.keyboard.type("def handle(req):\nreturn platform.que");
  await expect(suggestions).toContainText("query");
  await page.keyboard.press("Tab");
  await page.keyboard.type('(req["');
  await expect(suggestions).toContainText("headers");
  await page.keyboard.type('path"], connection = "');
  await expect(suggestions).toContainText("local");
  await expect(page.locator(".parameter-hints-widget .parameter.active")).toContainText(
    "connection",
  );
  await page.keyboard.press("Tab");
  await expect(page.getByText("No problems. Calls sql_query on local")).toBeVisible();

  await page.keyboard.press("Escape");
  await editorText(page).getByText("query", { exact: true }).hover();
  await expect(page.locator(".monaco-hover:visible")).toContainText("query(sql");

  await page.keyboard.press("Escape");
  await page.keyboard.press("Tab");
  await expect(page.locator(".monaco-editor :focus")).toHaveCount(0);
});

test("brackets close and blocks indent in a browser that is never idle", async ({
  admin: page,
  portico,
}) => {
  await page.addInitScript(() => (window.requestIdleCallback = () => 0));
  const script = await addScript(portico, "hurried", HELLO);
  await page.goto(script.page);
  await selectSource(page);
  await page.keyboard.type('def handle(req):\nif req:\nreturn dict(json = ["typed');
  await save(page, 2);
  expect((await portico.ok("GET", script.api)).source).toBe(
    'def handle(req):\n    if req:\n        return dict(json = ["typed"])',
  );
});

test("unsaved work survives a reload and a lapsed session", async ({ admin: page, portico }) => {
  const script = await addScript(portico, "unsaved", HELLO);
  const edited = HELLO.replace("hello", "precious");
  await page.goto(script.page);
  await pasteSource(page, edited);
  await expect(page.getByText("Unsaved changes")).toBeVisible();
  await page.reload();
  await expect(editorText(page)).toContainText("precious");
  await expect(page.getByText("No problems")).toBeVisible();

  await page.context().clearCookies();
  await button(page, "Save").click();
  const dialog = page.getByRole("dialog", { name: "Your session has ended" });
  await dialog.getByLabel("Password").fill(ADMIN.password);
  await page.keyboard.press("Enter");
  await expect(dialog).toBeHidden();
  await save(page, 2);
  expect((await portico.ok("GET", script.api)).source).toBe(edited);

  // Once saved, the edits are gone, and do not come back over a later version.
  await portico.ok("PUT", `${script.api}/source`, { source: HELLO });
  await page.reload();
  await expect(editorText(page)).toContainText("hello");
});

test("when someone else saved first, both edits are shown and can be merged", async ({
  admin: page,
  portico,
}) => {
  const source = `FIRST = "one"\n\n\nLAST = "two"\n\n${HELLO}`;
  const script = await addScript(portico, "contested", source);
  const other = await addUser(portico, ["admin"]);
  await page.goto(script.page);
  await pasteSource(page, source.replace("one", "mine"));
  await portico.ok(
    "PUT",
    `${script.api}/source`,
    { source: source.replace("two", "theirs") },
    { key: other.key },
  );
  await button(page, "Save").click();

  const dialog = page.getByRole("dialog", { name: `${other.email} saved version 2` });
  await expect(dialog.getByRole("deletion")).toHaveText(['FIRST = "one"', 'LAST = "theirs"']);
  await expect(dialog.getByRole("insertion")).toHaveText(['FIRST = "mine"', 'LAST = "two"']);
  await expectAccessible(page);
  await button(page, "Merge both in the editor").click();
  await expect(
    page.getByText("If you save or draft it, it runs with your roles: admin"),
  ).toBeVisible();
  await save(page, 3);
  expect((await portico.ok("GET", script.api)).source).toBe(
    source.replace("one", "mine").replace("two", "theirs"),
  );
});

test("a draft is replayed by a test, and a save that breaks the test is refused at its line", async ({
  admin: page,
  portico,
}) => {
  const source = `def handle(req):
    rows = platform.query("SELECT 'shipped' AS status WHERE :id = '42'", params = {"id": req["params"]["id"]})
    return {"json": rows["rows"][0]}

def main():
    platform.result(handle({"method": "GET", "params": {"id": "42"}, "caller": None}))
`;
  await page.goto((await addScript(portico, "drafted", HELLO)).page);
  await pasteSource(page, source);
  await page.getByRole("tab", { name: "Run" }).click();
  await page.keyboard.press("ControlOrMeta+Enter");
  await expect(block(page, "result")).toContainText('"status": "shipped"');
  await expect(block(page, "Platform calls")).toContainText("sql_query");

  const tested = `${source}
def test_handle():
    ${await block(page, "replay call").innerText()}
    main()
    assert.eq(testing.outputs().result["json"]["status"], "shipped")
`;
  await pasteSource(page, tested);
  await save(page, 2);
  await page.getByRole("tab", { name: "Tests" }).click();
  await expect(page.getByText("1 of 1 passed")).toBeVisible();

  await pasteSource(page, tested.replace('rows["rows"][0]', '{"status": "lost"}'));
  await button(page, "Save").click();
  await expect(page.getByRole("list", { name: "Problems" })).toContainText(
    /Line 11.*test_handle.*lost/s,
  );
  await expect(cursorLine(page)).toHaveText("11");
  await expect(page.getByText("1 test failed, so the save was refused")).toBeVisible();
  await expect(page.getByRole("img", { name: "Passed" })).toHaveCount(0);
  await button(page, "Run tests").click();
  await expect(page.getByText("0 of 1 passed")).toBeVisible();
  await expectAccessible(page);
});

test("big integers and 1.0 go to a draft and come back as they are", async ({
  admin: page,
  portico,
}) => {
  const source = 'def main():\n    platform.result([run.params, type(run.params["x"])])\n';
  await page.goto((await addScript(portico, "exact", source)).page);
  await page.getByLabel("Arguments").fill("{oops");
  await button(page, "Run draft").click();
  await expect(page.getByLabel("Arguments")).toHaveAccessibleDescription(/not JSON/);
  await page.getByLabel("Arguments").fill('{"id": 9007199254740993, "x": 1.0}');
  await button(page, "Run draft").click();
  await expect(block(page, "result")).toHaveText(
    '[ { "id": 9007199254740993, "x": 1.0 }, "float" ]',
  );
});

test("a Python handler is written in the browser and answers on its endpoint", async ({
  admin: page,
  portico,
}) => {
  await page.goto("/automations/new");
  await page.getByLabel("Name").fill("math");
  await page.getByRole("radio", { name: /^Library/ }).check();
  await button(page, "Create script").click();
  await expect(page.getByLabel("Name")).toHaveAccessibleDescription(/built-in module/);
  await page.getByLabel("Name").fill("pythonic");
  await expect(block(page, "source")).toContainText("assert.eq(");
  await page.getByLabel("Language").selectOption("Python");
  await expect(block(page, "source")).toContainText('assert slug("Hello World") == ');
  await button(page, "Create script").click();
  await pasteSource(
    page,
    `import math
from dataclasses import dataclass

@dataclass
class Share:
    amount: int

    def describe(self):
        return f"{self.amount:,} each, root {math.sqrt(self.amount):.1f}"

def handle(req):
    try:
        rows = platform.query("SELECT 5000 / :n::int AS amount", params={"n": req["query"]["n"]})
    except Exception as error:
        return {"status": 422, "json": f"failed: {error}"}
    return {"json": Share(**rows["rows"][0]).describe()}
`,
  );
  await save(page, 2);
  await page.getByRole("link", { name: "Endpoint", exact: true }).click();
  await button(page, "Publish endpoint").click();
  await expect(page.getByRole("switch", { name: "Enabled" })).toBeChecked();
  expect(await (await callEndpoint(portico, "pythonic?n=2")).json()).toBe("2,500 each, root 50.0");
  expect(await (await callEndpoint(portico, "pythonic?n=0")).json()).toMatch(
    /^failed: .*division by zero/,
  );
});

test("a script is renamed under unsaved edits, which are then saved with a message", async ({
  admin: page,
  portico,
}) => {
  const script = await addScript(portico, "greeter", HELLO, {});
  await page.goto(script.page);
  await pasteSource(page, HELLO.replace("hello", "hi"));
  await button(page, "Rename").click();
  await page.getByLabel("Name", { exact: true }).fill("welcomer");
  await expect(page.getByRole("region", { name: "What it affects" })).toContainText(
    /endpoint greeter.*script:welcomer/,
  );
  await button(page, "Rename script").click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("welcomer");

  await page.getByLabel("Version message").fill("Be brief");
  await save(page, 2);
  expect(await (await callEndpoint(portico, "greeter")).json()).toBe("hi");
  await page.goto(`${script.page}/versions`);
  await expect(page.getByRole("button", { name: "Version 2" })).toContainText("Be brief");
});
