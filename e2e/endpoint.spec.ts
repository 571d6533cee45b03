import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { pressTwice } from "./harness/presses";
import { expect, expectAccessible, test } from "./harness/test";
import {
  addScript,
  block,
  button,
  callEndpoint,
  cursorLine,
  editorText,
  openTab,
  pasteSource,
  save,
} from "./harness/workbench";

const COUNTER = `def handle(req):
    print("from", (req["caller"] or {}).get("auth_type"), req["headers"].get("x-trace"))
    return {"json": {"count": platform.kv.increment("n"), "query": req["query"], "sent": req["json"]}}
`;

test("the form snippet of a public endpoint works on a page of another origin", async ({
  admin: page,
  portico,
}) => {
  let html = "";
  const site = createServer((_request, response) =>
    response.setHeader("content-type", "text/html").end(html),
  );
  await once(site.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${(site.address() as AddressInfo).port}`;
  try {
    const source = `def handle(req):
    if req["method"] == "POST":
        if req["json"]["message"] == "Spam":
            return {"status": 422, "json": {"error": "No <b>spam</b>, please."}}
        platform.kv.set("last", req["json"])
    return {"json": platform.kv.get("last")}
`;
    await page.goto(`${(await addScript(portico, "guestbook", source)).page}/endpoint`);
    await page.getByRole("radio", { name: "Signed webhook" }).check();
    await expect(page.getByLabel("POST")).toBeChecked();
    await page.getByRole("radio", { name: "Signed in" }).check();
    await page.getByLabel("POST").check();
    await page.getByRole("radio", { name: "Public" }).check();
    await page.getByRole("switch", { name: "Open reads" }).click();
    await page.getByLabel("Allowed origins").fill(origin);
    await expectAccessible(page);
    await button(page, "Publish endpoint").click();
    html = await block(page, "HTML form").innerText();

    await page.goto(origin);
    const entry = { name: "A visitor", email: "visitor@example.com", message: "Hello" };
    for (const [name, value] of Object.entries(entry))
      await page.locator(`[name=${name}]`).fill(value);
    const challenges: string[] = [];
    page.on(
      "request",
      (asked) => asked.url().includes("/challenge") && challenges.push(asked.url()),
    );
    await pressTwice(button(page, "Send"));
    await expect(page.locator("output")).toHaveText("Thank you.");
    expect(challenges, "each sending begins with a challenge").toHaveLength(1);
    expect(await (await portico.fetch("/endpoints/guestbook")).json()).toEqual(entry);

    for (const [name, value] of Object.entries({ ...entry, message: "Spam" }))
      await page.locator(`[name=${name}]`).fill(value);
    await button(page, "Send").click();
    await expect(page.locator("output")).toHaveText("Not sent: No <b>spam</b>, please.");
  } finally {
    site.close().closeAllConnections();
  }
});

test("a sender is chosen by name, and its secret is rotated with no refused delivery", async ({
  admin: page,
  portico,
}) => {
  for (const name of ["meta-app", "meta-verify"]) {
    await portico.ok("PUT", `/admin/secrets/${name}`, {
      value: name,
      allow_connections: ["webhook"],
    });
  }
  await page.goto(`${(await addScript(portico, "whatsapp", COUNTER)).page}/endpoint`);
  await page.getByRole("radio", { name: "Signed webhook" }).check();
  await page.getByLabel("Sender").selectOption("meta");
  await page.getByLabel("Secret", { exact: true }).selectOption("meta-app");
  await page.getByLabel("Verify token").selectOption("meta-verify");
  await button(page, "Publish endpoint").click();
  await expect(page.getByText("Give this address to the sender")).toContainText("Meta");
  const handshake = await portico.fetch(
    "/endpoints/whatsapp?hub.verify_token=meta-verify&hub.challenge=7",
  );
  expect(await handshake.text()).toBe("7");

  async function deliver(secret: string) {
    const headers = {
      "x-hub-signature-256": `sha256=${createHmac("sha256", secret).digest("hex")}`,
    };
    return (await portico.fetch("/endpoints/whatsapp", { method: "POST", headers })).status;
  }
  const row = page.getByRole("row", { name: "meta-app" });
  await page.goto("/admin/secrets");
  await row.getByText("meta-app").click();
  await page.getByLabel("New value").fill("rotated");
  await page.getByLabel("Accept the replaced value until").pressSequentially("0101");
  await button(page, "Save secret").click();
  await expect(page.getByText("Give both the date and the time")).toBeVisible();
  await page.getByLabel("Accept the replaced value until").fill("2001-01-01T09:30");
  await button(page, "Save secret").click();
  await expect(page.getByText("This time has passed")).toBeVisible();
  await page.getByLabel("Accept the replaced value until").fill("2999-01-01T09:30");
  await expectAccessible(page);
  await pressTwice(button(page, "Save secret"));
  await expect(row).toContainText(/Previous value works until Jan 1, 2999, 9:30/);
  expect([await deliver("meta-app"), await deliver("rotated")]).toEqual([200, 200]);

  await row.getByText("meta-app").click();
  await expect(page.getByLabel("Accept the previous value until")).toHaveValue("2999-01-01T09:30");
  await page.getByLabel("Accept the previous value until").fill("");
  await button(page, "Save secret").click();
  await expect(page.getByRole("dialog")).toBeHidden();
  await expect(row).not.toContainText("Previous value");
  expect([await deliver("meta-app"), await deliver("rotated")]).toEqual([401, 200]);
});

test("the console tries a draft, and signs a request to the live webhook", async ({
  admin: page,
  portico,
}) => {
  const script = await addScript(portico, "hooked", COUNTER, {
    methods: ["POST"],
    timeout_seconds: 7,
  });
  await page.goto(`${script.page}/endpoint`);
  await button(page, "Edit binding").click();
  await page.getByRole("radio", { name: "Signed webhook" }).check();
  await page.getByLabel("Sender").selectOption("Other HMAC");
  await button(page, "New secret").click();
  const secret = page.getByRole("dialog", { name: "New secret" });
  await secret.getByLabel("Name").fill("console-hook");
  await secret.getByLabel("Value").fill("shared with the sender");
  await button(page, "Save secret").click();
  await expect(page.getByLabel("Secret", { exact: true })).toHaveValue("console-hook");
  await page.getByLabel("Prefix").fill("sha256=");
  await expectAccessible(page);
  await button(page, "Save binding").click();
  await expect(page.getByRole("dialog")).toBeHidden();
  expect(await portico.ok("GET", `${script.api}/endpoint`)).toMatchObject({
    signature: { scheme: "hmac", secret_name: "console-hook", prefix: "sha256=" },
    timeout_seconds: 7,
    max_memory_bytes: 64 * 1024 * 1024,
  });

  await openTab(page, "Editor");
  await pasteSource(page, 'def handle(req):\n    platform.execute("DELETE FROM orders")\n');
  await button(page, "Send").click();
  await expect(block(page, "traceback")).toContainText("Turn on “Allow writes” to let it");
  await pasteSource(page, COUNTER.replace('"count"', '"draft_count"'));
  await page.getByLabel("Query").fill("a=1");
  await page
    .getByLabel("Headers", { exact: true })
    .fill("Content-Type: application/json\nX-Trace: abc");
  await page.getByLabel("Body", { exact: true }).fill('{"big": 9007199254740993}');
  await page.getByRole("switch", { name: "Allow writes" }).click();
  await page.keyboard.press("ControlOrMeta+Enter");
  await expect(block(page, "response body")).toHaveText(
    '{ "draft_count": 1, "query": { "a": "1" }, "sent": { "big": 9007199254740993 } }',
  );

  await page.getByRole("radio", { name: "Live endpoint" }).check();
  await button(page, "Send").click();
  await expect(block(page, "response body")).toContainText('"count": 1');
  await expect(block(page, "log")).toHaveText("from signature abc");
  await block(page, "Platform calls").getByText("kv_increment").click();
  await expect(block(page, "arguments")).toContainText('"key": "n"');
  await expectAccessible(page);

  await page.getByLabel("Method").selectOption("GET");
  await button(page, "Send").click();
  await expect(page.getByText("It did not reach the handler")).toBeVisible();
});

test("a failure is found by its cause, replayed, fixed and kept as a test, on one page", async ({
  admin: page,
  portico,
}) => {
  const source = `def handle(req):
    price = platform.query("SELECT 12 AS price")["rows"][0]["price"]
    return {"json": price // req["json"]["people"]}
`;
  const script = await addScript(portico, "split-bill", source, { methods: ["POST"] });
  const post = (body: string) => callEndpoint(portico, "split-bill", { method: "POST", body });
  for (const body of ['{"people": 0}', '{"people": 0}', "{}", '{"people": 3}']) await post(body);

  await page.goto(`${script.page}/failures`);
  const causes = page.getByRole("region", { name: "By cause" }).getByRole("listitem");
  await expect(causes).toHaveCount(2);
  await expect(page.getByRole("figure")).toContainText("3 failures");
  await page.getByRole("searchbox").fill("zero");
  await expect(causes).toHaveCount(1);
  await button(page, "2 times").click();
  await page.reload();
  await expect(page.getByRole("searchbox")).toHaveValue("zero");
  await page.getByRole("table", { name: "Occurrences" }).getByRole("button").first().click();
  await page.reload();
  await expect(block(page, "request body")).toHaveText('{ "people": 0 }');
  const address = page.url();

  await button(page, "Replay").click();
  await expect(page.getByRole("status").filter({ hasText: "Replay" })).toContainText("Failed");
  await expect(cursorLine(page)).toHaveText("1");
  await block(page, "traceback").getByRole("button").click();
  await expect(cursorLine(page)).toHaveText("3");
  await pasteSource(page, source.replace('req["json"]["people"]', 'max(req["json"]["people"], 1)'));
  await page.keyboard.press("ControlOrMeta+Enter");
  await expect(block(page, "result")).toHaveText('{ "json": 12 }');
  await button(page, "Make it a test").click();
  await expect(editorText(page)).toContainText("testing.replay");
  await save(page, 2);
  await expect(page.getByText("1 test passed")).toBeVisible();
  expect(page.url()).toBe(address);
  expect(await (await post('{"people": 0}')).json()).toBe(12);

  await page.goBack();
  await expect(causes).toHaveCount(1);
  await openTab(page, "Endpoint");
  const traffic = page.getByRole("region", { name: "Traffic" });
  await expect(traffic.getByRole("definition")).toHaveText(["5", "3", "0", /s$/, /s$/]);
  await expect(traffic.locator(".recharts-bar-rectangle path").first()).toBeVisible();
});

test("routes are bound with schemas from a dataclass and a sample, and split the charts", async ({
  admin: page,
  portico,
}) => {
  const source = `from dataclasses import dataclass

@dataclass
class Split:
    total: int
    people: int

def listing(req):
    return {"json": []}

def split(req):
    return {"json": {"each": req["json"]["total"] // req["json"]["people"]}}
`;
  const { id } = await portico.ok("POST", "/portal/scripts", {
    name: "bills",
    language: "python",
    source,
  });
  await page.goto(`/automations/${id}/endpoint`);
  await button(page, "Add a route").click();
  await button(page, "Publish endpoint").click();
  const second = block(page, "Route 2");
  await expect(second.getByRole("alert")).toContainText("ambiguous");
  await second.getByLabel("Method").selectOption("POST");
  await second.getByLabel("Path").fill("/{id}/split");
  const more = second.getByRole("button", { name: "Schemas and roles" });
  await more.click();
  await second.getByLabel("Dataclass of the body").selectOption("Split");
  await second.getByRole("button", { name: "From a sample response" }).click();
  await page.getByRole("dialog").getByLabel("Sample response").fill('{"each": 5}');
  await button(page, "Make the schema").click();
  await expect(second.getByLabel("Response schema")).toHaveValue(/"each": \{\s+"type": "integer"/);
  await second.getByLabel("Query schema").fill('{"type": "list"}');
  await more.click();
  await button(page, "Publish endpoint").click();
  await expect(second.getByRole("alert")).toContainText('its "type" must be "object"');
  await second.getByLabel("Query schema").fill("");
  await expectAccessible(page);
  await button(page, "Publish endpoint").click();

  await page.getByLabel("Example for").selectOption("POST /{id}/split");
  await expect(block(page, "curl command")).toContainText(`-d '{"total":1,"people":1}'`);
  const post = (body: string) => callEndpoint(portico, "bills/1/split", { method: "POST", body });
  expect((await post('{"total": 6}')).status).toBe(400);
  expect((await post('{"total": 6, "people": 0}')).status).toBe(500);
  expect((await callEndpoint(portico, "bills")).status).toBe(200);
  await page.reload();
  const traffic = page.getByRole("region", { name: "Traffic" });
  await expect(traffic.getByRole("definition").first()).toHaveText("2");
  await traffic.getByLabel("Route", { exact: true }).selectOption("GET /");
  await expect(traffic.getByRole("definition").first()).toHaveText("1");
  await expectAccessible(page);

  await openTab(page, "Failures");
  // The Endpoint tab has a route picker too.
  await expect(page.getByRole("region", { name: "By cause" })).toBeVisible();
  await page.getByLabel("Route", { exact: true }).selectOption("POST /{id}/split");
  await expect(page.getByText("In POST /bills/{id}/split")).toBeVisible();

  await page.goto(`/automations/${id}`);
  await page.getByLabel("Fill in a route").selectOption("POST /{id}/split");
  await button(page, "Send").click();
  await expect(block(page, "response body")).toContainText('"each": 1');
});

test("a typo in SQL is mended with live reads, in another language", async ({
  admin: page,
  portico,
}) => {
  const typo = `def handle(req):
    [row] = platform.query("SELEC 42 AS total")["rows"]
    platform.execute("DELETE FROM baskets")
    return {"json": row["total"]}
`;
  const script = await addScript(portico, "typo", typo);
  await portico.ok("PUT", `${script.api}/endpoint`, {
    endpoint: "typo",
    auth_mode: "signed_in",
    timeout_seconds: 30,
  });
  expect((await page.request.get("/endpoints/typo")).status()).toBe(500);
  const [failure] = (await portico.ok("GET", `${script.api}/failures`)).items;

  await page.goto(`${script.page}/failures?failure=${failure.id}`);
  await pasteSource(page, `class Basket:\n    pass\n\n${typo.replace("SELEC", "SELECT")}`);
  await page.getByLabel("Language").selectOption("python");
  await button(page, "Replay").click();
  await expect(button(page, "Use live reads")).toBeVisible();
  await button(page, "Make it a test").click();
  await expect(page.getByText("No test was made")).toBeVisible();

  await button(page, "Use live reads").click();
  await expect(block(page, "result")).toHaveText('{ "json": 42 }');
  await expect(page.getByText("Writes that were not made")).toBeVisible();
  await button(page, "Make it a test").click();
  await expect(editorText(page)).toContainText("assert testing.response");
  await save(page, 2);
  await expect(page.getByText("1 test passed")).toBeVisible();
});
