import { expect, test } from "vitest";
import { readFirstAdministrator, readOidcSettings } from "./identity-settings";

const PORTICO_ADMIN_EMAIL = "ada@example.com";

test.each([
  [{ PORTICO_ADMIN_PASSWORD: "long enough" }, "PORTICO_ADMIN_EMAIL"],
  [{ PORTICO_ADMIN_EMAIL }, "PORTICO_ADMIN_PASSWORD"],
  [{ PORTICO_ADMIN_EMAIL, PORTICO_ADMIN_PASSWORD: "short" }, "PORTICO_ADMIN_PASSWORD"],
  [{ PORTICO_ADMIN_EMAIL, PORTICO_ADMIN_API_KEY: "k".repeat(31) }, "PORTICO_ADMIN_API_KEY"],
  [{ PORTICO_OIDC_CLIENT_ID: "portico" }, "PORTICO_OIDC_ISSUER"],
  [{ PORTICO_OIDC_ISSUER: "sso.example.com" }, "PORTICO_OIDC_ISSUER"],
  [{ PORTICO_OIDC_ISSUER: "https://sso.example.com" }, "PORTICO_OIDC_CLIENT_ID"],
])("%j stops the start, naming %s", (env, name) => {
  expect(() => [readFirstAdministrator(env), readOidcSettings(env)]).toThrow(RegExp(`^${name}: `));
});

test("a key that was read from a file loses its final newline", () => {
  const key = "k".repeat(32);
  const env = { PORTICO_ADMIN_EMAIL, PORTICO_ADMIN_API_KEY: `${key}\r\n` };
  expect(readFirstAdministrator(env)?.apiKey).toBe(key);
});
