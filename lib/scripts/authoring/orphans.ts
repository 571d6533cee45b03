import { z } from "zod";
import { idField } from "@/lib/access/identity/fields";
import { type OrphanedScript, orphanedScript } from "@/lib/access/identity/orphaned-script";
import { isAdmin } from "@/lib/kernel/base/actor";
import type { Database } from "@/lib/kernel/db/database";
import type { ConcernSource } from "@/lib/kernel/operations/attention";
import { operation, type OperationTable } from "@/lib/kernel/operations/operation";
import { pageOf } from "@/lib/kernel/operations/schemas";
import type { HookList } from "../hooks";
import { lostRoles } from "../running/lost-roles";
import { savedScript } from "../schemas";
import { byId } from "./inputs";
import type { Saver } from "./saver";
import { visibleIds } from "../projects/visibility";

interface Filter {
  authorId?: string;
  scriptIds?: string[] | null;
}

interface Candidate extends Omit<OrphanedScript, "reason"> {
  kind: string;
  /** Both are null when the author has been deleted. */
  disabled: boolean | null;
  held: string[] | null;
}

const CANDIDATES = `
  SELECT script.id, name, project, kind, author_id, author_email, author_roles AS roles,
         author.disabled, author.roles AS held
  FROM scripts script
  JOIN script_versions ON script_id = script.id AND number = script.version
  LEFT JOIN users author ON author.id = author_id
  WHERE status = 'active' AND (NOT author.disabled AND author_roles <@ author.roles) IS NOT TRUE
    AND author_id = coalesce($1, author_id) AND ($2::text[] IS NULL OR script.id = ANY($2))
  ORDER BY name, script.id`;

function reasonFor({ author_email: email, roles, held, disabled }: Candidate): string | undefined {
  if (!held) return `${email} has been deleted.`;
  if (disabled) return `${email} is disabled.`;
  const lost = lostRoles(roles, { roles: held });
  return lost.length > 0 ? `${email} no longer holds ${lost.join(", ")}.` : undefined;
}

/**
 * The scripts whose author has lost the roles that they run with. The list is worked out each time
 * and not stored, so it is right whoever made the change: a person, single sign-on or a restore.
 */
export class Orphans {
  constructor(
    private readonly db: Database,
    private readonly hooks: HookList,
  ) {}

  async list({ authorId, scriptIds }: Filter): Promise<OrphanedScript[]> {
    const { rows } = await this.db.pool.query<Candidate>(CANDIDATES, [authorId, scriptIds]);
    // A library runs with the roles of whatever loads it, unless it is published itself.
    const libraries = rows.filter(({ kind }) => kind === "library").map(({ id }) => id);
    const uses = libraries.length > 0 ? await this.hooks.uses(libraries, this.db.prisma) : [];
    return rows.flatMap((row) => {
      const { kind, held, disabled, ...script } = row;
      const runs = kind !== "library" || uses.some(({ scriptId }) => scriptId === script.id);
      const reason = reasonFor(row);
      return runs && reason ? [{ ...script, reason }] : [];
    });
  }

  readonly attention: ConcernSource = async (reader) => {
    const administers = isAdmin(reader);
    const orphans = await this.list({ scriptIds: await visibleIds(this.db.prisma, reader) });
    const remedy = administers
      ? "Adopt it or disable it."
      : "Save it again, or ask an administrator to adopt it.";
    return orphans.map(({ id, name, reason }) => ({
      kind: "orphaned_script",
      severity: "warning",
      title: `${name} still runs with its author's former roles`,
      detail: `${reason} ${remedy}`,
      script_id: id,
      page: administers ? "/admin/users" : `/automations/${id}`,
    }));
  };
}

export function orphanOperations(orphans: Orphans, saver: Saver) {
  return {
    "GET /admin/orphaned-scripts": operation({
      summary: "List the active scripts whose author was demoted, disabled or deleted",
      permission: "admin",
      input: z.strictObject({ author_id: idField.optional() }),
      output: pageOf(orphanedScript),
      run: async ({ author_id: authorId }) => ({
        items: await orphans.list({ authorId }),
        next_cursor: null,
      }),
    }),
    "POST /admin/orphaned-scripts/{id}/adopt": operation({
      summary: "Become a script's author. It keeps its source and the roles that it runs with",
      permission: "admin",
      input: byId,
      output: savedScript,
      run: ({ id }, actor) => saver.adopt(actor, id),
    }),
  } satisfies OperationTable;
}
