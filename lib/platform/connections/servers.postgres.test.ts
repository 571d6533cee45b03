import { expect, test } from "vitest";
import { PASSWORD, startTrials } from "@/lib/testing/connection-trials";
import { postgresUrl } from "@/lib/testing/portico";

const { portico, tryOut, sqlOn } = await startTrials();

test("a connection that was read can be changed and sent back", async () => {
  const path = "/admin/connections/edited";
  const read = await portico.ok("PUT", path, { kind: "http", base_url: "http://127.0.0.1/v1" });
  const changed = await portico.ok("PUT", path, { ...read, pool_size: 3 });
  expect(changed).toEqual({ ...read, pool_size: 3, updated_at: expect.any(String) });
});

test("a connection cannot be pointed at Portico's own database", async () => {
  const at = (address: string) => {
    const url = new URL(address);
    const where = { host: "localhost", port: Number(url.port), database: url.pathname.slice(1) };
    const settings = { kind: "postgres", ...where, username: url.username, tls: { mode: "off" } };
    return { settings, password: url.password || PASSWORD };
  };
  const own = at(portico.options.env.DATABASE_URL!);
  expect((await tryOut(own.settings, own.password)).message).toMatch("Portico's own database");
  await expect(sqlOn("trial").query("SELECT * FROM users")).rejects.toMatchObject({
    code: "forbidden",
  });

  const elsewhere = { ...own.settings, database: "postgres" };
  expect((await tryOut(elsewhere, own.password)).message).toMatch("This role could reach");
  const superuser = at(postgresUrl!);
  expect((await tryOut(superuser.settings, superuser.password)).message).toMatch(
    "This role could reach",
  );
  const ordinary = at(portico.options.env.PORTICO_LOCAL_DATABASE_URL!);
  expect(await tryOut(ordinary.settings, ordinary.password)).toMatchObject({ ok: true });
});
