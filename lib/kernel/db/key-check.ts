import type pg from "pg";
import type { RootKey } from "@/lib/kernel/base/root-key";

export const KEY_SECTION = "root_key";

/** The fingerprint of the root key that a database was set up with, if it has been. */
export async function claimedFingerprint(pool: pg.Pool): Promise<string | undefined> {
  const table = await pool.query("SELECT WHERE to_regclass('platform_settings') IS NOT NULL");
  if (table.rows.length === 0) return undefined;
  const { rows } = await pool.query<{ fingerprint: string }>(
    "SELECT value::json AS fingerprint FROM platform_settings WHERE section = $1",
    [KEY_SECTION],
  );
  return rows[0]?.fingerprint;
}

/** Records the first root key that a database meets, and tells whether `key` is that one. */
export async function claimRootKey(client: pg.ClientBase, key: RootKey): Promise<boolean> {
  const value = JSON.stringify(key.fingerprint);
  const { rows } = await client.query<{ value: string }>(
    `INSERT INTO platform_settings (section, value, updated_at) VALUES ($1, $2, now())
     ON CONFLICT (section) DO UPDATE SET section = EXCLUDED.section RETURNING value`,
    [KEY_SECTION, value],
  );
  return rows[0]?.value === value;
}
