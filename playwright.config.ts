import { defineConfig } from "@playwright/test";
import { CHROMIUM_OPTIONS } from "./e2e/harness/chromium.js";

export default defineConfig({
  testDir: "e2e",
  globalSetup: "./e2e/harness/global-setup.ts",
  // Each worker runs a server, its databases and a browser, so more than two gain little.
  workers: 2,
  timeout: 180_000,
  expect: { timeout: 15_000 },
  forbidOnly: Boolean(process.env.CI),
  reporter: "list",
  use: {
    launchOptions: CHROMIUM_OPTIONS,
    viewport: { width: 1440, height: 900 },
    locale: "en-US",
    timezoneId: "America/New_York",
    actionTimeout: 20_000,
    screenshot: "only-on-failure",
  },
});
