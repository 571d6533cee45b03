import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import { chromium } from "@playwright/test";
import { ensureEmbeddedTemplate } from "@/lib/testing/embedded-template";
import { startPostgres } from "@/lib/testing/postgres-server";
import { canTestWith } from "@/lib/testing/programs";
import { CHROMIUM_OPTIONS } from "./chromium.js";

function ensureChromium() {
  const { executablePath } = CHROMIUM_OPTIONS;
  if (fs.existsSync(executablePath ?? chromium.executablePath())) return;
  if (executablePath)
    throw new Error(`PORTICO_CHROMIUM names ${executablePath}, which does not exist.`);
  const playwright = createRequire(import.meta.url).resolve("@playwright/test/cli");
  try {
    execFileSync(process.execPath, [playwright, "install", "chromium"], { stdio: "inherit" });
  } catch (cause) {
    const message =
      "The browser tests need Chromium, and it could not be downloaded. " +
      "Put `chromium` on PATH, or set PORTICO_CHROMIUM to its path.";
    throw new Error(message, { cause });
  }
}

export default async function setup() {
  ensureChromium();
  // Here, since the workers would race to make it.
  await ensureEmbeddedTemplate();
  if (!process.env.PORTICO_TEST_SKIP_BUILD) {
    execFileSync(process.execPath, ["scripts/build.js"], { stdio: "inherit" });
  }
  if (process.env.PORTICO_TEST_POSTGRES_URL || !canTestWith("initdb")) return;
  const server = await startPostgres();
  process.env.PORTICO_TEST_POSTGRES_URL = server.url;
  return server.stop;
}
