import { setTimeout as delay } from "node:timers/promises";
import type { Authenticate } from "@/lib/kernel/api/rest";
import { isAdmin } from "@/lib/kernel/base/actor";
import { PorticoError } from "@/lib/kernel/base/errors";
import { sendsBearerToken } from "@/lib/kernel/http/bearer-token";
import type { HttpRequest, HttpResponse, Route } from "@/lib/kernel/http/records";
import { jsonResponse, textResponse } from "@/lib/kernel/http/responses";
import type { Core } from "@/lib/kernel/core";
import type { Loops } from "@/lib/kernel/telemetry/loops";

export type ReadyCheck = () => void | Promise<unknown>;

const CHECK_DEADLINE_MS = 3_000;

async function passes(check: ReadyCheck): Promise<boolean> {
  const run = async (): Promise<boolean> => (await check(), true);
  return Promise.race([run().catch(() => false), delay(CHECK_DEADLINE_MS, false, { ref: false })]);
}

async function readiness(
  checks: ReadonlyMap<string, ReadyCheck>,
  loops: Loops,
): Promise<HttpResponse> {
  const results = await Promise.all(
    Array.from(checks, async ([name, check]) => [name, (await passes(check)) ? "ok" : "failing"]),
  );
  for (const [loop, stuck] of loops.stuck) results.push([loop, stuck ? "stuck" : "ok"]);
  const ready = results.every(([, result]) => result === "ok");
  return jsonResponse(ready ? 200 : 503, {
    status: ready ? "ok" : "unavailable",
    checks: Object.fromEntries(results) as Record<string, string>,
  });
}

/** `/health`, `/ready` and `/metrics`. */
export function statusRoutes(
  { config, loops, metrics, revisions }: Core,
  readyChecks: ReadonlyMap<string, ReadyCheck>,
  authenticate: Authenticate,
): Route[] {
  async function scrape(request: HttpRequest): Promise<HttpResponse> {
    if (!config.metricsToken || !sendsBearerToken(request, config.metricsToken)) {
      await revisions.fresh();
      const caller = await authenticate(request);
      const message = "Send an administrator's API key, or PORTICO_METRICS_TOKEN.";
      if (!caller) throw new PorticoError("unauthenticated", message);
      if (!isAdmin(caller.actor) || caller.actor.reach)
        throw new PorticoError("forbidden", message);
    }
    return textResponse(200, metrics.registry.contentType, await metrics.registry.metrics());
  }

  return [
    { path: "/health", handle: async () => jsonResponse(200, { status: "ok" }) },
    { path: "/ready", handle: () => readiness(readyChecks, loops) },
    { path: "/metrics", handle: scrape },
  ];
}
