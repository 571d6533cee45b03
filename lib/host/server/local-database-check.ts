import pg from "pg";
import { messageOf, StartError } from "@/lib/kernel/base/errors";

interface Identity {
  /** The moment that the server started tells one server from another, whatever it is called. */
  server: string;
  database: string;
  role: string;
  superuser: boolean;
}

const IDENTITY = `
  SELECT extract(epoch FROM pg_postmaster_start_time())::text AS server,
         current_database() AS database, session_user AS role,
         current_setting('is_superuser')::boolean AS superuser`;

function refuse(reason: string): StartError {
  return new StartError(`PORTICO_LOCAL_DATABASE_URL: ${reason}`);
}

async function identify(url: string): Promise<Identity | undefined> {
  const client = new pg.Client({ connectionString: url, connectionTimeoutMillis: 10_000 });
  try {
    await client.connect();
    return (await client.query<Identity>(IDENTITY)).rows[0];
  } catch (error) {
    throw refuse(`cannot connect: ${messageOf(error)}`);
  } finally {
    await client.end();
  }
}

/** Scripts write to `local` freely, so it must give them no way into Portico's own tables. */
export async function checkLocalDatabase(own: pg.Pool, localUrl: string): Promise<void> {
  const [portico] = (await own.query<Identity>(IDENTITY)).rows;
  const local = await identify(localUrl);
  if (!portico || local?.server !== portico.server) return;
  if (local.database === portico.database || local.role === portico.role) {
    throw refuse("must name another database and another role than DATABASE_URL");
  }
  if (local.superuser) {
    throw refuse("must not name a superuser, who could read Portico's own database");
  }
}
