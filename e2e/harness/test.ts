import { AxeBuilder } from "@axe-core/playwright";
import { test as base, type BrowserContext, expect, type Page } from "@playwright/test";
import { ADMIN } from "@/lib/testing/deployment";
import type { PorticoProcess } from "@/lib/testing/portico-process";
import { type Env, FileServers } from "./file-servers";

export { ADMIN, expect };

/** Chromium logs every refusal of the API as an error, though the page expects and shows it. */
const REFUSAL = /^Failed to load resource: the server responded with a status of 4\d\d/;
const CALLED_BY_PAGES = /^\/(api|endpoints|botcheck)\//;
const LOOPBACK = ["127.0.0.1", "localhost"];

/** Collects what no test may cause: console errors, and requests that leave this machine. */
async function watch(context: BrowserContext): Promise<string[]> {
  const problems: string[] = [];
  context.on("weberror", (error) => problems.push(`uncaught: ${error.error().stack}`));
  context.on("console", (message) => {
    if (message.type() !== "error") return;
    const { url } = message.location();
    const isRefusal = REFUSAL.test(message.text()) && CALLED_BY_PAGES.test(new URL(url).pathname);
    if (!isRefusal) problems.push(`console: ${message.text()} (${url})`);
  });
  // A test's own `page.route` comes first, so it can stand in for an outside service.
  await context.route(
    (url) => /^https?:$/.test(url.protocol) && !LOOPBACK.includes(url.hostname),
    (route) => {
      problems.push(`request to another host: ${route.request().url()}`);
      return route.abort();
    },
  );
  return problems;
}

interface TestFixtures {
  /** The server of this test's file. */
  portico: PorticoProcess;
  /** Console errors that this test causes on purpose. */
  allowConsoleErrors: (pattern: RegExp) => void;
  /** `page`, signed in as the administrator. */
  admin: Page;
}

interface WorkerFixtures {
  /** Variables for the server. */
  porticoEnv: Env;
  /** Uses the embedded database even where there is PostgreSQL, which starts much sooner. */
  embedded: boolean;
  servers: FileServers;
}

export const test = base.extend<TestFixtures, WorkerFixtures>({
  porticoEnv: [{}, { scope: "worker", option: true }],
  embedded: [false, { scope: "worker", option: true }],
  servers: [
    async ({ porticoEnv, embedded }, use) => {
      const postgresUrl = embedded ? undefined : process.env.PORTICO_TEST_POSTGRES_URL;
      const servers = new FileServers(porticoEnv, postgresUrl);
      await use(servers);
      await servers.stop();
    },
    { scope: "worker", timeout: 120_000 },
  ],
  portico: [
    async ({ servers }, use, { file }) => use(await servers.of(file)),
    { timeout: 120_000 },
  ],
  baseURL: ({ portico }, use) => use(portico.url),
  allowConsoleErrors: [
    async ({ context }, use) => {
      const allowed: RegExp[] = [];
      const problems = await watch(context);
      await use((pattern) => allowed.push(pattern));
      expect(problems.filter((text) => !allowed.some((pattern) => pattern.test(text)))).toEqual([]);
    },
    { auto: true },
  ],
  admin: async ({ page }, use) => {
    await signIn(page, ADMIN);
    await use(page);
  },
});

/** Gives the page's browser a session, without going through the form. */
export async function signIn(page: Page, user: { email: string; password: string }) {
  const { csrfToken } = await (await page.request.get("/api/auth/csrf")).json();
  const form = { csrfToken, email: user.email, password: user.password, json: "true" };
  await expect(await page.request.post("/api/auth/callback/credentials", { form })).toBeOK();
}

/** Fails on any serious or critical axe finding in the page as it is now. */
export async function expectAccessible(page: Page) {
  await expect(page.getByRole("status", { name: "Loading" })).toHaveCount(0);
  // A toast that is fading in has no settled contrast, and a sandboxed frame runs no axe.
  const axe = new AxeBuilder({ page }).exclude("[data-sonner-toast]").exclude("iframe[sandbox]");
  const { violations } = await axe.setLegacyMode().analyze();
  const serious = violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}\n${node.failureSummary}`));
  expect(serious, page.url()).toEqual([]);
}

/** Text that would run, or at least make an element, on a page that took it for markup. */
export const MARKUP = `<img src=x onerror="console.error('ran')"><b data-injected>bold</b>`;

export async function expectMarkupStaysText(page: Page) {
  await expect(
    page.getByText("<b data-injected>bold</b>").filter({ visible: true }).first(),
  ).toBeVisible();
  await expect(page.locator("[data-injected], img[src=x]")).toHaveCount(0);
}
