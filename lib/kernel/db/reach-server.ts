import pg from "pg";
import { messageOf, StartError } from "@/lib/kernel/base/errors";
import { connectFirst, parseAddress, whyUnreachable } from "./address";
import { connectTo, type ServerClientConfig } from "./server-client";

const OLDEST_POSTGRES = 15;
/** What a replica meets when another has just made the same schema. */
const ALREADY_EXISTS = ["23505", "42P06"];

export interface ServerConnection {
  /** The way in that worked. Give it to a `ServerClient`. */
  config: ServerClientConfig;
  /** Where new tables go. Undefined when the role's search path names no schema that exists. */
  schema: string | undefined;
}

interface Facts {
  version: number;
  schema: string | null;
}

const FACTS = `
  SELECT current_setting('server_version_num')::int / 10000 AS version, current_schema() AS schema`;

async function createSchema(client: pg.Client, schema: string): Promise<void> {
  try {
    await client.query(`CREATE SCHEMA ${pg.escapeIdentifier(schema)}`);
  } catch (error) {
    if (!ALREADY_EXISTS.includes(String((error as pg.DatabaseError).code))) throw error;
  }
}

async function inspect(client: pg.Client, named: string | undefined): Promise<string | undefined> {
  const read = async (): Promise<Facts> => (await client.query<Facts>(FACTS)).rows[0] as Facts;
  const { version, schema } = await read();
  if (version < OLDEST_POSTGRES) {
    throw new Error(`needs PostgreSQL ${OLDEST_POSTGRES} or later, not ${version}`);
  }
  if (schema || !named) return schema ?? undefined;
  const advice = "Create it, owned by this role";
  await createSchema(client, named).catch((error: unknown) => {
    throw new Error(`cannot create the schema "${named}": ${messageOf(error)}. ${advice}.`);
  });
  if ((await read()).schema) return named;
  throw new Error(`this role may not use the schema "${named}". Make it the schema's owner.`);
}

/** Finds out how to reach the server that a variable names, and makes its `?schema=` if need be. */
export async function reachServer(variable: string, url: string): Promise<ServerConnection> {
  try {
    const address = parseAddress(url);
    const { client, config } = await connectFirst(address, async (attempt) => {
      const config = { ...attempt, schema: address.schema };
      return { client: await connectTo(config), config };
    }).catch((error: unknown) => {
      throw new Error(`cannot connect: ${whyUnreachable(error)}`);
    });
    return { config, schema: await inspect(client, address.schema).finally(() => client.end()) };
  } catch (error) {
    throw new StartError(`${variable}: ${messageOf(error)}`);
  }
}
