import type pg from "pg";
import type { RootKey } from "@/lib/base/root-key";

export const KEY_SECTION = "root_key";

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
