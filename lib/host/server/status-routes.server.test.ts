import { expect, test } from "vitest";
import { startPortico } from "@/lib/testing/portico";

const portico = await startPortico({ env: { PORTICO_METRICS_TOKEN: "scrape-me" } });
const scrape = (token?: string) =>
  portico.fetch("/metrics", { headers: token ? { authorization: `Bearer ${token}` } : {} });

test("/health and /ready are open", async () => {
  expect((await portico.fetch("/health")).status).toBe(200);
  expect(await (await portico.fetch("/ready")).json()).toMatchObject({
    status: "ok",
    checks: { database: "ok", executor: "ok" },
  });
});

test("/metrics is for an administrator's key or the metrics token", async () => {
  await portico.ok("POST", "/admin/users", { email: "author@example.com", roles: ["author"] });
  const keyOf = async (fields: object) =>
    (await portico.ok("POST", "/admin/api-keys", { name: "k", ...fields })).key;
  expect((await scrape()).status).toBe(401);
  expect((await scrape("scrape-m")).status).toBe(401);
  expect((await scrape(await keyOf({ user_email: "author@example.com" }))).status).toBe(403);
  expect((await scrape(await keyOf({ endpoints: ["orders"] }))).status).toBe(403);
  expect((await scrape(portico.adminKey)).status).toBe(200);
  const text = await (await scrape("scrape-me")).text();
  expect(text).toMatch(/^http_server_request_duration_seconds_count\{.*route="\/metrics".*\} 2$/m);
});
