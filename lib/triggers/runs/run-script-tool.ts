import { PorticoError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { declareTool } from "@/lib/platform/declarations/declaration";
import { defineTool } from "@/lib/platform/define-tool";
import type { BuiltInTool } from "@/lib/platform/tool";
import { isVisible } from "@/lib/scripts/projects/visibility";
import { DEFAULT_PROJECT } from "@/lib/scripts/schemas";
import type { Scripts } from "@/lib/scripts/types";
import { requireRunnable, type Runs } from "./runs";
import { MAX_WAIT_SECONDS, runSettings } from "./schemas";

/** Short of the minute after which most clients give a call up. */
const DEFAULT_WAIT_SECONDS = 30;

const RUN_SCRIPT = declareTool({
  name: "run_script",
  description:
    "Runs main() of one of your saved scripts, with its author's roles, and waits for it. " +
    "Returns {run_id, status, result, log, error, outputs}. While the status is queued, " +
    "running or waiting, follow it with manage_script's get_run.",
  writes: true,
  input: ({ z, numeric }) =>
    z.strictObject({
      name: z.string().max(64).describe("The script's name."),
      project: z.string().max(64).default(DEFAULT_PROJECT),
      ...runSettings,
      wait_seconds: numeric(z.number().min(0).max(MAX_WAIT_SECONDS)).default(DEFAULT_WAIT_SECONDS),
    }),
});

export function runScriptTool(scripts: Scripts, runs: Runs): BuiltInTool {
  return defineTool(RUN_SCRIPT, async ({ name, project, ...options }, { actor }) => {
    const script = await scripts.find(project, name);
    if (!script || !isVisible(actor, script)) {
      throw new PorticoError("not_found", `There is no script named "${name}".`);
    }
    await requireRunnable(scripts, actor, script);
    return {
      audit: { script: name, project },
      run: async () => (await runs.start(actor, script.id, "mcp", options)) as Data,
    };
  });
}
