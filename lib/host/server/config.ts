import path from "node:path";
import { z } from "zod";
import { type Environment, readEnvironment } from "@/lib/kernel/base/environment";
import { messageOf, StartError } from "@/lib/kernel/base/errors";
import { parseAddress } from "@/lib/kernel/db/address";
import { LOG_LEVELS, type LogLevel } from "@/lib/kernel/telemetry/logger";
import type { FolderFlags } from "@/lib/toolfiles/flags";

export interface Flags extends FolderFlags {
  port?: number;
  host?: string;
  dataDir?: string;
  standby?: boolean;
}

export interface Config {
  /** For the variables that one feature alone reads. */
  env: Environment;
  port: number;
  host: string;
  dataDir: string;
  standby: boolean;
  databaseUrl: string | undefined;
  localDatabaseUrl: string | undefined;
  secretKey: string | undefined;
  /** An origin, with no trailing slash. */
  publicUrl: string | undefined;
  metricsToken: string | undefined;
  logLevel: LogLevel;
  toolFiles: FolderFlags;
}

const DEFAULT_PORT = 3000;
const DEFAULT_HOST = "127.0.0.1";

const postgresUrl = z
  .string()
  .regex(/^postgres(ql)?:\/\//, {
    error: "must look like postgres://user:password@host/database",
    abort: true,
  })
  .superRefine((url, context) => {
    try {
      parseAddress(url);
    } catch (error) {
      context.addIssue(messageOf(error));
    }
  });

export const secretKeySchema = z
  .string()
  .min(32, "must have at least 32 characters; make one with `openssl rand -hex 32`");

const variables = {
  DATABASE_URL: postgresUrl.optional(),
  PORTICO_LOCAL_DATABASE_URL: postgresUrl.optional(),
  PORTICO_DATA_DIR: z.string().default(".portico"),
  PORTICO_SECRET_KEY: secretKeySchema.optional(),
  PORTICO_PUBLIC_URL: z
    .url({ protocol: /^https?$/, error: "must be an http or https address", abort: true })
    .refine((url) => new URL(url).pathname === "/", "must have no path: Portico is served at /")
    .transform((url) => new URL(url).origin)
    .optional(),
  PORTICO_METRICS_TOKEN: z.string().optional(),
  PORTICO_LOG_LEVEL: z.enum(LOG_LEVELS).default("info"),
};

export function readConfig(env: Environment, flags: Flags): Config {
  const values = readEnvironment(env, variables);
  if (values.DATABASE_URL && !values.PORTICO_SECRET_KEY) {
    throw new StartError(
      "PORTICO_SECRET_KEY: required with DATABASE_URL, and the same on every replica; " +
        "make one with `openssl rand -hex 32`",
    );
  }
  return {
    env,
    port: flags.port ?? DEFAULT_PORT,
    host: flags.host ?? DEFAULT_HOST,
    dataDir: path.resolve(flags.dataDir ?? values.PORTICO_DATA_DIR),
    standby: flags.standby ?? false,
    databaseUrl: values.DATABASE_URL,
    localDatabaseUrl: values.PORTICO_LOCAL_DATABASE_URL,
    secretKey: values.PORTICO_SECRET_KEY,
    publicUrl: values.PORTICO_PUBLIC_URL,
    metricsToken: values.PORTICO_METRICS_TOKEN,
    toolFiles: flags,
    logLevel: values.PORTICO_LOG_LEVEL,
  };
}
