import type { DestinationStream } from "pino";
import { restRoute } from "@/lib/kernel/api/rest";
import { type Clock, systemClock } from "@/lib/kernel/base/clock";
import { Lifecycle } from "@/lib/kernel/base/lifecycle";
import { insideTransaction } from "@/lib/kernel/db/inside-transaction";
import { Revisions } from "@/lib/kernel/db/revisions";
import { Sweeper } from "@/lib/kernel/db/sweeper";
import type { HttpRequest } from "@/lib/kernel/http/records";
import { Router } from "@/lib/kernel/http/router";
import { createLogger } from "@/lib/kernel/telemetry/logger";
import { Loops } from "@/lib/kernel/telemetry/loops";
import { Metrics } from "@/lib/kernel/telemetry/metrics";
import { folderOperations } from "@/lib/host/transfer/files/operations";
import type { Config } from "./config";
import { partsOf } from "./folder-parts";
import type { Core } from "@/lib/kernel/core";
import { Attention } from "@/lib/kernel/operations/attention";
import type { TriggerFactory } from "@/lib/triggers/trigger";
import { type ReadyCheck, statusRoutes } from "./status-routes";
import { type Services, wireServices } from "./services";
import { connectStorage, prepareStorage, type Storage } from "./storage";
import { watchEmbedded } from "./watch-embedded";

export interface ApplicationOptions {
  clock?: Clock;
  logDestination?: DestinationStream;
  /** Triggers to serve beside the built-in ones. */
  triggers?: readonly TriggerFactory[];
  /** Storage that is open and prepared already. Whoever opened it closes it. */
  storage?: Storage;
}

export interface ApplicationServices extends Services {
  /**
   * Runs `work` with a second set of services, all of whose changes are one transaction. They have
   * caches of their own, so no request sees a change before the commit. Other writers wait.
   */
  atomically<Result>(work: (services: ApplicationServices) => Promise<Result>): Promise<Result>;
}

/** Every service, built and connected, with no port open. */
export interface Application {
  services: ApplicationServices;
  storage: Storage;
  router: Router;
  /** Starts what only a server does, such as firing schedules. */
  beginServing(listeningUrl: string): Promise<void>;
  /** Ends open streams, so that the requests in flight can finish. */
  drain(): void;
  stop(): Promise<void>;
}

const PLAIN_HOST = /^[\w.-]+(:\d+)?$|^\[[\da-f:]+\](:\d+)?$/i;

function atomically<Result>(
  config: Config,
  options: ApplicationOptions,
  { db, rootKey, log, revisions }: Core,
  work: (services: ApplicationServices) => Promise<Result>,
): Promise<Result> {
  return insideTransaction(db, log, async (inner) => {
    // Every write to configuration begins with this table.
    await inner.pool.query("LOCK TABLE config_revisions IN EXCLUSIVE MODE");
    const application = await openApplication(
      { ...config, logLevel: "error", toolFiles: {} },
      {
        ...options,
        storage: {
          db: inner,
          rootKey,
          directory: undefined,
          embeddedMain: undefined,
          embeddedLocal: undefined,
        },
      },
    );
    // The stop stores its audit rows, which so commit with the changes that they tell of.
    return work(application.services).finally(() => application.stop());
  }).finally(() => revisions.reload().catch(() => {}));
}

export async function openApplication(
  config: Config,
  options: ApplicationOptions = {},
): Promise<Application> {
  const { clock = systemClock, logDestination, triggers } = options;
  const log = createLogger(config.logLevel, logDestination);
  const lifecycle = new Lifecycle((err) => log.error({ err }, "A service did not stop cleanly"));
  const starts: (() => void | Promise<void>)[] = [];
  const drains: (() => void)[] = [];
  const readyChecks = new Map<string, ReadyCheck>();
  let ownUrl = `http://${config.host}:${config.port}`;

  function baseUrl(request?: Pick<HttpRequest, "headers">): string {
    const host = request?.headers.host;
    return config.publicUrl ?? (host && PLAIN_HOST.test(host) ? `http://${host}` : ownUrl);
  }

  try {
    const storage = options.storage ?? (await connectStorage(config, log, lifecycle));
    if (!options.storage) await prepareStorage(storage);
    const { db, rootKey, embeddedLocal } = storage;
    const metrics = new Metrics();
    const loops = new Loops(metrics.registry, log);
    lifecycle.onStop(() => loops.stop());
    if (!db.embedded) {
      lifecycle.onStop(() => db.replicas.leave());
      await db.replicas.join(loops);
    }
    const revisions = new Revisions(db, log);
    lifecycle.onStop(() => revisions.stop());
    const sweeper = new Sweeper(() => clock.now(), log, loops);
    readyChecks.set("database", () => db.pool.query("SELECT 1"));
    const core: Core = {
      config,
      clock,
      log,
      lifecycle,
      rootKey,
      db,
      embeddedLocal,
      revisions,
      sweeper,
      baseUrl,
      metrics,
      loops,
      attention: new Attention(),
      onServing: (start) => void starts.push(start),
      onDraining: (drain) => void drains.push(drain),
      onReadyCheck: (name, check) => void readyChecks.set(name, check),
    };
    watchEmbedded(core, storage);
    const services: ApplicationServices = {
      ...(await wireServices(core, config, triggers)),
      atomically: (work) => atomically(config, options, core, work),
    };
    services.invoker.add(folderOperations(partsOf(services)));
    lifecycle.onStop(() => sweeper.stop());
    const { authenticate } = services.identity;
    const routes = [
      ...services.routes,
      restRoute({ invoker: services.invoker, authenticate, revisions, log, baseUrl }),
      ...statusRoutes(core, readyChecks, authenticate),
    ];
    return {
      services,
      storage,
      router: new Router(routes, {
        onAnswered: (route, method, status, seconds) =>
          core.metrics.httpDuration.observe({ method, route, status }, seconds),
        onError: (err, route) => log.error({ err, route }, "A request failed"),
      }),
      async beginServing(listeningUrl) {
        ownUrl = listeningUrl;
        for (const start of starts) await start();
      },
      drain: () => drains.splice(0).forEach((drain) => drain()),
      stop: () => lifecycle.stop(),
    };
  } catch (error) {
    await lifecycle.stop();
    throw error;
  }
}
