import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";
import type { Page } from "@playwright/test";
import { addUser } from "@/lib/testing/identity";
import {
  connectClient,
  GENERATIONS,
  newClient,
  textOf,
  watchToolList,
} from "@/lib/testing/mcp-client";
import { memoryOauthProvider, pkcePair } from "@/lib/testing/oauth";
import {
  ADMIN,
  expect,
  expectAccessible,
  expectMarkupStaysText,
  MARKUP,
  signIn,
  test,
} from "./harness/test";

const SOURCE = `def quote(sku: str, quantity: int = 1):
    """Prices an order line. Changes nothing.

    Args:
        sku: The article's number
    """
    if sku == "gone":
        return {}[sku]
    return {"sku": sku, "total": quantity * 7}

def restock(sku: str):
    """Orders more of an article."""
    return platform.kv.increment(sku)
`;

test.afterEach(({ portico }) => portico.ok("PUT", "/admin/settings/mcp", {}));

async function publishQuote(page: Page, scriptId: string, name: string) {
  await page.goto(`/automations/${scriptId}/tools`);
  await page.getByRole("button", { name: "Publish quote" }).click();
  const dialog = page.getByRole("dialog");
  await expect(dialog.getByLabel("Description")).toHaveValue(
    "Prices an order line. Changes nothing.",
  );
  await expect(dialog.getByLabel("Input schema")).toHaveValue(/The article's number/);
  await dialog.getByLabel("Tool name").fill(name);
  await dialog.getByRole("switch", { name: "Read-only" }).click();
  await dialog.getByRole("button", { name: "Turn on and publish" }).click();
  await expect(page.getByRole("table", { name: "Declared tools" })).toContainText(name);
}

/** Starts the SDK's sign-in, and gives the address that it would open in a browser. */
async function beginSignIn(url: string, generation: (typeof GENERATIONS)[number], appName: string) {
  // Any page on loopback will do as the app's own.
  const { provider, kept } = memoryOauthProvider(`${url}/health`, appName);
  const transport = () =>
    new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { authProvider: provider });
  const first = transport();
  await expect(newClient(generation).connect(first)).rejects.toThrow(UnauthorizedError);
  return {
    address: String(kept.authorizationUrl),
    async finish(returnedTo: string) {
      await first.finishAuth(new URL(returnedTo).searchParams);
      const client = newClient(generation);
      await client.connect(transport());
      return client;
    },
  };
}

for (const generation of GENERATIONS) {
  const suffix = generation.slice(0, 4);

  test(`a client on ${generation} uses a tool that was just published, by key and by OAuth`, async ({
    page,
    portico,
  }) => {
    const script = await portico.ok("POST", "/portal/scripts", {
      name: `prices-${suffix}`,
      language: "python",
      source: SOURCE,
    });
    const byKey = await connectClient(portico.url, generation, portico.adminKey);
    const heard = await watchToolList(byKey, generation);

    const pending = await beginSignIn(portico.url, generation, `Agent ${suffix}`);
    await page.goto(pending.address);
    await page.getByLabel("Email").fill(ADMIN.email);
    await page.getByLabel("Password").fill(ADMIN.password);
    await page.getByRole("button", { name: "Sign in" }).click();
    await expect(page.getByRole("heading", { name: `Connect Agent ${suffix}?` })).toBeVisible();

    const name = `quote_${suffix}`;
    await publishQuote(page, script.id, name);
    await expect.poll(() => heard.count).toBeGreaterThan(0);

    await page.goto(pending.address);
    await page.getByRole("radio", { name: "Tools that I choose" }).check();
    await page.getByRole("checkbox", { name: /^manage_script/ }).check();
    await expectAccessible(page);
    await page.getByRole("button", { name: "Allow" }).click();
    await page.waitForURL("**/health?*");
    const byOauth = await pending.finish(page.url());
    expect((await byOauth.listTools()).tools.map((tool) => tool.name)).toEqual([
      "manage_script",
      name,
    ]);

    for (const [means, client] of Object.entries({ key: byKey, oauth: byOauth })) {
      expect((await client.listTools()).tools.map((tool) => tool.name)).toContain(name);
      const priced = await client.callTool({ name, arguments: { sku: "A1", quantity: 6 } });
      expect(priced.structuredContent).toEqual({ sku: "A1", total: 42 });

      const endpoint = `by-${means}-${suffix}`;
      const manage = async (args: Record<string, unknown>) =>
        JSON.parse(
          textOf(
            await client.callTool({
              name: "manage_script",
              arguments: { name: endpoint, ...args },
            }),
          ),
        );
      await manage({
        command: "create",
        source: 'def handle(req):\n    return {"body": "hello"}\n',
      });
      const { url } = await manage({ command: "endpoint_set", endpoint, auth_mode: "signed_in" });
      expect(await (await fetch(url, { headers: { "x-api-key": portico.adminKey } })).text()).toBe(
        "hello",
      );
    }

    await page.goto("/connected-apps");
    await page.getByRole("button", { name: `Revoke Agent ${suffix}` }).click();
    await page.getByRole("alertdialog").getByRole("button", { name: "Revoke" }).click();
    await expect(page.getByText("No app is connected")).toBeVisible();
    await expect(byOauth.callTool({ name, arguments: { sku: "A1" } })).rejects.toThrow();
    await Promise.all([byKey.close(), byOauth.close()]);
  });
}

