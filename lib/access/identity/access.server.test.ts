import { afterEach, beforeAll, describe, expect, test } from "vitest";
import { PorticoError } from "@/lib/kernel/base/errors";
import { ADMIN } from "@/lib/testing/deployment";
import { addKey, addUser, browserSession, postAuthForm } from "@/lib/testing/identity";
import { onPostgres, startPortico, TestClock, type TestPortico } from "@/lib/testing/portico";

const DAY = 86_400_000;
const password = "pässword of a test";
const clock = new TestClock();
let portico: TestPortico;
/** Another replica where there can be one, so that "at once" is shown across replicas. */
let other: TestPortico;

beforeAll(async () => {
  portico = await startPortico({ clock });
  other = onPostgres ? await portico.replica() : portico;
});
afterEach(() => clock.set(Date.now()));

const me = (options: object, server = other) => server.api("GET", "/portal/me", undefined, options);
const signIn = (server: TestPortico, email: string, password: string) =>
  postAuthForm(server, "callback/credentials", { email, password });
const refusalOf = (key: string) => other.services.identity.keys.verify(key).catch((error) => error);

describe("API keys", () => {
  test("identify their user in either header, and are stored only as a hash", async () => {
    const user = await addUser(portico, ["caller"]);
    const expected = { user_id: user.id, email: user.email, roles: ["caller"], csrf_token: null };
    for (const headers of [{ "x-api-key": user.key }, { authorization: `bearer  ${user.key}` }]) {
      expect((await me({ key: null, headers })).body).toMatchObject(expected);
    }
    const listed = await other.api("GET", `/admin/api-keys?search=${user.email}`);
    expect(listed.body.items).toMatchObject([{ id: user.keyId, last_used_at: expect.any(String) }]);
    const everything = listed.text + JSON.stringify(await portico.dump()) + portico.logs.join();
    for (const secret of [user.key, ADMIN.key, ADMIN.password]) {
      expect(everything).not.toContain(secret);
    }
  });

  test("stop at once when revoked, each with its own reason", async () => {
    const { key, keyId } = await addUser(portico, []);
    expect((await me({ key })).status).toBe(200);
    await portico.ok("DELETE", `/admin/api-keys/${keyId}`);
    expect((await me({ key })).status).toBe(401);
    expect(await refusalOf(key)).toMatchObject({ reason: "revoked key", keyName: "test key" });
    expect(await refusalOf(`${key}x`)).toMatchObject({ reason: "unknown key" });
    expect((await portico.api("DELETE", `/admin/api-keys/${keyId}`)).status).toBe(404);
  });

  test("expire", async () => {
    const { key } = await addKey(portico, { expires_at: new Date(Date.now() + DAY).toISOString() });
    expect((await me({ key })).status).toBe(200);
    clock.advance(DAY);
    expect((await me({ key })).status).toBe(401);
    expect(await refusalOf(key)).toMatchObject({ reason: "expired key" });
  });

  test("follow their user's roles and status", async () => {
    const { id, key } = await addUser(portico, ["admin"]);
    const listUsers = async () =>
      (await other.api("GET", "/admin/users", undefined, { key })).status;
    expect(await listUsers()).toBe(200);
    await portico.ok("PATCH", `/admin/users/${id}`, { roles: ["author"] });
    expect(await listUsers()).toBe(403);
    await portico.ok("PATCH", `/admin/users/${id}`, { disabled: true });
    expect(await listUsers()).toBe(401);
    expect(await refusalOf(key)).toMatchObject({ reason: "disabled user" });
  });

  test.each(["endpoints", "tools", "mutation_allowlist"])("with %s are narrow", async (field) => {
    const { key } = await addKey(portico, { [field]: [] });
    expect((await me({ key })).status).toBe(403);
  });

  test.each([
    [{ name: " " }, "name"],
    [{ name: "a\0b" }, "name"],
    [{ user_email: "nobody@example.com" }, "user_email"],
    [{ expires_at: "2001-01-01T00:00:00Z" }, "expires_at"],
    [{ endpoints: ["/endpoints/orders"] }, "endpoints.0"],
    [{ endpoint: ["orders"] }, "endpoint"],
  ])("refuse %j, naming the field", async (fields, field) => {
    const answer = await portico.api("POST", "/admin/api-keys", { name: "key", ...fields });
    expect([answer.status, answer.body.error.details[0].field]).toEqual([400, field]);
  });

  test("are searched, as users are, with % and _ as text", async () => {
    const { id } = await addKey(portico, { name: "100% of a_b\\c" });
    const found = async (list: string, search: string) =>
      (await portico.ok("GET", `/admin/${list}?${new URLSearchParams({ search })}`)).items;
    for (const search of ["%", "A_B", "\\"])
      expect(await found("api-keys", search), search).toMatchObject([{ id }]);
    for (const search of ["%", "_@", "\\"]) expect(await found("users", search)).toEqual([]);
  });

  test("are listed a page at a time", async () => {
    const made = [];
    for (let n = 0; n < 5; n++) made.push((await addKey(portico, { name: `paged ${n}` })).id);
    const first = await portico.ok("GET", "/admin/api-keys?search=PAGED&limit=3");
    const rest = await portico.ok(
      "GET",
      `/admin/api-keys?search=paged&cursor=${first.next_cursor}`,
    );
    expect([...first.items, ...rest.items].map((key) => key.id)).toEqual(made.reverse());
    expect(rest.next_cursor).toBeNull();
  });
});

