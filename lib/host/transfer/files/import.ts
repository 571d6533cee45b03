import { messageOf, StartError } from "@/lib/kernel/base/errors";
import type { ImportStep } from "@/lib/triggers/trigger";
import type { Deployment } from "./deployment";
import type { Files } from "./layout";
import { parseFiles, Problems } from "./parse-files";
import { Planner } from "./plan";
import { StepWriter } from "./steps";

export interface ImportRequest {
  files: Files;
  dryRun: boolean;
  /** The email of the person whose roles saved code will run with. */
  as?: string;
}

function refuseIfAny({ lines }: Problems): void {
  if (lines.length > 0) throw new StartError(["Nothing was imported.", ...lines].join("\n"));
}

/** All was checked, so a step fails only if someone changes the same things meanwhile, or on a fault. */
async function take(steps: readonly ImportStep[]): Promise<void> {
  const done: string[] = [];
  for (const { lines, run } of steps) {
    await run().catch((error: unknown) => {
      const stopped = `The import stopped at "${lines.join("; ")}": ${messageOf(error)}`;
      const made =
        done.length > 0 ? ["These changes were made. Import again for the rest.", ...done] : [];
      throw new StartError([stopped, ...made].join("\n"));
    });
    done.push(...lines);
  }
}

/** Makes the deployment match the files, and gives the lines of a report. */
export async function importFiles(
  deployment: Deployment,
  request: ImportRequest,
): Promise<string[]> {
  const saver = request.as ? await deployment.actorNamed(request.as) : deployment.administrator;
  // Throws unless they may manage scripts.
  await deployment.call("GET /portal/scripts", { limit: 1 }, saver);

  const problems = new Problems();
  const folder = await parseFiles(request.files, deployment.parts, problems);
  refuseIfAny(problems);
  const plan = await new Planner(deployment, saver, problems).plan(folder);
  refuseIfAny(problems);

  const steps = new StepWriter(deployment, saver).steps(plan);
  if (!request.dryRun) await take(steps);
  const changes = steps.flatMap((step) => step.lines);
  const counted = changes.length === 1 ? "1 change" : `${changes.length} changes`;
  const summary = request.dryRun ? `Dry run: ${counted} would be made.` : `Made ${counted}.`;
  return [...changes, ...plan.notes, changes.length > 0 ? summary : "Nothing to change."];
}
