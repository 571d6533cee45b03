import { expect, type Page } from "@playwright/test";
import type { ApiCaller } from "@/lib/testing/api-caller";

export const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });

export const block = (page: Page, name: string) =>
  page.getByRole("group", { name, exact: true }).filter({ visible: true }).last();

export const editorText = (page: Page) => page.locator(".monaco-editor .view-lines");

export const cursorLine = (page: Page) => page.locator(".monaco-editor .active-line-number");

export function openTab(page: Page, name: string) {
  return page.getByRole("navigation", { name: "Script" }).getByRole("link", { name }).click();
}

/** Selects all that is in the editor, so that what comes next replaces it. */
export async function selectSource(page: Page) {
  await editorText(page).click();
  await page.keyboard.press("ControlOrMeta+a");
}

export async function pasteSource(page: Page, source: string) {
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await selectSource(page);
  await page.evaluate((text) => navigator.clipboard.writeText(text), source);
  await page.keyboard.press("ControlOrMeta+v");
}

export async function save(page: Page, version: number) {
  await page.keyboard.press("ControlOrMeta+s");
  await expect(
    page.getByRole("status").getByText(`Version ${version}`, { exact: true }),
  ).toBeVisible();
}

/** Creates a script over REST, bound under its own name if `binding` is given. */
export async function addScript(
  portico: ApiCaller,
  name: string,
  source: string,
  binding?: object,
) {
  const { id } = await portico.ok("POST", "/portal/scripts", { name, source });
  const fields = { endpoint: name, auth_mode: "signed_in", ...binding };
  if (binding) await portico.ok("PUT", `/portal/scripts/${id}/endpoint`, fields);
  return { id, page: `/automations/${id}`, api: `/portal/scripts/${id}` };
}

export function callEndpoint(portico: ApiCaller, path: string, init: RequestInit = {}) {
  const headers = { "x-api-key": portico.adminKey, "content-type": "application/json" };
  return portico.fetch(`/endpoints/${path}`, { headers, ...init });
}
