// What each page of the portal loads into an empty browser. Monaco belongs only on those that edit.
import { chromium } from "@playwright/test";
import { ADMIN } from "@/lib/testing/deployment";
import { postAuthForm } from "@/lib/testing/identity";
import { CHROMIUM_OPTIONS } from "../../e2e/harness/chromium.js";
import { EDITING_PAGES, everyPage } from "../../e2e/harness/pages.js";
import { afterSuite } from "../harness/cleanup.js";
import { printTable, target } from "../harness/compare.js";
import { publish, startPortico } from "../harness/portico.js";

const SOURCE = 'def handle(req):\n    fail("on purpose")\n\ndef main():\n    pass\n';

async function preparePages(portico) {
  const { url, headers } = await publish(portico, "failing", SOURCE);
  await fetch(url, { headers });
  const [failure] = (await portico.ok("GET", "/portal/failures")).items;
  const run = await portico.ok("POST", `/portal/scripts/${failure.script_id}/runs`, {
    wait_seconds: 30,
  });
  const script = `/automations/${failure.script_id}`;
  return everyPage({ script, failureId: failure.id, run: `${script}/runs/${run.run_id}` });
}

function measure() {
  const scripts = performance
    .getEntriesByType("resource")
    .filter(({ name }) => name.includes(".js"));
  const kib = (field) => scripts.reduce((sum, entry) => sum + entry[field], 0) / 1024;
  return {
    "script KiB": kib("decodedBodySize"),
    "sent KiB": kib("encodedBodySize"),
    Monaco: "MonacoEnvironment" in window,
  };
}

export default async function pages() {
  const portico = await startPortico();
  const paths = await preparePages(portico);
  const { cookie } = await postAuthForm(portico, "callback/credentials", ADMIN);
  const browser = await chromium.launch(CHROMIUM_OPTIONS);
  afterSuite(() => browser.close());

  const rows = {};
  for (const [name, path] of Object.entries(paths)) {
    const page = await browser.newPage({ extraHTTPHeaders: { cookie } });
    await page.goto(portico.url + path, { waitUntil: "networkidle" });
    await page.getByRole("navigation", { name: "Main" }).waitFor();
    if (EDITING_PAGES.includes(name)) await page.locator(".monaco-editor").first().waitFor();
    rows[name] = await page.evaluate(measure);
    await page.close();
  }
  printTable(rows);
  const needless = Object.keys(rows).filter(
    (name) => rows[name].Monaco && !EDITING_PAGES.includes(name),
  );
  target("Pages that load Monaco and do not edit", needless.length, { atMost: 0 });
}
