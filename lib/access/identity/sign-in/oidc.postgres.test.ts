import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { ADMIN } from "@/lib/testing/deployment";
import { addKey, addUser, postAuthForm } from "@/lib/testing/identity";
import { startOidcProvider } from "@/lib/testing/oidc-provider";
import { startPortico, type TestPortico } from "@/lib/testing/portico";
import { createScript } from "@/lib/testing/scripts";

// The browser tests sign in with the defaults: RS256, and the `email` claim.
const provider = await startOidcProvider({ algorithm: "ES256" });
let portico: TestPortico;

beforeAll(async () => {
  portico = await startPortico({
    env: { ...provider.env, PORTICO_OIDC_EMAIL_CLAIM: "preferred_username" },
  });
  provider.register(portico.url);
});
afterAll(provider.stop);

/** Follows the redirects as a browser would. Gives who is then signed in, or the error's code. */
async function signIn(account: string, claims: object, alter = (_callback: URL) => {}) {
  provider.accounts.set(account, claims);
  const started = await postAuthForm(portico, "signin/oidc");
  let { url, cookie } = started;
  while (url.pathname !== "/" && !url.searchParams.has("error")) {
    if (url.pathname.startsWith("/interaction/")) url.searchParams.set("account", account);
    if (url.pathname === "/api/auth/callback/oidc") alter(url);
    const response = await fetch(url, { redirect: "manual", headers: { cookie } });
    for (const set of response.headers.getSetCookie()) cookie = `${set.split(";")[0]}; ${cookie}`;
    url = new URL(response.headers.get("location")!, url);
  }
  const me = await portico.api("GET", "/portal/me", undefined, { headers: { cookie } });
  return me.status === 200 ? me.body : url.searchParams.get("error");
}

const claims = (email: string, roles: unknown, email_verified: unknown = true) => ({
  email,
  preferred_username: email,
  email_verified,
  realm: { roles },
});

test("the provider's roles make the account, and replace its roles at each sign-in", async () => {
  const first = await signIn("ada", claims("Ada@example.com", ["author", "caller"]));
  expect(first).toMatchObject({ email: "ada@example.com", roles: ["author", "caller"] });
  const later = await signIn("ada", claims("renamed@example.com", "caller"));
  expect(later).toMatchObject({ user_id: first.user_id, roles: ["caller"], has_password: false });

  expect(await signIn("namesake", claims("ada@example.com", ["admin"]))).toBe("OtherIdentity");
  await portico.ok("PATCH", `/admin/users/${first.user_id}`, { disabled: true });
  expect(await signIn("ada", claims("ada@example.com", ["caller"]))).toBe("AccountDisabled");
});

test("a demotion by the provider puts the person's scripts on the Overview", async () => {
  const { email } = await signIn("bo", claims("bo@example.com", ["admin"]));
  const { key } = await addKey(portico, { user_email: email });
  const { id } = await createScript(portico, "def main():\n    pass\n", { key });
  await signIn("bo", claims("bo@example.com", ["author"]));
  const { items } = await portico.ok("GET", "/portal/attention");
  expect(items).toMatchObject([{ kind: "orphaned_script", script_id: id }]);
});

test("someone with no role gets in only once an administrator has added them", async () => {
  expect(await signIn("guest", claims("guest@example.com", []))).toBe("NoAccount");
  const { id } = await addUser(portico, [], { email: "guest@example.com" });
  expect(await signIn("guest", { preferred_username: "guest@example.com" })).toMatchObject({
    user_id: id,
  });
});

test("only a verified address takes over a password account, and the last admin stays", async () => {
  expect(await signIn("boss", claims(ADMIN.email, ["admin"], false))).toBe("NoEmail");
  expect(await signIn("boss", { preferred_username: ADMIN.email })).toBe("NoEmail");
  const me = await signIn("boss", claims(ADMIN.email, ["caller"]));
  expect(me).toMatchObject({ email: ADMIN.email, roles: ["caller", "admin"] });
});

test("a callback with another state signs nobody in", async () => {
  const alter = (callback: URL) => callback.searchParams.set("state", "another");
  expect(await signIn("eve", claims("eve@example.com", ["admin"]), alter)).toBe("OAuthCallback");
});

test("Entra ID's verified domain joins a password account, but only for that address", async () => {
  const email = "cy@example.com";
  const { id } = await addUser(portico, ["caller"], { email, password: ADMIN.password });
  const entra = { email, preferred_username: email, realm: { roles: ["caller"] } };
  expect(await signIn("cy", { ...entra, xms_edov: false })).toBe("NoEmail");
  expect(await signIn("cy", { ...entra, email: "own@example.org", xms_edov: true })).toBe(
    "NoEmail",
  );
  expect(await signIn("cy", { ...entra, xms_edov: true })).toMatchObject({ user_id: id });
});

test("roles that the provider holds back refuse the sign-in, and stay as they were", async () => {
  const { user_id } = await signIn("di", claims("di@example.com", ["author"]));
  const overage = {
    _claim_names: { realm: "src1" },
    _claim_sources: { src1: { endpoint: `${provider.env.PORTICO_OIDC_ISSUER}/groups` } },
  };
  expect(await signIn("di", overage)).toBe("TooManyGroups");
  expect(await portico.ok("GET", `/admin/users/${user_id}`)).toMatchObject({ roles: ["author"] });
});

test("a failing UserInfo matters only if the ID token lacks something", async () => {
  onTestFinished(
    () => void Object.assign(provider.behaviour, { userInfoFails: false, idToken: {} }),
  );
  Object.assign(provider.behaviour, {
    userInfoFails: true,
    idToken: claims("ed@example.com", ["author"]),
  });
  const me = await signIn("ed", {});
  expect(me).toMatchObject({ email: "ed@example.com", roles: ["author"] });
  provider.behaviour.idToken = { preferred_username: me.email };
  expect(await signIn("ed", {})).toBe("NoUserInfo");
  expect(await portico.ok("GET", `/admin/users/${me.user_id}`)).toMatchObject({
    roles: ["author"],
  });
});
