import { addUser } from "@/lib/testing/identity";
import { expect, expectAccessible, signIn, test } from "./harness/test";
import { button, openTab } from "./harness/workbench";

const password = "the first password";

test("signing in, changing the password and the theme, and signing out", async ({
  page,
  portico,
}) => {
  const { email } = await addUser(portico, ["author"], { password });
  const openMenu = () => page.getByRole("button", { name: "Account" }).click();
  async function submit(attempt: string) {
    await page.getByLabel("Email").fill(email);
    await page.getByLabel("Password").fill(attempt);
    await page.keyboard.press("Enter");
  }

  await page.goto("/automations?kind=library");
  await submit("a wrong password");
  await expect(page.getByText("email address or password is wrong")).toBeVisible();
  await expectAccessible(page);
  await submit(password);
  await expect(page).toHaveURL("/automations?kind=library");

  await openMenu();
  await page.getByRole("menuitem", { name: "Dark theme" }).click();
  await page.reload();
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(17, 19, 20)");

  await openMenu();
  await page.getByRole("menuitem", { name: "Change password" }).click();
  await page.getByLabel("Current password").fill(password);
  await page.getByLabel("New password").fill("the second password");
  await button(page, "Change password").click();
  await expect(page.getByText("Your password is changed")).toBeVisible();

  await openMenu();
  await page.getByRole("menuitem", { name: "Sign out" }).click();
  await expect(page).toHaveURL("/sign-in");
  await page.goto("/sign-in?callbackUrl=//elsewhere.example/");
  await submit("the second password");
  await expect(page).toHaveURL("/");
});

test("an author manages their own script but cannot publish it, and a caller only reads", async ({
  page,
  portico,
}) => {
  const author = await addUser(portico, ["author"], { password });
  await signIn(page, author);
  await page.goto("/automations/new");
  await expect(page.getByRole("link", { name: "Users" })).toHaveCount(0);
  await page.getByLabel("Name").fill("authored");
  await button(page, "Create script").click();
  await openTab(page, "Endpoint");
  await expect(page.getByText("An administrator can bind this script")).toBeVisible();

  await button(page, "Settings").click();
  await expect(page.getByLabel("Owner")).toBeDisabled();
  await page.getByLabel("Status").selectOption("Deprecated");
  await expectAccessible(page);
  await button(page, "Save settings").click();
  await expect(page.getByRole("dialog")).toBeHidden();
  await expect(page.getByText("Deprecated")).toBeVisible();
  await button(page, "Settings").click();
  await button(page, "Delete").click();
  await button(page, "Delete script").click();
  await expect(page.getByText("No scripts yet")).toBeVisible();

  await page.goto("about:blank");
  await signIn(page, await addUser(portico, ["caller"], { password }));
  await page.goto("/");
  await expect(page).toHaveURL("/reference");
  await expect(page.getByRole("navigation", { name: "Main" }).getByRole("link")).toHaveText([
    "Endpoint reference",
  ]);
});

test("whoever else signs in over the page sees nothing that was read before", async ({
  page,
  portico,
}) => {
  const first = await addUser(portico, ["author"], { password });
  const second = await addUser(portico, ["author"], { password });
  const script = { name: "not-for-others", source: "def main():\n    pass\n" };
  await portico.ok("POST", "/portal/scripts", script, first);
  await signIn(page, first);
  await page.goto("/automations");
  await page.getByRole("link", { name: script.name }).click();
  await openTab(page, "Versions");
  await expect(page.getByText("Saved by")).toBeVisible();
  await page.getByRole("link", { name: "Endpoint reference" }).click();
  await expect(page).toHaveURL("/reference");

  await page.context().clearCookies();
  await page.evaluate(() => dispatchEvent(new Event("visibilitychange")));
  const dialog = page.getByRole("dialog", { name: "Your session has ended" });
  await dialog.getByLabel("Email").fill(second.email);
  await dialog.getByLabel("Password").fill(password);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("button", { name: "Account" })).toContainText(second.email);

  await page.goBack();
  await expect(page.getByText("It may have been deleted, or belong to someone")).toBeVisible();
  await expect(page.getByText(script.name)).toHaveCount(0);
});

test("a sign-out that fails says so", async ({ admin: page, allowConsoleErrors }) => {
  allowConsoleErrors(/api\/auth\/signout/);
  async function signOut() {
    await page.getByRole("button", { name: "Account" }).click();
    await page.getByRole("menuitem", { name: "Sign out" }).click();
  }
  for (const answer of [undefined, { status: 503, json: {} }]) {
    await page.goto("/reference");
    await page.route("**/signout", (route) => (answer ? route.fulfill(answer) : route.abort()));
    await signOut();
    await expect(page.getByText("You are still signed in")).toBeVisible();
    await page.unrouteAll();
  }
  await signOut();
  await expect(page).toHaveURL("/sign-in");
});
