import type pg from "pg";
import { StartError } from "@/lib/kernel/base/errors";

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

/** Scripts write to `local` freely, so it must give them no way into Portico's own tables. */
export async function checkLocalDatabase(own: pg.Pool, client: pg.Client): Promise<void> {
  const [portico] = (await own.query<Identity>(IDENTITY)).rows;
  const [local] = (await client.query<Identity>(IDENTITY)).rows;
  if (!portico || local?.server !== portico.server) return;
  if (local.database === portico.database || local.role === portico.role) {
    throw refuse("must name another database and another role than DATABASE_URL");
  }
  if (local.superuser) {
    throw refuse("must not name a superuser, who could read Portico's own database");
  }
}
