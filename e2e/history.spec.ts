import { generateClient } from "@/lib/testing/generated-client";
import { addKey } from "@/lib/testing/identity";
import { ORDERS_SOURCE, publishOrdersApi } from "@/lib/testing/orders-api";
import { expect, expectAccessible, expectMarkupStaysText, MARKUP, test } from "./harness/test";
import { block, button, editorText, openTab, pasteSource, save } from "./harness/workbench";

test("a partner's requests are served, found by key, and show what an edit would change", async ({
  admin: page,
  portico,
}) => {
  test.slow();
  const orders = await publishOrdersApi(portico);
  const partner = await addKey(portico, { name: "Acme", endpoints: ["orders"] });
  await page.goto(`/automations/${orders.id}/endpoint`);
  await button(page, "Keep 7 days of requests").click();
  await expect(page.getByText("Requests are kept for 7 days")).toBeVisible();

  const { sdk } = await generateClient(portico.url, partner.key);
  const create = async (customer: string, unit_price: number, quantity: number) => {
    const { data, response } = await sdk.ordersCreateOrder({
      body: { customer, unit_price, quantity },
    });
    return { ...data, requestId: response.headers.get("x-request-id") };
  };
  const halfDown = await create(MARKUP, 0.125, 5);
  const halfUp = await create("Rounds to an even cent", 0.125, 3);
  await create("Exact", 19.99, 3);
  const alsoHalfDown = await create("Another half", 1.005, 1);
  expect([halfDown.total, halfUp.total, alsoHalfDown.total]).toEqual([0.63, 0.38, 1.01]);
  const path = { id: `${halfDown.id}` };
  expect((await sdk.ordersGetOrder({ path })).data.total).toBe(0.63);
  expect((await sdk.ordersCancelOrder({ path })).data.status).toBe("cancelled");
  expect((await sdk.ordersListOrders({ query: { status: "open" } })).data.orders).toHaveLength(3);
  await orders.call("/1");

  await openTab(page, "Requests");
  const rows = page.getByRole("table", { name: "Requests" }).locator("tbody tr");
  await expect(rows).toHaveCount(8);
  await page.getByLabel("Key name or e-mail").fill("acme");
  await expect(rows).toHaveCount(7);
  await page.getByRole("combobox", { name: "Route" }).selectOption("POST /");
  await expect(rows).toHaveCount(4);
  await expectAccessible(page);
  await rows.last().getByRole("button").click();
  await expect(page.getByRole("dialog")).toContainText(halfDown.requestId);
  await expect(block(page, "response body")).toContainText("0.63");
  await expectMarkupStaysText(page);
  await button(page, "Open in the console").click();
  await expect(page.getByRole("textbox", { name: "Body" })).toHaveValue(/"unit_price":0.125/);

  const halfEven = ORDERS_SOURCE.replace("ROUND_HALF_UP", "ROUND_HALF_EVEN");
  await pasteSource(page, halfEven);
  await expect(page.getByText("Unsaved changes")).toBeVisible();
  await page.keyboard.press("ControlOrMeta+s");
  const dialog = page.getByRole("dialog", { name: "2 of 8 recent requests would change" });
  const changed = dialog.getByRole("list", { name: "Would change" }).getByRole("listitem");
  await expect(changed).toContainText(["Body: total 1.01 → 1.0", "Body: total 0.63 → 0.62"]);
  await expect(changed.last()).toContainText("Writes: sql_execute.params.total 0.63 → 0.62");
  for (const [index, { requestId }] of [alsoHalfDown, halfDown].entries()) {
    await expect(changed.nth(index).getByRole("link")).toHaveAttribute(
      "href",
      new RegExp(requestId),
    );
  }
  await expectAccessible(page);
  await button(page, "Keep editing").click();
  expect((await portico.ok("GET", orders.api)).version).toBe(1);

  await button(page, "Check against traffic").click();
  await expect(changed).toHaveCount(2);
  await button(page, "Keep editing").click();
  await page.getByRole("button", { name: /^Save/ }).click();
  await button(page, "Save anyway").dblclick();
  await expect(page.getByRole("status").getByText("Version 2", { exact: true })).toBeVisible();

  // The next save is not asked about the same two requests again.
  await page.goto(`/automations/${orders.id}/requests?request=${halfUp.requestId}`);
  await button(page, "Make it a test").click();
  await expect(editorText(page)).toContainText("json.loads");
  await save(page, 3);
});
