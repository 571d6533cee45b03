import { expect, test } from "vitest";
import { handler, publish } from "@/lib/testing/endpoints";
import { startPortico } from "@/lib/testing/portico";

const portico = await startPortico();
const CONNECTION = "/admin/connections/crm";
const SETTINGS = { kind: "postgres", host: "127.0.0.1", database: "crm", username: "crm" };
const NAMED = 'platform.query("SELECT 1", connection = "crm")';

const create = (name: string, source: string) =>
  portico.ok("POST", "/portal/scripts", { name, source });
await create("customers", `def count():\n    return ${NAMED}\n`);

test.each([
  ["by name", {}, handler(NAMED)],
  ["as the default", { default: true }, handler('platform.query("SELECT 1")')],
  ["through a library", {}, `load("customers", "count")\n${handler("count()")}`],
  ["through a variable", {}, `CRM = 'crm'\n${handler('platform.query("SELECT 1", CRM)')}`],
])("a connection that an endpoint uses %s is kept until it is unbound", async (_, more, source) => {
  await portico.ok("PUT", CONNECTION, { ...SETTINGS, ...more });
  const { name, api } = await publish(portico, source);
  const refused = await portico.api("DELETE", CONNECTION);
  expect([refused.status, refused.body.error.message]).toEqual([
    409,
    `The connection "crm" cannot be deleted: it is used by the endpoint "${name}" of ${name}.`,
  ]);
  expect((await portico.api("GET", CONNECTION)).status).toBe(200);

  await portico.ok("DELETE", `${api}/endpoint`);
  expect((await portico.api("DELETE", CONNECTION)).status).toBe(200);
  expect((await portico.api("DELETE", CONNECTION)).status).toBe(404);
});

test("a schedule keeps it too, and a script that only mentions its name does not", async () => {
  await portico.ok("PUT", CONNECTION, SETTINGS);
  await publish(portico, handler('return {"json": ["crm", platform.query("SELECT 1")]}'));
  const api = `/portal/scripts/${(await create("nightly", `def main():\n    ${NAMED}\n`)).id}`;
  await portico.ok("PUT", `${api}/schedule`, { cron: "0 0 29 2 *", timezone: "UTC" });
  expect((await portico.api("DELETE", CONNECTION)).body.error.message).toContain("of nightly.");

  await portico.ok("PUT", `${api}/source`, { source: "def main():\n    pass\n" });
  expect((await portico.api("DELETE", CONNECTION)).status).toBe(200);
});
