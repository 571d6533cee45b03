import type { Actor } from "@/lib/kernel/base/actor";
import type { Database } from "@/lib/kernel/db/database";
import type { Prisma } from "@/lib/kernel/db/generated/client";
import { visibleIds } from "@/lib/scripts/projects/visibility";
import type { Scripts } from "@/lib/scripts/types";

/** A question can quote what its version read. One with no run goes by the current version. */
const ASKERS = `
  SELECT DISTINCT approval.script_id, run.version, script.version AS current
  FROM approvals approval JOIN scripts script ON script.id = approval.script_id
  LEFT JOIN script_runs run ON run.id = approval.run_id
  WHERE approval.script_id = ANY($1)`;

/** The approvals that the actor sees for being an owner or an editor. Any one of them may match. */
export async function askedWithinReach(
  db: Database,
  { authority }: Scripts,
  actor: Actor,
): Promise<Prisma.ApprovalWhereInput[]> {
  type Asker = { script_id: string; version: number | null; current: number };
  const { rows } = await db.pool.query<Asker>(ASKERS, [await visibleIds(db.prisma, actor)]);
  const matches: Prisma.ApprovalWhereInput[] = [];
  for (const { script_id: scriptId, version, current } of rows) {
    if (!(await authority.mayUse(actor, scriptId, version ?? current))) continue;
    matches.push({ scriptId, ...(version === null ? { runId: null } : { run: { version } }) });
  }
  return matches;
}
