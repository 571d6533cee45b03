import { inject } from "vitest";
import type { Clock } from "@/lib/kernel/base/clock";
import { type Flags, readConfig } from "@/lib/host/server/config";
import { type RunningServer, serve } from "@/lib/host/server/serve";
import type { TriggerFactory } from "@/lib/triggers/trigger";
import { ApiCaller } from "./api-caller";
import { afterFile } from "./cleanups";
import { ADMIN_ENV, createDeployment } from "./deployment";

/** The superuser's address in the `postgres` project, and undefined in the `embedded` one. */
export const postgresUrl = inject("postgresUrl");
export const onPostgres = postgresUrl !== undefined;

interface PorticoOptions {
  env?: Record<string, string | undefined>;
  flags?: Flags;
  clock?: Clock;
  triggers?: TriggerFactory[];
}

/** Real time, which a test can move. */
export class TestClock implements Clock {
  private offset = 0;
  now = () => Date.now() + this.offset;
  advance(milliseconds: number) {
    this.offset += milliseconds;
  }
  set(instant: string | number | Date) {
    this.offset = new Date(instant).getTime() - Date.now();
  }
}

/** A whole server in this process, on a real port. It is stopped when the test file ends. */
export class TestPortico extends ApiCaller {
  /** Every line that it has logged. */
  readonly logs: string[] = [];
  private server: RunningServer | undefined;

  constructor(readonly options: PorticoOptions & { env: Record<string, string | undefined> }) {
    super();
    afterFile(() => this.stop());
  }

  get application() {
    return this.server!.application;
  }

  get services() {
    return this.application.services;
  }

  async start(): Promise<this> {
    const { env, flags, clock, triggers } = this.options;
    const write = (line: string) => {
      this.logs.push(line);
      if (process.env.PORTICO_TEST_LOG) process.stderr.write(line);
    };
    const config = readConfig(env, { port: 0, ...flags });
    this.server = await serve(config, { clock, triggers, logDestination: { write } });
    this.url = this.server.url;
    // Tests sweep when they mean to. On a slow machine the timer would do it in the middle of one.
    await this.services.core.sweeper.stop();
    return this;
  }

  async stop(): Promise<void> {
    const { server } = this;
    this.server = undefined;
    await server?.stop();
  }

  async restart(): Promise<void> {
    await this.stop();
    await this.start();
  }

  /** Another server on the same PostgreSQL database. */
  replica(options: PorticoOptions = {}): Promise<TestPortico> {
    const env = { ...this.options.env, ...options.env };
    return new TestPortico({ ...this.options, ...options, env }).start();
  }

  /** Runs SQL on Portico's own database. */
  async sql(text: string, values?: unknown[]): Promise<any[]> {
    return (await this.services.core.db.pool.query(text, values)).rows;
  }

  /** Every row of Portico's own database as text, by table, but for the heartbeats. */
  async dump(): Promise<Record<string, string[]>> {
    const tables = await this.sql(`
      SELECT oid::regclass::text AS name FROM pg_class
      WHERE relkind IN ('r', 'p') AND NOT relispartition AND relnamespace::regnamespace::text
        NOT IN ('pg_catalog', 'information_schema') AND relname <> 'replicas'`);
    const dump: Record<string, string[]> = {};
    for (const { name } of tables) {
      const rows = await this.sql(`SELECT whole::text AS text FROM ${name} whole ORDER BY 1`);
      dump[name] = rows.map((row) => row.text);
    }
    return dump;
  }
}

/** Empty storage of this project's kind, removed when the test file ends. */
export async function freshEnvironment(serverUrl = postgresUrl): Promise<Record<string, string>> {
  const deployment = await createDeployment(serverUrl);
  afterFile(deployment.remove);
  return { ...ADMIN_ENV, ...deployment.env };
}

/** Starts Portico on empty storage, with an administrator and their key. */
export async function startPortico(options: PorticoOptions = {}): Promise<TestPortico> {
  const env = { ...(await freshEnvironment()), ...options.env };
  return new TestPortico({ ...options, env }).start();
}
