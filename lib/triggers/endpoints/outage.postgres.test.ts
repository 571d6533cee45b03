import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { handler, publish } from "@/lib/testing/endpoints";
import { postgresUrl, startPortico } from "@/lib/testing/portico";

const ORIGIN = "https://shop.example";
const portico = await startPortico();
const database = new URL(portico.options.env.DATABASE_URL!).pathname.slice(1);

test("a listed origin can read the 503 while Portico's database is down, and no other can", async () => {
  const server = new pg.Client(postgresUrl);
  await server.connect();
  onTestFinished(() => server.end());
  const allowConnections = (allowed: boolean) =>
    server.query(`ALTER DATABASE ${pg.escapeIdentifier(database)} ALLOW_CONNECTIONS ${allowed}`);
  const endpoint = await publish(portico, handler("return {}"), { allowed_origins: [ORIGIN] });
  const answerTo = async (origin: string) => {
    const { status, headers } = await endpoint.call("", { headers: { origin } });
    return [status, headers.get("access-control-allow-origin")];
  };
  expect(await answerTo(ORIGIN)).toEqual([200, ORIGIN]);

  await allowConnections(false);
  await server.query(
    "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = $1",
    [database],
  );
  expect(await answerTo(ORIGIN)).toEqual([503, ORIGIN]);
  expect(await answerTo("https://other.example")).toEqual([503, null]);

  await allowConnections(true);
  expect(await answerTo(ORIGIN)).toEqual([200, ORIGIN]);

  await portico.ok("DELETE", `${endpoint.api}/endpoint`);
  expect(await answerTo(ORIGIN)).toEqual([404, null]);
});
