// A restore goes back in time, but it must not give back access that was taken away since the
// backup: a key that leaked is still known to whoever found it.
//
// That a user, key or grant is missing from the database proves nothing, since the backup may be
// newer than the database, or come from another one. So the database notes each stop in
// `access_stops`, and a restore applies the stops that its backup had not seen. It also carries
// them over, so that they hold through any number of restores.
//
// The database that is replaced may be of any release. Only columns of the first are read from it.
import type pg from "pg";
import { KEY_SECTION } from "@/lib/kernel/db/key-check";
import { listTables } from "./catalog";

interface Account {
  id: string;
  email: string;
  password_hash: string | null;
  sso_subject: string | null;
  roles: string[];
  disabled: boolean;
  session_epoch: number;
}

/** Who may do what in a database. */
export interface Access {
  users: Account[];
  /** What works, named as in `access_stops`. */
  live: Set<string>;
  /** When each was last stopped. Undefined for a database from before stops were noted. */
  stops: Map<string, Date> | undefined;
  /** The hashes of the sessions and OAuth tokens that can still be used. */
  secrets: string[];
  /** When the deployment first started, which tells it from another. */
  birth: string | undefined;
}

const LIVE = `
  SELECT id FROM users WHERE NOT disabled
  UNION ALL SELECT id || ' ' || unnest(roles) FROM users
  UNION ALL SELECT id FROM api_keys WHERE revoked_at IS NULL
  UNION ALL SELECT id FROM oauth_grants`;

const SECRETS = `
  SELECT hash FROM browser_sessions UNION ALL SELECT hash FROM oauth_tokens WHERE NOT spent`;

async function column(client: pg.ClientBase, text: string, values?: unknown[]): Promise<string[]> {
  const { rows } = await client.query<[string]>({ text, values, rowMode: "array" });
  return rows.map(([value]) => value);
}

async function readStops(client: pg.ClientBase): Promise<Map<string, Date>> {
  const text = "SELECT subject, stopped_at FROM access_stops";
  return new Map((await client.query<[string, Date]>({ text, rowMode: "array" })).rows);
}

/** Undefined for a database that Portico has not set up. Nothing changes until the commit. */
export async function readAccess(client: pg.ClientBase): Promise<Access | undefined> {
  const tables = await listTables(client);
  const needed = ["users", "api_keys", "oauth_grants", "oauth_tokens", "browser_sessions"];
  if (!needed.every((table) => tables.includes(table))) return undefined;
  // A replica could otherwise revoke a key between this reading and the end of its table.
  await client.query(`LOCK TABLE ${needed.join()} IN EXCLUSIVE MODE`);
  const [birth] = await column(
    client,
    "SELECT extract(epoch FROM updated_at)::text FROM platform_settings WHERE section = $1",
    [KEY_SECTION],
  );
  return {
    users: (await client.query<Account>("SELECT * FROM users")).rows,
    live: new Set(await column(client, LIVE)),
    stops: tables.includes("access_stops") ? await readStops(client) : undefined,
    secrets: await column(client, SECRETS),
    birth,
  };
}

/** What was stopped after the backup and is stopped still, whether or not the backup has it. */
function stoppedSince(backup: Access, replaced: Access): string[] {
  const noted = [...(replaced.stops ?? [])]
    .filter(([subject, at]) => at > (backup.stops?.get(subject) ?? new Date(0)))
    .map(([subject]) => subject);
  const ids = new Set(backup.users.map(({ id }) => id));
  const related = backup.birth === replaced.birth || replaced.users.some(({ id }) => ids.has(id));
  // Stops may have gone unnoted after such a backup, so whatever is missing counts as stopped.
  const missing = related && !(backup.stops && replaced.stops) ? backup.live : [];
  return [...new Set([...noted, ...missing])].filter((subject) => !replaced.live.has(subject));
}

