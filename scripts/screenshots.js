// Makes the README's screenshots from a real server: `npm run screenshots`.
// With `-- --all DIR [--scripts 1000]` it takes every page instead: light and dark, wide and narrow.
import path from "node:path";
import { parseArgs } from "node:util";
import { chromium } from "@playwright/test";
import { CHROMIUM_OPTIONS } from "../e2e/harness/chromium.js";
import { everyPage } from "../e2e/harness/pages.js";
import { readConfig } from "../lib/host/server/config.ts";
import { serve } from "../lib/host/server/serve.ts";
import { ApiCaller } from "../lib/testing/api-caller.ts";
import { ADMIN, ADMIN_ENV, createDeployment } from "../lib/testing/deployment.ts";

const HOUR_MS = 3_600_000;
const { values: options } = parseArgs({
  options: { all: { type: "string" }, scripts: { type: "string", default: "0" } },
});

const QUOTE = `RATES = {"DE": 4.9, "FR": 6.5, "NL": 5.2}
FREE_FROM = 250

def handle(req):
    """Quotes the shipping of an order to a country."""
    found = platform.query(
        "SELECT total FROM orders WHERE id = :id",
        params = {"id": int(req["params"]["id"])},
    )
    if not found["rows"]:
        return {"status": 404, "json": {"error": "no such order"}}

    total = found["rows"][0]["total"]
    country = req["query"].get("country", "DE")
    print("quoting", total, "to", country)
    shipping = RATES[country] * (0 if total >= FREE_FROM else 1)
    return {"json": {"total": total, "shipping": shipping}}
`;

let hoursAgo = 23;
const clock = { now: () => Date.now() - hoursAgo * HOUR_MS };
const portico = new ApiCaller();

async function publishQuote() {
  const { id } = await portico.ok("POST", "/portal/scripts", {
    name: "shipping-quote",
    description: "Quotes the shipping of an order, for the checkout.",
    source: QUOTE.replace(', "NL": 5.2', "").replace("250", "300"),
  });
  const binding = { endpoint: "shipping", path: "/{id}", auth_mode: "signed_in" };
  await portico.ok("PUT", `/portal/scripts/${id}/endpoint`, binding);
  await portico.ok("PUT", `/portal/scripts/${id}/source`, { source: QUOTE });
  return id;
}

/** Real requests, with the server's clock moved through the last day so that the charts have one. */
async function sendADayOfRequests() {
  const call = (target, key = ADMIN.key) =>
    portico
      .fetch(`/endpoints/${target}`, { headers: { "x-api-key": key } })
      .then((answer) => answer.text());
  for (; hoursAgo >= 0; hoursAgo--) {
    const count = Math.round(26 + 16 * Math.sin(hoursAgo / 3.8) + ((hoursAgo * 7) % 9));
    for (let n = 1; n <= count; n++) await call(`${n % 3 ? "orders" : "shipping"}/${n}`);
    if (hoursAgo % 5 === 1) await call("shipping/7", "a key that was never issued");
    for (let n = hoursAgo; n < 4; n++) await call(`shipping/${12 + n}?country=CH`);
    if (hoursAgo === 9) await call("shipping/latest");
  }
  hoursAgo = 0;
}

async function fillDeployment() {
  const installed = {};
  for (const { template } of (await portico.ok("GET", "/portal/templates")).items) {
    installed[template] = await portico.ok("POST", `/portal/templates/${template}/install`, {});
  }
  const id = await publishQuote();
  await sendADayOfRequests();
  const expires_at = new Date(Date.now() + 100 * HOUR_MS);
  await portico.ok("POST", "/admin/api-keys", {
    name: "checkout",
    endpoints: ["shipping"],
    expires_at,
  });
  for (let n = 0; n < Number(options.scripts); n++) {
    await portico.ok("POST", "/portal/scripts", { name: `sync-${n}`, source: QUOTE });
  }
  const report = installed["daily-report"].script_id;
  const run = await portico.ok("POST", `/portal/scripts/${report}/runs`, { wait_seconds: 30 });
  const [failure] = (await portico.ok("GET", `/portal/scripts/${id}/failures`)).items;
  return everyPage({
    script: `/automations/${id}`,
    failureId: failure.id,
    run: `/automations/${report}/runs/${run.run_id}`,
  });
}

async function signedInPage(browser) {
  const page = await browser.newPage({ baseURL: portico.url, locale: "en-US" });
  await page.goto("/sign-in");
  await page.getByLabel("Email").fill(ADMIN.email);
  await page.getByLabel("Password").fill(ADMIN.password);
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "Overview" }).waitFor();
  return page;
}

async function open(page, pages, name) {
  await page.goto(pages[name], { waitUntil: "networkidle" });
  if (name !== "editor") return;
  await page.getByLabel("Path").fill("/42");
  await page.getByLabel("Query").fill("country=FR");
  await page.getByRole("button", { name: "Send" }).click();
  await page.getByRole("heading", { name: "Response" }).waitFor();
}

async function shoot(page, file, { colorScheme, width, fullPage }) {
  await page.emulateMedia({ colorScheme });
  await page.setViewportSize({ width, height: 860 });
  // The charts and the editor lay themselves out again.
  await page.waitForTimeout(300);
  await page.screenshot({ path: file, fullPage });
  console.log(file);
}

async function shootReadme(page, pages) {
  const schemes = { editor: "light", overview: "light", failure: "dark" };
  for (const [name, colorScheme] of Object.entries(schemes)) {
    await open(page, pages, name);
    const file = path.join(import.meta.dirname, "../docs/images", `${name}.png`);
    await shoot(page, file, { colorScheme, width: 1440, fullPage: false });
  }
}

async function shootAll(page, pages) {
  for (const name of Object.keys(pages)) {
    await open(page, pages, name);
    for (const width of [390, 1440]) {
      for (const colorScheme of ["light", "dark"]) {
        const file = path.join(options.all, `${name}-${width}-${colorScheme}.png`);
        await shoot(page, file, { colorScheme, width, fullPage: true });
      }
    }
  }
}

const deployment = await createDeployment();
const config = readConfig({ ...ADMIN_ENV, ...deployment.env }, { port: 0 });
const server = await serve(config, { clock, logDestination: { write() {} } });
const browser = await chromium.launch(CHROMIUM_OPTIONS);
try {
  portico.url = server.url;
  const pages = await fillDeployment();
  await (options.all ? shootAll : shootReadme)(await signedInPage(browser), pages);
} finally {
  await browser.close();
  await server.stop();
  await deployment.remove();
}
process.exit();
