import type { Clock } from "@/lib/kernel/base/clock";
import type { Lifecycle } from "@/lib/kernel/base/lifecycle";
import type { RootKey } from "@/lib/kernel/base/root-key";
import type { Database } from "@/lib/kernel/db/database";
import type { EmbeddedPostgres } from "@/lib/kernel/db/embedded/embedded-postgres";
import type { Revisions } from "@/lib/kernel/db/revisions";
import type { Sweeper } from "@/lib/kernel/db/sweeper";
import type { HttpRequest } from "@/lib/kernel/http/records";
import type { Logger } from "@/lib/kernel/telemetry/logger";
import type { Loops } from "@/lib/kernel/telemetry/loops";
import type { Metrics } from "@/lib/kernel/telemetry/metrics";
import type { Attention } from "@/lib/kernel/operations/attention";

/** The settings that more than the server's start-up needs. A feature reads its own from `env`. */
export interface CoreConfig {
  env: Record<string, string | undefined>;
  dataDir: string;
  publicUrl: string | undefined;
  localDatabaseUrl: string | undefined;
  metricsToken: string | undefined;
  standby: boolean;
}

/** What every feature is built from. A feature takes the parts that it needs, never the whole. */
export interface Core {
  config: CoreConfig;
  clock: Clock;
  log: Logger;
  metrics: Metrics;
  /** A background loop that is watched here shows in `/ready`, the log and the metrics when stuck. */
  loops: Loops;
  lifecycle: Lifecycle;
  rootKey: RootKey;
  db: Database;
  /** The embedded `local` database, not yet started. Absent when a server or none is configured. */
  embeddedLocal: EmbeddedPostgres | undefined;
  revisions: Revisions;
  sweeper: Sweeper;
  attention: Attention;
  /** `PORTICO_PUBLIC_URL`, or else the request's Host, or else the address listened on. */
  baseUrl(request?: Pick<HttpRequest, "headers">): string;
  /** Runs when requests are served, and not for a command such as `portico backup`. */
  onServing(start: () => void | Promise<void>): void;
  /** Runs when a stop begins, before requests in flight are awaited: end open streams here. */
  onDraining(drain: () => void): void;
  /** `/ready` answers 503 while `check` throws. */
  onReadyCheck(name: string, check: () => void | Promise<unknown>): void;
}
