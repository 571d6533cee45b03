import type pg from "pg";
import { type Environment, positiveInteger, readEnvironment } from "@/lib/kernel/base/environment";
import { PorticoError } from "@/lib/kernel/base/errors";
import { outage } from "@/lib/kernel/base/outage";
import type { EmbeddedPostgres } from "@/lib/kernel/db/embedded/embedded-postgres";
import type { StopSignal } from "@/lib/kernel/base/stop-signal";
import { LOCAL } from "./connection-store";
import { withDeadline } from "./deadline";
import type { Driver } from "./driver";
import { createLocalDriver } from "./drivers";
import { OpenConnection } from "./open-connection";

/** As long as a run may be. */
const LONGEST_SECONDS = 86_400;
const EMBEDDED_SECONDS = 60;
/** A shorter wait is not worth an administrator's attention. */
const NOTABLE_WAIT_MS = 1_000;

/** The limit on one call. On a server, a slow statement holds up no other, so it has none by default. */
export function localTimeoutSeconds(env: Environment, embedded: boolean): number {
  return readEnvironment(env, {
    PORTICO_LOCAL_TIMEOUT_SECONDS: positiveInteger
      .max(LONGEST_SECONDS, `must be at most ${LONGEST_SECONDS}`)
      .default(embedded ? EMBEDDED_SECONDS : LONGEST_SECONDS),
  }).PORTICO_LOCAL_TIMEOUT_SECONDS;
}

/** `local` in the embedded database, which has to be started and takes one call at a time. */
class EmbeddedConnection extends OpenConnection {
  /** The calls under way, in the order in which they get the database. */
  private readonly line = new Set<object>();

  constructor(
    private readonly embedded: EmbeddedPostgres,
    driver: Driver,
    timeoutSeconds: number,
    private readonly onLongWait: () => void,
  ) {
    super(LOCAL, driver, timeoutSeconds);
  }

  override ready(): Promise<void> {
    return this.embedded.start();
  }

  override async use<Result>(
    signal: AbortSignal | undefined,
    work: (driver: Driver, signal: StopSignal) => Promise<Result>,
  ): Promise<Result> {
    // A start is no part of the statement, so it does not count against the connection's limit.
    if (!this.embedded.isRunning) await withDeadline(signal, LONGEST_SECONDS, () => this.ready());
    const leave = this.joinLine();
    try {
      return await super.use(signal, work);
    } catch (error) {
      // This database is part of Portico, so its failure is Portico's own outage.
      const failed = error instanceof PorticoError && error.code === "unavailable";
      throw failed ? outage(error.message) : error;
    } finally {
      leave();
    }
  }

  private joinLine(): () => void {
    const place = {};
    const noteIfBehind = (): void => {
      const [first] = this.line;
      if (first !== place) this.onLongWait();
    };
    const timer = this.line.size > 0 ? setTimeout(noteIfBehind, NOTABLE_WAIT_MS) : undefined;
    this.line.add(place);
    return () => {
      clearTimeout(timer);
      this.line.delete(place);
    };
  }
}

interface LocalOptions {
  /** The embedded database, or a server's address. */
  source: EmbeddedPostgres | string;
  own: pg.Pool;
  env: Environment;
  /** A call has waited long for its turn on the embedded database. */
  onLongWait: () => void;
}

export function openLocal({ source, own, env, onLongWait }: LocalOptions): OpenConnection {
  const seconds = localTimeoutSeconds(env, typeof source !== "string");
  const driver = createLocalDriver(source, own);
  return typeof source === "string"
    ? new OpenConnection(LOCAL, driver, seconds)
    : new EmbeddedConnection(source, driver, seconds, onLongWait);
}