describe("users", () => {
  test("have one account for an address, however it is written", async () => {
    const user = await portico.ok("POST", "/admin/users", { email: " Ada@Example.COM", roles: [] });
    expect(user.email).toBe("ada@example.com");
    const again = await other.api("POST", "/admin/users", { email: "ada@example.com", roles: [] });
    expect(again.status).toBe(409);
  });

  test("keep the last administrator", async () => {
    const path = `/admin/users/${(await me({})).body.user_id}`;
    expect((await portico.api("PATCH", path, { roles: ["author"] })).status).toBe(409);
    expect((await portico.api("PATCH", path, { disabled: true })).status).toBe(409);
    expect((await portico.api("DELETE", path)).status).toBe(409);
    expect((await me({})).body.roles).toEqual(["admin"]);
  });

  test("keep one of two administrators who step down at once", async () => {
    const ids = [(await me({})).body.user_id, (await addUser(portico, ["admin"])).id];
    const results = await Promise.allSettled(
      [portico, other].map(({ services }, n) =>
        services.identity.users.update(ids[n], { roles: [] }),
      ),
    );
    expect(results.map((result) => result.status).sort()).toEqual(["fulfilled", "rejected"]);
    await portico.services.identity.users.update(ids[0], { roles: ["admin"] });
  });

  test("are deleted with their keys, unless a feature objects", async () => {
    const [kept, gone] = [await addUser(portico, []), await addUser(portico, [])];
    portico.services.identity.users.onDelete(async (_tx, user) => {
      if (user.id === kept.id) throw new PorticoError("conflict", "They own something.");
    });
    expect((await portico.api("DELETE", `/admin/users/${kept.id}`)).status).toBe(409);
    await portico.ok("DELETE", `/admin/users/${gone.id}`);
    expect([(await me(kept)).status, (await me(gone)).status]).toEqual([200, 401]);
  });
});

describe("personas", () => {
  test("take effect on the next call", async () => {
    const user = await addUser(portico, ["support"]);
    const mayManage = async () => (await me(user)).body.can_manage_scripts;
    expect(await mayManage()).toBe(false);
    const persona = { roles: ["support"], tools: { allow: ["manage_*"] } };
    const saved = await portico.ok("PUT", "/admin/personas/support", persona);
    expect(await mayManage()).toBe(true);
    const tools = { ...saved.tools, deny: ["platform:manage_script"] };
    await portico.ok("PUT", "/admin/personas/support", { ...saved, tools });
    expect(await mayManage()).toBe(false);
    await portico.ok("DELETE", "/admin/personas/support");
    expect((await other.api("GET", "/admin/personas/support")).status).toBe(404);
  });

  test("that are built in cannot be deleted", async () => {
    expect((await portico.api("DELETE", "/admin/personas/author")).status).toBe(409);
  });
});

