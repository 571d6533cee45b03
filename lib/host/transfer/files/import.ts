import { messageOf, StartError } from "@/lib/kernel/base/errors";
import type { Actor } from "@/lib/kernel/base/actor";
import { pathOf } from "@/lib/scripts/store";
import type { Deployment } from "./deployment";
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
}

function refuseIfAny(lines: readonly string[]): void {
  if (lines.length > 0) throw new StartError(["Nothing was imported.", ...lines].join("\n"));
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

/** Runs in the import's transaction, where nobody else can change any configuration. */
async function apply(
  deployment: Deployment,
  saver: Actor,
  folder: Folder,
  { scripts }: Plan,
  overwrites: Overwrites,
): Promise<void> {
  const changed = overwrites.changedIn(await deployment.state());
  refuseIfAny(changed.map((name) => `${name}: it was changed just now. Import again.`));
  for (const { entry, tests } of scripts)
    if (tests) deployment.parts.saver.trustTests(entry, tests);
  // Planned again, since their steps are bound to the services that planned them.
  const files = await planFiles(deployment, folder);
  for (const { lines, run } of new StepWriter(deployment, saver).steps({ scripts, files })) {
    await run().catch((error: unknown) => refuseIfAny([...lines, `  ${messageOf(error)}`]));
  }
  await overwrites.note(deployment);
}

/** Makes the deployment match the files, wholly or not at all, and gives the lines of a report. */
export async function importFiles(
  deployment: Deployment,
  request: ImportRequest,
): Promise<string[]> {
  const saver = request.as ? await deployment.actorNamed(request.as) : deployment.administrator;
  // Throws unless they may manage scripts.
  await deployment.call("GET /portal/scripts", { limit: 1 }, saver);

  const problems = new Problems();
  const folder = await parseFiles(request.files, deployment.parts, problems);
  refuseIfAny(problems.lines);
  const plan = await new Planner(deployment, saver, problems).plan(folder);
  const overwrites = new Overwrites(plan, folder.lock);
  const unseen = overwrites.unseen(await deployment.traces());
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

  const changes = new StepWriter(deployment, saver).steps(plan).flatMap((step) => step.lines);
  if (!request.dryRun) {
    if (changes.length === 0) await overwrites.note(deployment);
    else await deployment.atomically((inner) => apply(inner, saver, folder, plan, overwrites));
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
