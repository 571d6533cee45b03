// Follows docs/tutorial.md with its own code and commands. main-job.spec.ts has the set-up link.
import { examplesIn, runShell, shellExample } from "@/lib/testing/manual";
import { expect, test } from "./harness/test";
import { block, button, editorText, openTab, pasteSource, save } from "./harness/workbench";

const PAGE = "docs/tutorial.md";
const [first, mended, main] = examplesIn(PAGE, "python") as [string, string, string];

// A server of its own, on which declared tools are still off.
test.use({ embedded: true, porticoEnv: { PORTICO_LOG_LEVEL: "info" } });

test("the tutorial works as it is written", async ({ admin: page, portico }) => {
  const menu = page.getByRole("navigation", { name: "Main" });
  const dialog = page.getByRole("dialog");
  await page.goto("/");
  await menu.getByText("Automations").click();
  await page.getByRole("link", { name: "New script" }).first().click();
  await page.getByLabel("Name").fill("split-bill");
  await page.getByLabel("Language").selectOption("Python");
  await button(page, "Create script").click();
  await pasteSource(page, first);
  await save(page, 2);
  const script = page.url();

  await openTab(page, "Endpoint");
  await expect(page.getByLabel("Name")).toHaveValue("split-bill");
  await page.getByRole("checkbox", { name: "POST" }).check();
  await button(page, "Publish endpoint").click();
  await expect(page.getByRole("switch", { name: "Enabled" })).toBeChecked();
  await menu.getByRole("link", { name: "API keys" }).click();
  await button(page, "New key").first().click();
  await dialog.getByLabel("Name").fill("tutorial");
  await button(page, "Create key").click();
  const reader = { url: portico.url, adminKey: await dialog.locator("pre").first().innerText() };
  const shell = (commands: string) => runShell(commands, { portico: reader });
  const request = shellExample(PAGE, "/endpoints/");
  expect(await shell(request)).toBe(/ # (.*)\n$/.exec(request)![1]);

  const byNobody = request.replace('"people": 3', '"people": 0');
  expect(await shell(byNobody)).not.toContain("Zero");
  await page.goto(script);
  await openTab(page, "Failures");
  await page.getByText("ZeroDivisionError").first().click();
  await expect(block(page, "traceback")).toContainText("ZeroDivisionError");
  await pasteSource(page, first.replace(/def handle.*/s, mended));
  await button(page, "Replay").click();
  await expect(block(page, "result")).toContainText("at least one person");
  await button(page, "Make it a test").click();
  await expect(editorText(page)).toContainText("testing.replay");
  await save(page, 3);
  expect(await shell(byNobody)).toContain("at least one person");

  await openTab(page, "Tools");
  await button(page, "Publish split").click();
  await dialog.getByRole("switch", { name: "Read-only" }).click();
  await button(page, "Turn on and publish").click();
  await expect(page.getByRole("table", { name: "Declared tools" })).toContainText("split");
  const answer = JSON.parse(await shell(shellExample(PAGE, "/mcp")));
  expect(answer.result.structuredContent).toEqual({ each: 450, left_over: 0 });

  const { source } = await portico.ok("GET", `/portal/scripts/${script.split("/").at(-1)}`);
  await openTab(page, "Editor");
  await pasteSource(page, `${source}\n${main}`);
  await save(page, 4);
  await openTab(page, "Runs and schedule");
  await button(page, "Run now").click();
  await button(page, "Start run").click();
  await expect(block(page, "result")).toHaveText('{ "bills": 1 }');
  await openTab(page, "Runs and schedule");
  await button(page, "Set a schedule").click();
  await button(page, "Save schedule").click();
  await expect(page.getByRole("switch", { name: "Enabled" })).toBeChecked();

  await menu.getByRole("link", { name: "Audit" }).click();
  await expect(page.getByText("endpoint:split-bill").first()).toBeVisible();
});
