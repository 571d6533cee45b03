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
import { pressTwice, slowDoubleClick } from "./harness/presses";
import { expect, test as base } from "./harness/test";

const test = base.extend<{ site: string }, { provider: MockProvider }>({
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
  /** The example's page, served from an origin of its own. */
  site: async ({ portico }, use) => {
    const example = readFileSync("examples/contact/form.html", "utf8");
    const html = example.replaceAll("http://127.0.0.1:3000", portico.url);
    const server = http.createServer((_request, response) => {
      response.writeHead(200, { "content-type": "text/html" }).end(html);
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    await use(`http://localhost:${(server.address() as AddressInfo).port}`);
    server.close();
    server.closeAllConnections();
  },
});

async function send(page: Page, message: string) {
  await page.getByLabel("E-mail").fill("visitor@example.org");
  await page.getByLabel("Message").fill(message);
  await pressTwice(page.getByRole("button", { name: "Send" }));
}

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
      const body = widgetScript(name, asked.request().url(), provider.issueToken());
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
