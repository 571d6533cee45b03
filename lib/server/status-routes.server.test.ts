import { expect, test } from "vitest";
import { startPortico } from "@/lib/testing/portico";

const portico = await startPortico({ env: { PORTICO_METRICS_TOKEN: "scrape-me" } });

test("/health and /ready are open", async () => {
  expect((await portico.fetch("/health")).status).toBe(200);
  expect(await (await portico.fetch("/ready")).json()).toMatchObject({
    status: "ok",
    checks: { database: "ok" },
  });
});
