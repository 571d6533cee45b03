import { messageOf, PorticoError } from "@/lib/kernel/base/errors";
import type { Actor } from "@/lib/kernel/base/actor";
import { pathOf } from "@/lib/scripts/store";
import type { ImportStep } from "@/lib/triggers/trigger";
import { type Deployment, IMPORTED_IDS, TRACES } from "./deployment";
import type { Files } from "./layout";
import { Overwrites } from "./overwrites";
import { type Folder, parseFiles, Problems } from "./parse-files";
import { type Plan, planFiles, Planner } from "./plan";
import { describeRoles, rolesOutgrown, StepWriter } from "./steps";

export interface ImportRequest {
  files: Files;
  dryRun: boolean;
  /** The email of the person whose roles saved code will run with. */
  as?: string;
  /** Lets a script run with roles that it did not have. */
  grantRoles?: boolean;
  /** Overwrites changes on the server that the files have not seen. */
  force?: boolean;
  /** Deletes the scripts and tools that the files lack. */
  prune?: boolean;
}

function refuseIfAny(lines: readonly string[]): void {
  if (lines.length > 0)
    throw new PorticoError("invalid_input", ["Nothing was imported.", ...lines].join("\n"));
}

function section(heading: string, lines: readonly string[], ...advice: string[]): string[] {
  return lines.length > 0 ? [heading, ...lines.map((line) => `  ${line}`), ...advice] : [];
}

function roleGains({ scripts }: Plan, saver: Actor): string[] {
  return scripts.flatMap((script) => {
    const formerly = rolesOutgrown(script, saver);
    if (!formerly) return [];
    return `${pathOf(script.entry)}: it ran as ${describeRoles(formerly)}, and would run as ${describeRoles(saver)}.`;
  });
}

async function take(steps: readonly ImportStep[]): Promise<void> {
  for (const { lines, run } of steps) {
    await run().catch((error: unknown) => refuseIfAny([...lines, `  ${messageOf(error)}`]));
  }
}

/** Keeps what later imports need to know of this one. */
async function note(deployment: Deployment, folder: Folder, overwrites: Overwrites): Promise<void> {
  await overwrites.note(deployment);
  const ids: [own: string, imported: string][] = [];
  for (const { project, name, manifest } of folder.scripts) {
    const script = await deployment.parts.scripts.find(project, name);
    if (script && manifest?.id) ids.push([script.id, manifest.id]);
  }
  await deployment.remember(IMPORTED_IDS, (known) => Object.assign(known, Object.fromEntries(ids)));
}

/** Runs in the import's transaction, where nobody else can change any configuration. */
async function apply(
  deployment: Deployment,
  saver: Actor,
  folder: Folder,
  plan: Plan,
  overwrites: Overwrites,
  prune: boolean,
): Promise<void> {
  // Planned again below, so a tool that was declared meanwhile must not be pruned unreported.
  const meanwhile = await planFiles(deployment, folder, prune);
  const known = plan.files.flatMap(({ entries }) => entries.map(({ name }) => name));
  const added = meanwhile
    .flatMap(({ entries }) => entries.map(({ name }) => name))
    .filter((name) => !known.includes(name));
  const changed = [...overwrites.changedIn(await deployment.state()), ...added];
  refuseIfAny(changed.map((name) => `${name}: it was changed just now. Import again.`));
  for (const { entry, tests } of plan.scripts)
    if (tests) deployment.parts.saver.trustTests(entry, tests);
  const writer = new StepWriter(deployment, saver);
  await take(writer.renames(plan));
  // A rename rewrites their entries, and their steps are bound to the services that planned them.
  const files = await planFiles(deployment, folder, prune);
  await take(writer.steps({ ...plan, files }));
  await note(deployment, folder, overwrites);
}

/** Makes the deployment match the files, wholly or not at all, and gives the lines of a report. */
export async function importFiles(
  deployment: Deployment,
  request: ImportRequest,
): Promise<string[]> {
  const saver = request.as ? await deployment.actorNamed(request.as) : deployment.administrator;
  // Throws unless they may manage scripts.
  await deployment.call("GET /portal/scripts", { limit: 1 }, saver);

  const { prune = false } = request;
  const problems = new Problems();
  const folder = await parseFiles(request.files, deployment.parts, problems);
  refuseIfAny(problems.lines);
  const plan = await new Planner(deployment, saver, problems).plan(folder, prune);
  const overwrites = new Overwrites(plan, folder.lock);
  const unseen = overwrites.unseen(await deployment.recall(TRACES));
  refuseIfAny([
    ...problems.lines,
    ...section(
      "These scripts would gain roles:",
      request.grantRoles ? [] : roleGains(plan, saver),
      "Read them and pass --grant-roles, or import them with their author as --as.",
    ),
    ...section(
      "These files have not seen changes that they would overwrite:",
      request.force ? [] : unseen,
      "Export again and merge your edits, or pass --force to overwrite.",
    ),
  ]);

  const writer = new StepWriter(deployment, saver);
  const changes = [...writer.renames(plan), ...writer.steps(plan)].flatMap((step) => step.lines);
  if (!request.dryRun) {
    if (changes.length === 0) await note(deployment, folder, overwrites);
    else
      await deployment.atomically((inner) => apply(inner, saver, folder, plan, overwrites, prune));
  }
  const counted = changes.length === 1 ? "1 change" : `${changes.length} changes`;
  const summary = request.dryRun ? `Dry run: ${counted} would be made.` : `Made ${counted}.`;
  return [
    ...changes,
    ...section("--force overwrites these changes:", unseen),
    ...plan.notes,
    changes.length > 0 ? summary : "Nothing to change.",
  ];
}