describe("browser sessions", () => {
  test("need their own CSRF token to write, and end on sign-out", async () => {
    const [session, second] = [await browserSession(portico), await browserSession(portico)];
    const write = async (headers: Record<string, string>) =>
      (await other.api("POST", "/admin/api-keys", { name: "made" }, { headers })).status;
    expect(await write({ cookie: session.cookie })).toBe(403);
    expect(await write({ cookie: session.cookie, "x-csrf-token": second.csrfToken })).toBe(403);
    expect(await write(session.headers)).toBe(201);
    const described = await other.fetch("/api/auth/session", { headers: session.headers });
    expect(await described.json()).toMatchObject({ user: { email: ADMIN.email } });

    await postAuthForm(portico, "signout", {}, session.cookie);
    expect([(await me(session)).status, (await me(second)).status]).toEqual([401, 200]);
    clock.advance(7 * DAY);
    expect((await me(second)).status).toBe(401);
  });

  test("keep their cookie, and the answer says so, when a sign-out cannot be stored", async () => {
    const session = await browserSession(portico);
    await portico.sql("CREATE TABLE held (hash text REFERENCES browser_sessions (hash))");
    await portico.sql("INSERT INTO held SELECT hash FROM browser_sessions");
    const { response, cookie } = await postAuthForm(portico, "signout", {}, session.cookie);
    await portico.sql("DROP TABLE held");
    expect([response.status, cookie, (await me(session)).status]).toEqual([503, "", 200]);
  });

  test("end for good when the user is disabled, and when the password changes", async () => {
    const { key, ...user } = await addUser(portico, [], { password });
    const first = await browserSession(other, { ...user, password: password.normalize("NFD") });
    await portico.ok("PATCH", `/admin/users/${user.id}`, { disabled: true });
    expect((await me(first)).status).toBe(401);
    expect((await signIn(other, user.email, password)).error).toBe("CredentialsSignin");
    await portico.ok("PATCH", `/admin/users/${user.id}`, { disabled: false });
    expect((await me(first)).status).toBe(401);

    const second = await browserSession(other, user);
    const change = (current_password: string) => {
      const body = { current_password, new_password: "another password" };
      return portico.api("PUT", "/portal/me/password", body, second);
    };
    expect((await change("a guess")).body.error.details[0].field).toBe("current_password");
    expect((await change(password)).status).toBe(200);
    expect([(await me(second)).status, (await me({ key })).status]).toEqual([401, 200]);
    expect((await signIn(other, user.email, "another password")).error).toBeNull();
  });

  test("are not started by a form from another site", async () => {
    const body = new URLSearchParams({ email: ADMIN.email, password: ADMIN.password });
    const answer = await portico.fetch("/api/auth/callback/credentials", { method: "POST", body });
    expect(answer.headers.getSetCookie().join()).not.toContain("session-token");
  });

  test("throttle one account's guesses on all replicas together, and audit them", async () => {
    const user = await addUser(portico, [], { password });
    const guesses = await Promise.all(
      Array.from({ length: 14 }, (_, n) => signIn(n % 2 ? portico : other, user.email, `no ${n}`)),
    );
    expect(guesses.filter(({ error }) => error === "CredentialsSignin")).toHaveLength(10);
    expect((await signIn(other, user.email.toUpperCase(), password)).error).toBe("TooManyAttempts");
    expect((await signIn(other, ADMIN.email, ADMIN.password)).error).toBeNull();
    clock.advance(15 * 60_000);
    expect((await signIn(portico, user.email, password)).error).toBeNull();

    await other.services.identity.audit.flush();
    const failures = `/admin/audit?principal=user:${user.email}&event_kind=sign_in&success=false`;
    expect((await portico.ok("GET", failures)).items).toHaveLength(15);
  });

  test("start in a known browser while strangers guess, whose flood is sampled", async () => {
    const user = await addUser(portico, [], { password });
    const from = (cookie: string, password: string) =>
      postAuthForm(other, "callback/credentials", { email: user.email, password }, cookie);
    const { cookie } = await browserSession(portico, user);
    await postAuthForm(portico, "signout", {}, cookie);
    await portico.ok("PATCH", `/admin/users/${user.id}`, { password });
    const someoneElses = (await browserSession(portico)).cookie;
    const spendAttempts = () => portico.sql("UPDATE password_attempts SET attempts = 10");
    await from("", "a guess");
    await spendAttempts();
    for (let n = 0; n < 60; n++) await from("", "a guess");

    expect((await from(cookie, password)).error).toBeNull();
    for (const stranger of ["", someoneElses, "portico.browser=made-up"]) {
      expect((await from(stranger, password)).error).toBe("TooManyAttempts");
    }
    // The cookie is no licence to guess.
    expect((await from(cookie, "a guess")).error).toBe("CredentialsSignin");
    await spendAttempts();
    expect((await from(cookie, password)).error).toBe("TooManyAttempts");
    const change = { current_password: password, new_password: password };
    await portico.ok("PUT", "/portal/me/password", change, { key: user.key });

    await other.restart();
    const failures = `/admin/audit?principal=user:${user.email}&event_kind=sign_in&success=false`;
    const { items } = await portico.ok("GET", `${failures}&limit=100`);
    expect(items.length).toBeLessThan(45);
    expect(items.reduce((sum: number, row: any) => sum + row.parameters.attempts, 0)).toBe(66);
  });

  test("a reset password lets a disabled user back in", async () => {
    const user = await addUser(portico, []);
    await portico.ok("PATCH", `/admin/users/${user.id}`, { disabled: true });
    const fresh = await portico.services.identity.resetPassword(user.email.toUpperCase());
    expect((await signIn(other, user.email, fresh)).error).toBeNull();
  });
});