test("a destructive call runs only after someone else approves it, and once through a kill", async ({
  admin: page,
  portico,
}) => {
  test.slow();
  const sql = (sql: string) =>
    portico.ok("POST", "/admin/connections/local/sql", { sql, write: true });
  const erased = async () => (await sql("SELECT who FROM erased")).rows;
  await sql("CREATE TABLE erased (who text, confirmed boolean DEFAULT false)");
  const source = `import time

def erase(customer: str):
    """Erases a customer for good."""
    platform.execute("INSERT INTO erased VALUES (:who)", params={"who": customer})
    while not platform.query("SELECT 1 FROM erased WHERE confirmed")["rows"]:
        time.sleep(0.2)
    return {"erased_for": run.caller["email"]}
`;
  const script = await portico.ok("POST", "/portal/scripts", {
    name: "customers",
    language: "python",
    source,
  });
  const dialog = page.getByRole("dialog");
  await page.goto(`/automations/${script.id}/tools`);
  await page.getByRole("button", { name: "Publish erase" }).click();
  await dialog.getByLabel("Title").fill("Erase a customer");
  await dialog.getByRole("switch", { name: "Destructive" }).click();
  await dialog.getByLabel("Roles that approve each call").fill("admin");
  await page.keyboard.press("Enter");
  await dialog.getByRole("button", { name: "Turn on and publish" }).click();
  await expect(page.getByRole("table", { name: "Declared tools" })).toContainText("erase");

  const client = await connectClient(portico.url, "2026-07-28", portico.adminKey);
  expect((await client.listTools()).tools.find(({ name }) => name === "erase")).toMatchObject({
    title: "Erase a customer",
    annotations: { destructiveHint: true },
  });
  const call = async (name: string, args: Record<string, unknown>) =>
    JSON.parse(textOf(await client.callTool({ name, arguments: args })));
  const { approval_id } = await call("erase", { customer: MARKUP });
  expect(await call("approval_outcome", { approval_id })).toMatchObject({ status: "pending" });

  await page.goto("/approvals");
  await expect(page.getByText("You made this call. It waits for someone else")).toBeVisible();
  await expect(page.getByRole("button", { name: "Approve" })).toHaveCount(0);

  const colleague = await addUser(portico, ["admin"], { password: "a colleague's password" });
  await page.goto("about:blank");
  await page.context().clearCookies();
  await signIn(page, colleague);
  await page.goto("/approvals");
  await page.getByRole("button", { name: "Approve" }).click();
  await expect(dialog).toContainText(`${ADMIN.email} wants to call Erase a customer (erase).`);
  await expect(dialog).toContainText("Destructive");
  await expectMarkupStaysText(page);
  await expectAccessible(page);
  expect(await erased()).toEqual([]);
  await dialog.getByRole("button", { name: "Approve" }).click();
  await expect(page.getByText("Nothing is waiting for approval")).toBeVisible();
  await expect.poll(erased).toEqual([[MARKUP]]);

  await page.goto("about:blank");
  await portico.stop("SIGKILL");
  await portico.start();
  await sql("UPDATE erased SET confirmed = true");
  expect(await call("approval_outcome", { approval_id, wait_seconds: 50 })).toMatchObject({
    status: "succeeded",
    decided_by: colleague.email,
    result: { erased_for: ADMIN.email },
  });
  expect(await erased()).toEqual([[MARKUP]]);
  await client.close();
});

