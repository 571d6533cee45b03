import { z } from "zod";
import { emailField, rolesField } from "@/lib/access/identity/fields";
import { type Actor, isAdmin } from "@/lib/kernel/base/actor";
import { invalidField, PorticoError } from "@/lib/kernel/base/errors";
import type { Database, Transaction } from "@/lib/kernel/db/database";
import type { Revisions } from "@/lib/kernel/db/revisions";
import type { Editable } from "@/lib/kernel/operations/editable";
import { operation, type OperationTable } from "@/lib/kernel/operations/operation";
import { pageOf } from "@/lib/kernel/operations/schemas";
import { scriptName } from "../schemas";
import type { Editors } from "../types";
import { editorsOf, NO_EDITORS, projectsEditedBy, visibleTo } from "./visibility";

const byProject = z.strictObject({ project: scriptName });

const projectEditors = byProject.extend({
  users: z.array(emailField).max(200).default([]).describe("The editors' e-mail addresses"),
  roles: rolesField.default([]).describe("Whoever holds one of these is an editor too"),
});
type ProjectEditors = z.output<typeof projectEditors>;

const projectSummary = projectEditors.extend({
  scripts: z.int().describe("How many of its scripts you can see"),
});

function usersIn(
  tx: Transaction,
  ids: readonly string[],
): Promise<{ id: string; email: string }[]> {
  const select = { id: true, email: true };
  return tx.user.findMany({ where: { id: { in: [...ids] } }, select, orderBy: { email: "asc" } });
}

/** A deleted user's id may stay in a list. It names nobody, and is never given out again. */
function present(
  project: string,
  { userIds, roles }: Editors,
  users: { id: string; email: string }[],
): ProjectEditors {
  const emails = users.filter(({ id }) => userIds.includes(id)).map(({ email }) => email);
  return { project, users: emails, roles: [...roles] };
}

async function read(tx: Transaction, project: string): Promise<ProjectEditors> {
  const editors = await editorsOf(tx, project);
  return present(project, editors, await usersIn(tx, editors.userIds));
}

const editableEditors: Editable<{ project: string }, ProjectEditors> = {
  read: "GET /portal/projects/{project}/editors",
  load: (tx, { project }) => read(tx, project),
  edited: ({ users, roles }) => [users, roles],
  audited: ({ project, users, roles }) => ({ about: { project }, fields: { users, roles } }),
};

/** The projects that have a script which the actor can see, or that the actor edits. */
async function list(tx: Transaction, actor: Actor): Promise<z.output<typeof projectSummary>[]> {
  const where = await visibleTo(tx, actor);
  const groups = await tx.script.groupBy({ by: ["project"], where, _count: true });
  const counts = new Map(groups.map(({ project, _count }) => [project, _count]));
  const own = [...counts.keys(), ...(await projectsEditedBy(tx, actor))];
  const rows = await tx.projectEditors.findMany({
    where: isAdmin(actor) ? {} : { project: { in: own } },
  });
  const editors = new Map(rows.map((row) => [row.project, row]));
  const users = await usersIn(tx, [...new Set(rows.flatMap(({ userIds }) => userIds))]);
  return [...new Set([...counts.keys(), ...editors.keys()])].sort().map((project) => ({
    ...present(project, editors.get(project) ?? NO_EDITORS, users),
    scripts: counts.get(project) ?? 0,
  }));
}

async function store(tx: Transaction, { project, users, roles }: ProjectEditors): Promise<void> {
  const found = await tx.user.findMany({ where: { email: { in: users } } });
  const stranger = users.find((email) => !found.some((user) => user.email === email));
  if (stranger) throw invalidField("users", `There is no user with the address ${stranger}`);
  await tx.projectEditors.deleteMany({ where: { project } });
  if (found.length + roles.length === 0) return;
  await tx.projectEditors.create({ data: { project, roles, userIds: found.map(({ id }) => id) } });
}

export function projectOperations(db: Database, revisions: Revisions) {
  return {
    "GET /portal/projects": operation({
      summary: "List your projects, with their editors",
      permission: "scripts",
      input: z.strictObject({}),
      output: pageOf(projectSummary),
      run: async (_input, actor) => ({ items: await list(db.prisma, actor), next_cursor: null }),
    }),
    "GET /portal/projects/{project}/editors": operation({
      summary: "Read who edits a project's scripts",
      permission: "scripts",
      input: byProject,
      output: projectEditors,
      shows: editableEditors,
      async run({ project }, actor) {
        const isKnown = async (): Promise<boolean> =>
          (await list(db.prisma, actor)).some((each) => each.project === project);
        if (isAdmin(actor) || (await isKnown())) return read(db.prisma, project);
        throw new PorticoError("not_found", "There is no such project.");
      },
    }),
    "PUT /portal/projects/{project}/editors": operation({
      summary: "Replace a project's editors (administrators)",
      permission: "admin",
      input: projectEditors,
      audited: ["users", "roles"],
      output: projectEditors,
      edits: editableEditors,
      shows: editableEditors,
      run: (input, _actor, { precondition }) =>
        // A cached script carries its editors.
        revisions.write(["scripts"], async (tx) => {
          await precondition?.(tx);
          await store(tx, input);
          return read(tx, input.project);
        }),
    }),
  } satisfies OperationTable;
}
