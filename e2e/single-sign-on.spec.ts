import { ADMIN_ENV, createDeployment } from "@/lib/testing/deployment";
import { startOidcProvider } from "@/lib/testing/oidc-provider";
import { PorticoProcess } from "@/lib/testing/portico-process";
import { expect, test as base } from "./harness/test";

const test = base.extend<object, { provider: Awaited<ReturnType<typeof startOidcProvider>> }>({
  provider: [
    async ({ porticoEnv: _ }, use) => {
      const provider = await startOidcProvider();
      await use(provider);
      provider.stop();
    },
    { scope: "worker" },
  ],
  portico: [
    async ({ provider }, use) => {
      const deployment = await createDeployment(process.env.PORTICO_TEST_POSTGRES_URL);
      const portico = new PorticoProcess({ ...ADMIN_ENV, ...deployment.env, ...provider.env });
      provider.register((await portico.start()).url);
      await use(portico);
      await portico.stop();
      await deployment.remove();
    },
    { scope: "worker", timeout: 120_000 },
  ],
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
