import { startOidcProvider } from "@/lib/testing/oidc-provider";
import { expect, test as base } from "./harness/test";

const test = base.extend<object, { provider: Awaited<ReturnType<typeof startOidcProvider>> }>({
  provider: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from it
    async ({}, use) => {
      const provider = await startOidcProvider();
      await use(provider);
      provider.stop();
    },
    { scope: "worker" },
  ],
  porticoEnv: [({ provider }, use) => use(provider.env), { scope: "worker" }],
  portico: ({ portico, provider }, use) => {
    provider.register(portico.url);
    return use(portico);
  },
});

test("single sign-on refuses a stranger, and lets a member in with their roles", async ({
  page,
  provider,
}) => {
  const verified = { email_verified: true };
  provider.accounts.set("stranger", { ...verified, email: "stranger@example.com" });
  provider.accounts.set("ada", {
    ...verified,
    email: "ada@example.com",
    realm: { roles: ["admin"] },
  });
  async function signInAs(account: string) {
    await page.context().clearCookies();
    await page.goto("/admin/users");
    await page.getByRole("button", { name: "Use single sign-on" }).click();
    await page.getByLabel("Account").fill(account);
    await page.getByRole("button", { name: "Continue" }).click();
  }

  await signInAs("stranger");
  await expect(page.getByText("You have no account here")).toBeVisible();

  await signInAs("ada");
  await expect(page).toHaveURL("/admin/users");
  await expect(page.getByRole("row", { name: "ada@example.com" })).toContainText("Single sign-on");
});
