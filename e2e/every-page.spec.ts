import type { Page } from "@playwright/test";
import { EDITING_PAGES, everyPage } from "./harness/pages.js";
import { expect, expectAccessible, expectMarkupStaysText, MARKUP, test } from "./harness/test";
import { addScript, block, button, callEndpoint, editorText } from "./harness/workbench";

const SOURCE = `MARKUP = ${JSON.stringify(MARKUP)}

def handle(req):
    ${JSON.stringify(MARKUP)}
    print(MARKUP)
    platform.kv.get(MARKUP)
    if req["method"] == "GET":
        return {"body": MARKUP, "headers": {"content-type": "text/html"}}
    fail(MARKUP)

def main():
    print(MARKUP)
    platform.result(MARKUP)
    platform.enqueue("ask")

def ask():
    platform.ask(MARKUP, ["admin"], details = MARKUP)
`;

let pages: Record<string, string>;

test.beforeAll(async ({ portico }) => {
  const script = await addScript(portico, "marked-up", SOURCE, { methods: ["GET", "POST"] });
  await portico.ok("PATCH", script.api, { description: MARKUP });
  await portico.ok("PUT", `${script.api}/source`, { source: `# ${MARKUP}\n${SOURCE}` });
  await callEndpoint(portico, "marked-up", {
    method: "POST",
    headers: { "x-api-key": portico.adminKey },
    body: MARKUP,
  });
  await callEndpoint(portico, "marked-up", {
    method: "OPTIONS",
    headers: { origin: MARKUP, "access-control-request-method": "GET" },
  });
  const run = await portico.ok("POST", `${script.api}/runs`, { wait_seconds: 30 });
  const approvals = async () => (await portico.ok("GET", "/portal/approvals")).items;
  await expect.poll(approvals).toHaveLength(1);
  const [failure] = (await portico.ok("GET", `${script.api}/failures`)).items;
  pages = everyPage({
    script: script.page,
    failureId: failure.id,
    run: `${script.page}/runs/${run.run_id}`,
  });
});

async function open(page: Page, name: string) {
  await page.goto(pages[name]);
  await expect(page.getByRole("heading", { level: 1 })).toBeVisible();
  if (EDITING_PAGES.includes(name)) await expect(editorText(page)).toBeVisible();
  await expect(page.getByRole("status", { name: "Loading" })).toHaveCount(0);
}

for (const [colorScheme, width] of [
  ["light", 1440],
  ["dark", 390],
] as const) {
  test(`every page is accessible and fits, ${colorScheme} at ${width} pixels`, async ({
    admin: page,
  }) => {
    test.slow();
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 900 });
    for (const name of Object.keys(pages)) {
      await open(page, name);
      await expectAccessible(page);
      const found = await page.evaluate(() => ({
        width: document.documentElement.scrollWidth,
        loadedMonaco: "MonacoEnvironment" in window,
      }));
      expect(found, name).toEqual({ width, loadedMonaco: EDITING_PAGES.includes(name) });
    }
  });
}

test("text from authors and callers stays text", async ({ admin: page }) => {
  const shown = {
    overview: [page.getByRole("table", { name: "Recent failures" })],
    automations: [page.getByRole("table")],
    reference: [page.getByRole("main")],
    endpoint: [page.getByRole("table", { name: "Refused requests" })],
    failures: [page.getByRole("region", { name: "By cause" })],
    failure: ["traceback", "request body", "log", "Platform calls"].map((name) =>
      block(page, name),
    ),
    run: [block(page, "log"), block(page, "result")],
    approvals: [page.getByRole("list", { name: "Requests" }), block(page, "details")],
    versions: [block(page, "Differences")],
    editor: [],
  };
  for (const [name, places] of Object.entries(shown)) {
    await open(page, name);
    for (const place of places) await expect(place, name).toContainText("<b data-injected>");
    await expectMarkupStaysText(page);
  }
  await button(page, "Send").click();
  await expect(block(page, "response body")).toHaveText(MARKUP);
  await editorText(page).getByText("handle", { exact: true }).hover();
  await expect(page.locator(".monaco-hover:visible")).toContainText("<b data-injected>");
  await page.keyboard.press("ControlOrMeta+k");
  await page.keyboard.type("marked-up");
  await expect(page.getByRole("dialog")).toContainText(MARKUP);
  await expectMarkupStaysText(page);
});

test("a page runs no script but its own, and cannot be framed", async ({
  admin: page,
  allowConsoleErrors,
}) => {
  const headers = (await page.goto("/automations"))!.headers();
  expect(headers).toMatchObject({
    "x-frame-options": "DENY",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
  });
  const policy = headers["content-security-policy"];
  expect(policy).toMatch(/script-src 'self' 'nonce-[^']+' 'strict-dynamic';/);
  expect(policy).toContain("frame-ancestors 'none'");
  expect((await page.reload())!.headers()["content-security-policy"]).not.toBe(policy);

  allowConsoleErrors(/Content Security Policy/);
  await expect(page.getByRole("heading", { level: 1 })).toBeVisible();
  const blocked = await page.evaluate(
    () =>
      new Promise((resolve) => {
        addEventListener("securitypolicyviolation", (event) => resolve(event.effectiveDirective));
        document.body.insertAdjacentHTML("beforeend", `<img src="data:," onerror="alert(1)">`);
      }),
  );
  expect(blocked).toBe("script-src-attr");
});

test("a read that fails says so, and can be tried again", async ({
  admin: page,
  allowConsoleErrors,
}) => {
  allowConsoleErrors(/ERR_CONNECTION_REFUSED/);
  await page.route("**/api/v1/portal/scripts?*", (route) => route.abort("connectionrefused"));
  await page.goto("/automations?q=marked-up");
  await expect(page.getByText("Portico could not be reached")).toBeVisible();
  await page.unrouteAll();
  await button(page, "Try again").click();
  await expect(page.getByRole("link", { name: "marked-up" })).toBeVisible();
});
