import { afterAll, expect, test } from "vitest";
import { makeCertificates } from "@/lib/testing/certificates";
import { startPortico } from "@/lib/testing/portico";
import { freePort } from "@/lib/testing/ports";
import { canTestWith } from "@/lib/testing/programs";
import { addConnection, toolCaller } from "@/lib/testing/tools";

export const PASSWORD = "planted-password-7f3a";

/** A Portico for one file's tests of a connection. At the end, it must hold no password in clear. */
export async function startTrials() {
  const portico = await startPortico();
  const call = toolCaller(portico);
  const hasOpenssl = canTestWith("openssl");
  const certificates = hasOpenssl ? makeCertificates() : undefined!;

  async function tryOut(settings: object, password = PASSWORD) {
    await addConnection(portico, "trial", settings, password);
    return portico.ok("POST", "/admin/connections/trial/test");
  }

  /** The same cases hold for every kind: the certificate is from a private CA, for localhost. */
  function testTls(settings: () => object) {
    test("TLS is verified by default, by authority and by name", async () => {
      const { ca } = certificates;
      const failure = { ok: false, message: expect.stringMatching(/certificate|cert's/) };
      expect(await tryOut({ ...settings(), tls: {} })).toMatchObject({
        ...failure,
        field: "tls.ca",
      });
      expect(await tryOut({ ...settings(), tls: { ca }, host: "127.0.0.1" })).toMatchObject({
        ...failure,
        field: "host",
      });
      expect(await tryOut({ ...settings(), tls: { ca } })).toMatchObject({ ok: true });
      expect(await tryOut({ ...settings(), tls: { mode: "unverified" } })).toMatchObject({
        ok: true,
      });
    });

    test("a wrong password fails the test, and is not shown", async () => {
      const outcome = await tryOut(settings(), "wrong-password-91c2");
      expect(outcome).toMatchObject({
        ok: false,
        field: "secret",
        message: expect.stringMatching(/password/),
      });
      expect(outcome.message).not.toContain("wrong-password-91c2");
    });

    test("a test names the field to change", async () => {
      const fieldOf = async (change: object, password = PASSWORD) =>
        (await tryOut({ ...settings(), ...change }, password)).field;
      expect(await fieldOf({ secret_name: null }, "")).toBe("secret");
      expect(await fieldOf({ port: await freePort() })).toBe("port");
      if ("database" in settings()) expect(await fieldOf({ database: "nope" })).toBe("database");
    });
  }

  function sqlOn(connection: string) {
    const query = (sql: string, params: object | null = null, context = {}) =>
      call("sql_query", { sql, params, connection }, context);
    return {
      query,
      execute: (sql: unknown, params: object | null = null) =>
        call("sql_execute", { sql, params, connection }),
      value: async (expression: string, params?: object) =>
        (await query(`SELECT ${expression} AS v`, params)).rows[0].v,
    };
  }

  afterAll(async () => {
    await portico.services.identity.audit.flush();
    expect(JSON.stringify([await portico.dump(), portico.logs])).not.toMatch(
      /planted-password|wrong-password/,
    );
  });

  return { portico, call, hasOpenssl, certificates, tryOut, testTls, sqlOn };
}
