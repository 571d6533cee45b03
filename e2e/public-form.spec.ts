import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import type { AddressInfo } from "node:net";
import type { Page } from "@playwright/test";
import {
  MockProvider,
  PROVIDER_SECRET,
  SITE_KEY,
  widgetScript,
} from "@/lib/testing/bot-check-provider";
import { publish } from "@/lib/testing/endpoints";
import { examplesIn } from "@/lib/testing/manual";
import { postsTo, pressTwice, slowDoubleClick } from "./harness/presses";
import { expect, test as base } from "./harness/test";
import { block } from "./harness/workbench";

const test = base.extend<
  { pages: Record<string, string>; site: string },
  { provider: MockProvider }
>({
  provider: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from it
    async ({}, use) => {
      const provider = await new MockProvider().start();
      await use(provider);
      provider.stop();
    },
    { scope: "worker" },
  ],
  porticoEnv: [({ provider }, use) => use(provider.env), { scope: "worker" }],
  /** The site's pages, by path. A test may add to them. */
  // eslint-disable-next-line no-empty-pattern -- as above
  pages: ({}, use) => use({ "/": readFileSync("examples/contact/form.html", "utf8") }),
  /** Serves them from an origin of its own. */
  site: async ({ pages, portico }, use) => {
    const server = http.createServer(({ url }, response) => {
      const html = (pages[url!] ?? "").replaceAll("http://127.0.0.1:3000", portico.url);
      response.writeHead(200, { "content-type": "text/html" }).end(html);
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    await use(`http://localhost:${(server.address() as AddressInfo).port}`);
    server.close();
    server.closeAllConnections();
  },
});

test.beforeEach(async ({ portico, provider }) => {
  provider.calls.length = 0;
  await portico.ok("PUT", "/admin/settings/bot-check", {});
});

async function send(page: Page, message: string) {
  await page.getByLabel("E-mail").fill("visitor@example.org");
  await page.getByLabel("Message").fill(message);
  await pressTwice(page.getByRole("button", { name: "Send" }));
}

test("a plain form uploads a file, and ends on the thank-you page", async ({
  admin: page,
  portico,
  provider,
  pages,
  site,
  allowConsoleErrors,
}) => {
  const [source] = examplesIn("docs/bot-checks.md", "python");
  const reader = `${source!.replace("https://www.example.com", site).replace("def handle", "def store")}
def handle(req):
    return store(req) if req["method"] == "POST" else {"json": platform.kv.get("last-feedback")}
`;
  const binding = {
    endpoint: "feedback",
    auth_mode: "public",
    methods: ["GET", "POST"],
    open_reads: true,
  };
  const feedback = await publish(portico, reader, binding);
  const stored = async () => (await feedback.call()).json();
  const posts = postsTo(page, /endpoints\/feedback/);
  const sendButton = page.getByRole("button", { name: "Send" });
  pages["/thanks"] = "<h1>Thank you</h1>";
  pages["/manual"] = `<meta charset="utf-8">${examplesIn("docs/bot-checks.md", "html")[0]}`;

  await test.step("a check that cannot be made is shown, and nothing typed is lost", async () => {
    allowConsoleErrors(/botcheck\/challenge/);
    await page.goto(`${site}/manual`);
    await page.getByLabel("Message").fill("Grüße €");
    const photo = { name: "café.jpg", mimeType: "image/jpeg", buffer: Buffer.alloc(300_000, 0xff) };
    await page.getByLabel("Photo").setInputFiles(photo);
    await sendButton.click();
    await expect(page.getByRole("alert")).toContainText("in its allowed_origins?");
  });

  await test.step("the manual's form is sent once", async () => {
    await feedback.rebind({ allowed_origins: [site] });
    await pressTwice(sendButton);
    await expect(page).toHaveURL(`${site}/thanks`);
    expect(await stored()).toEqual({ message: "Grüße €", photos: { "café.jpg": 300_000 } });
    expect(posts).toHaveLength(1);
  });

  await test.step("a page in windows-1252 keeps its button, its listener and its odd names", async () => {
    pages["/old"] = `<meta charset="windows-1252">
      <form action="${portico.url}${feedback.path}" method="POST" onsubmit="sessionStorage.seen += '!'">
        <input type="hidden" name="_charset_"><input name="action"><input name="submit">
        <button name="message" value="&euro; &ldquo;a&rdquo;">Send</button>
      </form><script src="${portico.url}/botcheck/solver.js"></script>
      <script>sessionStorage.seen = ""</script>`;
    await page.goto(`${site}/old`);
    await sendButton.click();
    await expect(page).toHaveURL(`${site}/thanks`);
    expect((await stored()).message).toBe("€ “a”");
    expect(await page.evaluate(() => sessionStorage.seen)).toBe("!");
  });

  await test.step("the portal's form passes a provider's widget", async () => {
    await page.goto(`/automations/${feedback.id}/endpoint`);
    await page.getByRole("tab", { name: "Form with an upload" }).click();
    pages["/copied"] = await block(page, "plain form").innerText();
    const secret = { value: PROVIDER_SECRET, allow_connections: ["bot_check"] };
    await portico.ok("PUT", "/admin/secrets/plain-form", secret);
    const settings = { provider: "turnstile", site_key: SITE_KEY, secret_name: "plain-form" };
    await portico.ok("PUT", "/admin/settings/bot-check", settings);
    await page.route("https://challenges.cloudflare.com/**", (asked) => {
      const body = widgetScript(
        "turnstile",
        asked.request().url(),
        provider.issueToken("localhost"),
      );
      return asked.fulfill({ contentType: "text/javascript", body });
    });
    await page.goto(`${site}/copied`);
    await page.getByLabel("Name").fill("A visitor");
    await page.getByLabel("Email").fill("visitor@example.org");
    await page.getByLabel("Message").fill("Copied: 日本");
    await sendButton.click();
    await page.locator("form").getByRole("button", { name: "I am a person" }).click();
    await expect(page).toHaveURL(`${site}/thanks`);
    expect((await stored()).message).toBe("Copied: 日本");
  });
});

test("a page on another origin sends its form, whichever bot check is set", async ({
  admin,
  context,
  portico,
  provider,
  site,
  allowConsoleErrors,
}) => {
  const { script_id } = await portico.ok("POST", "/portal/templates/contact/install", {});
  const route = `/portal/scripts/${script_id}/endpoint`;
  const stored = async () => {
    const sql = "SELECT message FROM contact_messages ORDER BY id";
    return (await portico.ok("POST", "/admin/connections/local/sql", { sql })).rows.flat();
  };
  const visitor = await context.newPage();
  const outcome = visitor.getByRole("status");
  // A page on plain http has no `crypto.subtle`. Loopback would have one.
  await visitor.addInitScript(() => delete (Crypto.prototype as any).subtle);
  await visitor.goto(site);

  async function passWidget(name: "turnstile" | "hcaptcha", script: string, message: string) {
    await visitor.route(`${script}?*`, (asked) => {
      const body = widgetScript(name, asked.request().url(), provider.issueToken("localhost"));
      return asked.fulfill({ contentType: "text/javascript", body });
    });
    await send(visitor, message);
    await visitor.locator("#bot-check").getByRole("button", { name: "I am a person" }).click();
    await expect(outcome).toContainText("Thank you");
    await expect(visitor.locator("#bot-check")).toBeEmpty();
  }

  await test.step("an origin that is not listed is told so", async () => {
    allowConsoleErrors(/botcheck\/challenge/);
    await send(visitor, "Too early");
    await expect(outcome).toContainText(`with ${site} in its allowed_origins?`);
  });

  await test.step("proof of work", async () => {
    await portico.ok("PUT", route, {
      ...(await portico.ok("GET", route)),
      allowed_origins: [site],
    });
    await send(visitor, "Sent with proof of work");
    await expect(outcome).toContainText("Thank you");
    expect(await stored()).toEqual(["Sent with proof of work"]);
  });

  await test.step("a double click sends once, though the first click was already refused", async () => {
    allowConsoleErrors(/endpoints\/contact/);
    const refusal = {
      status: 503,
      json: { error: "Try later" },
      headers: { "access-control-allow-origin": site },
    };
    await visitor.route("**/endpoints/contact", (asked) => asked.fulfill(refusal), { times: 1 });
    await visitor.getByLabel("E-mail").fill("visitor@example.org");
    await visitor.getByLabel("Message").fill("Refused");
    await slowDoubleClick(visitor.getByRole("button", { name: "Send" }), () =>
      expect(outcome).toHaveText("Try later"),
    );
    expect(await outcome.innerText()).toBe("Try later");
  });

  await test.step("an administrator switches to Turnstile", async () => {
    await admin.goto("/admin/secrets");
    await admin.getByRole("button", { name: "New secret" }).first().click();
    await admin.getByLabel("Name").fill("captcha");
    await admin.getByLabel("Value").fill(PROVIDER_SECRET);
    await admin.getByLabel("Allowed for").fill("bot_check");
    await admin.getByLabel("Allowed for").press("Enter");
    await admin.getByRole("button", { name: "Save secret" }).click();
    await expect(admin.getByRole("row", { name: "captcha" })).toContainText("bot_check");

    await admin.goto("/admin/settings/bot-check");
    await admin.getByRole("radio", { name: "Turnstile" }).check();
    await admin.getByLabel("Site key").fill(SITE_KEY);
    await admin.getByLabel("Secret key").selectOption("captcha");
    await admin.getByRole("button", { name: "Save", exact: true }).click();
    await expect(admin.getByText("The bot check is saved")).toBeVisible();
  });

  await test.step("the same page passes Turnstile", async () => {
    const script = "https://challenges.cloudflare.com/turnstile/v0/api.js";
    await passWidget("turnstile", script, "Sent with Turnstile");
    expect(provider.calls).toMatchObject([{ secret: PROVIDER_SECRET }]);
    expect(await stored()).toContain("Sent with Turnstile");
  });

  await test.step("and hCaptcha", async () => {
    const settings = { provider: "hcaptcha", site_key: SITE_KEY, secret_name: "captcha" };
    await portico.ok("PUT", "/admin/settings/bot-check", settings);
    await passWidget("hcaptcha", "https://js.hcaptcha.com/1/api.js", "Sent with hCaptcha");
    expect(await stored()).toHaveLength(3);
  });
});