test("an app's name stays text, and it can be denied", async ({ admin, portico }) => {
  await admin.goto((await beginSignIn(portico.url, "2025", MARKUP)).address);
  await expectMarkupStaysText(admin);
  await admin.getByRole("button", { name: "Deny" }).click();
  await admin.waitForURL("**/health?error=access_denied*");
  await admin.goto("/oauth/consent?client_id=unknown");
  await expect(admin.getByRole("heading", { name: "This app cannot connect" })).toBeVisible();
});

test("a page on a listed origin signs in, as another account, and calls /mcp", async ({
  admin: page,
  portico,
  allowConsoleErrors,
}) => {
  allowConsoleErrors(/\/mcp\b/);
  const site = http.createServer((_, response) => response.end("An app"));
  await once(site.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${(site.address() as AddressInfo).port}`;
  const member = await addUser(portico, ["caller"], { password: "a long enough password" });
  /** As the app's own script would send it, under the browser's rules. */
  const send = (path: string, body?: string, headers = {}) =>
    page.evaluate(
      async ([url, init]) => {
        const response = await fetch(url, init);
        return { challenge: response.headers.get("www-authenticate"), body: await response.json() };
      },
      [
        portico.url + path,
        {
          method: body ? "POST" : "GET",
          body,
          headers: {
            "mcp-protocol-version": "2025-11-25",
            "content-type": "application/json",
            ...headers,
          },
        },
      ] as const,
    );
  const ping = (headers = {}) => send("/mcp", '{"jsonrpc":"2.0","id":1,"method":"ping"}', headers);
  try {
    await page.goto(origin);
    await expect(ping()).rejects.toThrow("Failed to fetch");
    await page.goto("/admin/settings/mcp");
    await page.getByLabel("Allowed origins").fill(`${origin}/`);
    await page.keyboard.press("Enter");
    await page.getByRole("button", { name: "Save" }).click();
    await expect(page.getByText("The settings are saved")).toBeVisible();

    await page.goto(origin);
    expect((await ping()).challenge).toContain("resource_metadata");
    const { resource } = (await send("/.well-known/oauth-protected-resource/mcp")).body;
    const server = (await send("/.well-known/oauth-authorization-server")).body;
    const { client_id } = (
      await send("/oauth/register", JSON.stringify({ redirect_uris: [origin] }))
    ).body;
    const { verifier, challenge } = pkcePair();
    const asked = {
      client_id,
      resource,
      response_type: "code",
      code_challenge: challenge,
      code_challenge_method: "S256",
    };
    await page.goto(`${server.authorization_endpoint}?${new URLSearchParams(asked)}`);
    await expect(page.getByText(`It will call tools as ${ADMIN.email}.`)).toBeVisible();
    await page.getByRole("button", { name: "Switch account" }).click();
    await page.waitForURL(/\/sign-in\?.*&switch$/);
    await page.getByLabel("Email").fill(member.email);
    await page.getByLabel("Password").fill("a long enough password");
    await page.getByRole("button", { name: "Sign in" }).click();
    await expect(page.getByText(`It will call tools as ${member.email}.`)).toBeVisible();
    await page.getByRole("button", { name: "Allow" }).click();
    await page.waitForURL(`${origin}/?code=*`);

    const sendForm = (path: string, form: Record<string, string>) =>
      send(path, String(new URLSearchParams({ client_id, ...form })), {
        "content-type": "application/x-www-form-urlencoded",
      });
    const code = new URL(page.url()).searchParams.get("code")!;
    const form = { grant_type: "authorization_code", code, code_verifier: verifier };
    const token = (await sendForm("/oauth/token", form)).body.access_token;
    const bearer = { authorization: `Bearer ${token}` };
    expect((await ping(bearer)).body.result).toEqual({});
    const grants = await portico.ok("GET", "/admin/oauth/grants");
    expect(grants.items).toMatchObject([{ user_email: member.email }]);
    await sendForm("/oauth/revoke", { token });
    expect((await ping(bearer)).challenge).toContain("invalid_token");
  } finally {
    site.close().closeAllConnections();
  }
});

test("a tool is tried, and its failure is kept beside it", async ({ admin, portico }) => {
  const script = await portico.ok("POST", "/portal/scripts", {
    name: "tried",
    language: "python",
    source: SOURCE,
  });
  await publishQuote(admin, script.id, "tried_quote");
  await admin.getByRole("button", { name: "Try tried_quote" }).click();
  const dialog = admin.getByRole("dialog");
  const call = async (args: string) => {
    await dialog.getByLabel("Arguments").fill(args);
    await dialog.getByRole("button", { name: "Call" }).click();
  };
  await call('{"sku": "A1", "quantity": 9007199254740993}');
  await expect(dialog).toContainText("63050394783186951");
  await expectAccessible(admin);
  await call("{}");
  await expect(dialog).toContainText("sku is required");
  await call('{"sku": "gone"}');
  await expect(dialog).toContainText("tried_quote failed");
  await admin.keyboard.press("Escape");
  await expect(admin.getByRole("table", { name: "Recent failures" })).toContainText("gone");
  await expectAccessible(admin);
});

test("a function is published as a resource and as a prompt", async ({ admin, portico }) => {
  const fields = { name: "content", language: "python", source: SOURCE };
  const script = await portico.ok("POST", "/portal/scripts", fields);
  await admin.goto(`/automations/${script.id}/tools`);
  const dialog = admin.getByRole("dialog");
  await admin.getByRole("button", { name: "More for quote" }).click();
  await admin.getByRole("menuitem", { name: "Publish as a resource" }).click();
  await expect(dialog.getByLabel("URI")).toHaveValue("portico://quote/{sku}");
  await dialog.getByLabel("URI").fill("prices://all");
  await dialog.getByRole("button", { name: "Turn on and publish" }).click();
  await expect(dialog).toContainText("needs {sku}");
  await expectAccessible(admin);
  await dialog.getByLabel("URI").fill("prices://{sku}");
  await dialog.getByRole("button", { name: "Turn on and publish" }).click();
  await expect(admin.getByRole("table", { name: "Declared tools" })).toContainText(
    "prices://{sku}",
  );

  await admin.getByRole("button", { name: "Resource or prompt" }).click();
  await admin.getByRole("menuitem", { name: "Publish as a prompt" }).click();
  await dialog.getByLabel("Function").selectOption("restock");
  await dialog.getByRole("button", { name: "Publish", exact: true }).click();
  await expect(admin.getByRole("radio", { name: "Prompts" })).toBeVisible();

  const client = await connectClient(portico.url, "2026-07-28", portico.adminKey);
  expect((await client.readResource({ uri: "prices://A1" })).contents).toMatchObject([
    { text: '{"sku":"A1","total":7}' },
  ]);
  expect((await client.listPrompts()).prompts).toMatchObject([{ name: "restock" }]);
  await client.close();
});

test("the settings are changed by form and as JSON, and refusals are shown", async ({
  admin,
  portico,
}) => {
  await portico.ok("POST", "/portal/scripts", {
    name: "stock",
    language: "python",
    source: SOURCE,
  });
  const saved = () => portico.ok("GET", "/admin/settings/mcp");
  const dialog = admin.getByRole("dialog");
  await admin.goto("/admin/settings/mcp");

  await admin.getByRole("button", { name: "Declare a tool" }).click();
  await dialog.getByRole("searchbox").fill("stock");
  await dialog.getByRole("button", { name: "stock", exact: true }).click();
  await dialog.getByLabel("Function").selectOption("restock");
  await expect(dialog.getByLabel("Description")).toHaveValue("Orders more of an article.");
  await dialog.getByLabel("Tool name").fill("sql_query");
  await dialog.getByRole("button", { name: "Turn on and publish" }).click();
  await expect(dialog.getByLabel("Tool name")).toHaveAccessibleDescription(/built-in tool/);
  await expectAccessible(admin);
  await dialog.getByLabel("Tool name").fill("restock");
  await dialog.getByRole("button", { name: "Turn on and publish" }).click();
  await expect(admin.getByRole("switch", { name: "Declared tools" })).toBeChecked();

  await admin.getByRole("switch", { name: "Limit mutations" }).click();
  await admin.getByLabel("Allowed mutations").fill("scripting/default/");
  await admin.keyboard.press("Enter");
  await admin.getByRole("button", { name: "Save" }).click();
  await expect(admin.getByText("The settings are saved")).toBeVisible();
  const settings = await saved();
  expect(settings).toMatchObject({
    mutationAllowlist: ["scripting/default/"],
    scripting: { endpoints: [{ name: "restock", function: "stock.restock" }] },
  });

  const broken = { name: "broken", project: "default", function: "stock.absent", description: "d" };
  const endpoints = [{ ...settings.scripting.endpoints[0], description: MARKUP }, broken];
  await admin.getByRole("button", { name: "Edit as JSON" }).click();
  await dialog.getByRole("textbox").fill(JSON.stringify({ ...settings, scripting: { endpoints } }));
  await portico.ok("PUT", "/admin/settings/mcp", { ...settings, readOnly: true });
  await dialog.getByRole("button", { name: "Save" }).click();
  await expect(dialog.getByRole("alert")).toContainText('+ "readOnly": true');
  await expect(dialog.getByRole("alert")).toContainText("Saving replaces theirs with yours");
  await dialog.getByRole("button", { name: "Save" }).click();
  await expect(admin.getByRole("row", { name: /broken/ })).toContainText(
    "stock.absent does not exist",
  );
  await expectMarkupStaysText(admin);
  await expectAccessible(admin);

  await admin.getByRole("button", { name: "Remove broken" }).click();
  await admin.getByRole("button", { name: "Remove tool" }).click();
  // While the dialog is open, the table behind it has no rows by role.
  await expect(admin.getByRole("alertdialog")).toBeHidden();
  await expect(admin.getByRole("row", { name: /broken/ })).toHaveCount(0);
  expect((await saved()).scripting.endpoints).toEqual([endpoints[0]]);
});

test("what is blocked, or is about to be, says so", async ({ admin, portico }) => {
  const { id } = await portico.ok("POST", "/portal/scripts", {
    name: "depot",
    language: "python",
    source: `${SOURCE}\ndef main():\n    return platform.query("SELECT 1")\n`,
  });
  await portico.ok("PUT", `/portal/scripts/${id}/schedule`, {
    cron: "0 0 29 2 *",
    timezone: "UTC",
  });
  const tool = { name: "refill", project: "default", function: "depot.restock" };
  await portico.ok("PUT", "/admin/settings/mcp", {
    providers: { scripting: true },
    scripting: { endpoints: ["Works", "Copy"].map((description) => ({ ...tool, description })) },
  });
  const question = admin.getByRole("alertdialog");

  await admin.goto("/admin/settings/mcp");
  await admin.getByRole("switch", { name: "Limit mutations" }).click();
  await admin.getByLabel("Allowed mutations").fill("refill");
  await admin.keyboard.press("Enter");
  await expect(admin.getByLabel("Allowed mutations")).toHaveAccessibleDescription(
    /No tool matches "refill". For refill, write scripting\/default\/refill/,
  );
  await expect(admin.getByText("Saving stops 1 tool")).toBeVisible();
  await expectAccessible(admin);
  await admin.getByRole("button", { name: "Save" }).click();
  await expect(admin.getByText("One tool is blocked")).toBeVisible();

  await admin.goto(`/automations/${id}/tools`);
  const working = admin.getByRole("row", { name: /Works/ });
  await expect(working).toContainText("Blocked");
  await expect(admin.getByTitle("Tool", { exact: true })).toContainText("off");
  await expect(working.getByRole("link", { name: "Allowed mutations" })).toHaveAttribute(
    "href",
    "/admin/settings/mcp",
  );
  await expect(working).not.toContainText("mutationAllowlist");
  await expect(admin.getByRole("button", { name: "Try refill" })).toHaveCount(0);
  const blocking = await portico.ok("GET", "/admin/settings/mcp");
  await portico.ok("PUT", "/admin/settings/mcp", { ...blocking, mutationAllowlist: null });
  await admin.reload();
  await expect(admin.getByTitle("Tool", { exact: true })).toHaveText(/refill$/);
  const copy = admin.getByRole("row", { name: /Refused/ });
  await copy.getByRole("button", { name: "Remove refill" }).click();
  await question.getByRole("button", { name: "Remove tool" }).click();
  await expect(working).toBeVisible();
  await expect(copy).toHaveCount(0);

  await admin.goto("/admin/personas");
  await admin.getByRole("button", { name: "Edit admin" }).click();
  await admin.getByRole("button", { name: "Remove admin" }).click();
  await admin.getByRole("button", { name: "Save" }).click();
  await expect(question).toContainText(/depot, behind .*"refill", loses .*the connection local/);
  await expect(question).toContainText("The role admin can no longer call refill");
  await question.getByRole("button", { name: "Cancel" }).click();
  expect((await portico.ok("GET", "/admin/personas/admin")).roles).toEqual(["admin"]);

  await admin.goto(`/automations/${id}/runs`);
  await expect(admin.getByText("Next five runs")).toBeVisible();
  await admin.getByRole("button", { name: "Settings" }).click();
  await admin.getByRole("dialog").getByLabel("Status").selectOption("deprecated");
  await admin.getByRole("button", { name: "Save settings" }).click();
  await expect(question).toContainText("The tool refill is refused");
  await question.getByRole("button", { name: "Stop the script" }).click();
  await expect(admin.getByText("The script is deprecated, so it does not run")).toBeVisible();
  await expect(admin.getByText("Next five runs")).toHaveCount(0);
  expect((await portico.ok("GET", `/portal/scripts/${id}/schedule`)).next_fire_at).toBeNull();
});

test("an author who may not call their tool is told so, and sees each cause of its failures", async ({
  page,
  portico,
}) => {
  const author = await addUser(portico, ["author"], { password: "an author's password" });
  const source = "def fall(loud):\n    fail('Loud' if loud else 'Rare')\n";
  const { id } = await portico.ok("POST", "/portal/scripts", { name: "own", source }, author);
  const tools = `/portal/scripts/${id}/tools`;
  await portico.ok("POST", tools, {
    name: "fall",
    function: "fall",
    description: "Fails",
    read_only: true,
    enable_provider: true,
  });
  const fall = (loud: boolean) => portico.ok("POST", `${tools}/fall/call`, { arguments: { loud } });
  await fall(false);
  for (let round = 0; round < 10; round++)
    await Promise.all(Array.from({ length: 10 }, () => fall(true)));

  await signIn(page, author);
  await page.goto(`/automations/${id}/tools`);
  await expect(page.getByRole("table", { name: "Declared tools" })).toContainText(
    "you cannot try it",
  );
  await expect(page.getByRole("button", { name: "Try fall" })).toHaveCount(0);
  for (const path of [`/automations/${id}/tools`, "/"]) {
    await page.goto(path);
    await expect(page.getByRole("table", { name: "Recent failures" })).toContainText(/Loud.*Rare/);
  }
});