/** Each stops its kind of the subjects in `$1`, and says so in a line for each. */
const STOP = [
  `UPDATE users SET disabled = true, session_epoch = session_epoch + 1
   WHERE id = ANY($1) AND NOT disabled
   RETURNING format('The user %s is disabled.', email)`,
  `UPDATE users SET roles = ARRAY(SELECT role FROM unnest(roles) role WHERE id || ' ' || role <> ALL($1))
   WHERE ARRAY(SELECT id || ' ' || unnest(roles)) && $1
   RETURNING format('The user %s has only the roles [%s].', email, array_to_string(roles, ', '))`,
  `UPDATE api_keys SET revoked_at = now() FROM users
   WHERE api_keys.id = ANY($1) AND revoked_at IS NULL AND users.id = user_id
   RETURNING format('The API key "%s" of %s is revoked.', name, email)`,
  `DELETE FROM oauth_grants USING users WHERE oauth_grants.id = ANY($1) AND users.id = user_id
   RETURNING format('The app "%s" of %s is disconnected.', client_name, email)`,
];

/** A password that was replaced, a session that was ended and a token that was spent. */
async function endOldCredentials(client: pg.ClientBase, replaced: Access): Promise<void> {
  await client.query(
    `UPDATE users SET password_hash = later.password_hash, session_epoch = later.session_epoch
     FROM json_to_recordset($1) AS later (id text, password_hash text, session_epoch int)
     WHERE users.id = later.id AND later.session_epoch > users.session_epoch`,
    [JSON.stringify(replaced.users)],
  );
  await client.query("DELETE FROM browser_sessions WHERE user_id = ANY($1) AND hash <> ALL($2)", [
    replaced.users.map(({ id }) => id),
    replaced.secrets,
  ]);
  await client.query("DELETE FROM oauth_tokens WHERE grant_id = ANY($1) AND hash <> ALL($2)", [
    [...replaced.live],
    replaced.secrets,
  ]);
}

/** When all the backup's administrators have been stopped, those who took over keep their place. */
async function keepAnAdministrator(client: pg.ClientBase, replaced: Access): Promise<string[]> {
  const left = await client.query("SELECT FROM users WHERE 'admin' = ANY(roles) AND NOT disabled");
  if (left.rows.length > 0) return [];
  const successors = replaced.users.filter(
    (user) => user.roles.includes("admin") && !user.disabled,
  );
  await client.query("UPDATE users SET sso_subject = NULL WHERE sso_subject = ANY($1)", [
    successors.map((user) => user.sso_subject),
  ]);
  return column(
    client,
    `INSERT INTO users (id, email, password_hash, sso_subject, roles, created_at)
     SELECT *, now() FROM json_to_recordset($1)
       AS successor (id text, email text, password_hash text, sso_subject text, roles text[])
     ON CONFLICT (email) DO UPDATE
     SET password_hash = EXCLUDED.password_hash, sso_subject = EXCLUDED.sso_subject,
         roles = EXCLUDED.roles, disabled = false
     RETURNING format('The user %s is still an administrator.', email)`,
    [JSON.stringify(successors)],
  );
}

/** Call it on the restored and migrated tables. Resolves with a report of what it changed. */
export async function keepStopped(
  client: pg.ClientBase,
  backup: Access,
  replaced: Access,
): Promise<string[]> {
  const stopped = stoppedSince(backup, replaced);
  await endOldCredentials(client, replaced);
  const changes: string[] = [];
  for (const statement of STOP)
    changes.push(...(await column(client, statement, [stopped])).sort());
  await client.query(
    `INSERT INTO access_stops SELECT * FROM unnest($1::text[], $2::timestamptz[])
     ON CONFLICT (subject) DO UPDATE SET stopped_at = EXCLUDED.stopped_at`,
    [stopped, stopped.map((subject) => replaced.stops?.get(subject) ?? new Date())],
  );
  if (changes.length === 0) return [];
  changes.push(...(await keepAnAdministrator(client, replaced)));
  return ["What was stopped since the backup stays stopped:", ...changes.map((it) => `  ${it}`)];
}
