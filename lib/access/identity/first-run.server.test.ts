import { expect, test, vi } from "vitest";
import { ADMIN } from "@/lib/testing/deployment";
import { postAuthForm } from "@/lib/testing/identity";
import { startPortico, TestClock } from "@/lib/testing/portico";

const PUBLIC_URL = "https://portico.example.com";

test("the set-up link works once, within its hour, and later settings add nobody", async () => {
  const clock = new TestClock();
  const stdout = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  const portico = await startPortico({
    clock,
    env: {
      PORTICO_PUBLIC_URL: PUBLIC_URL,
      PORTICO_ADMIN_EMAIL: undefined,
      PORTICO_ADMIN_PASSWORD: undefined,
      PORTICO_ADMIN_API_KEY: undefined,
    },
  });
  const link = new URL(/https:\S+/.exec(stdout.mock.calls.join())![0]);
  stdout.mockRestore();
  expect(link.origin + link.pathname).toBe(`${PUBLIC_URL}/setup`);

  const token = link.searchParams.get("token");
  const account = { email: "first@example.com", password: "the first password" };
  const setUp = async (fields = {}) =>
    (await portico.api("POST", "/portal/setup", { token, ...account, ...fields })).status;
  const options = () => portico.ok("GET", "/portal/sign-in-options");
  expect(await options()).toEqual({ setup_required: true, sso: false });
  expect(await setUp({ token: "wrong" })).toBe(403);
  expect(await setUp({ password: "short" })).toBe(400);
  clock.advance(61 * 60_000);
  expect(await setUp()).toBe(403);
  clock.set(Date.now());
  expect((await Promise.all([setUp(), setUp(), setUp()])).sort()).toEqual([201, 403, 403]);
  expect((await options()).setup_required).toBe(false);

  const elsewhere = { ...account, callbackUrl: "https://elsewhere.example.com/" };
  const { response, url, cookie } = await postAuthForm(portico, "callback/credentials", elsewhere);
  expect(url.origin).toBe(PUBLIC_URL);
  expect(response.headers.getSetCookie()).toContainEqual(
    expect.stringMatching(/^__Secure-next-auth.session-token=.*HttpOnly; Secure; SameSite=Lax/),
  );

  portico.options.env.PORTICO_ADMIN_EMAIL = ADMIN.email;
  portico.options.env.PORTICO_ADMIN_API_KEY = ADMIN.key;
  await portico.restart();
  expect((await portico.api("GET", "/portal/me")).status).toBe(401);
  const me = await portico.ok("GET", "/portal/me", undefined, { headers: { cookie } });
  expect(me).toMatchObject({ email: account.email, roles: ["admin"] });
});
