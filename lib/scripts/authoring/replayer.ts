import { hash } from "node:crypto";
import type { Actor } from "@/lib/kernel/base/actor";
import { isLarge } from "@/lib/kernel/data/pieces";
import { wholeSource } from "../keeping/kept-recording";
import type { ScriptHost } from "../running/hosts";
import { programOf } from "../running/program";
import { draftLimits, type Runner, unlessBusy } from "../running/runner";
import type { CallTask } from "../sandbox/contract";
import type { ScriptLanguage } from "../schemas";
import type { RunOutcome, Script } from "../types";
import { type Checker, proposalFor, refuseErrors } from "./checker";

/** Whatever is left out is taken from the current version. */
export interface UnsavedSource {
  source?: string;
  language?: ScriptLanguage;
  update_libraries?: boolean;
  keep_libraries?: boolean;
}

/** One source, compiled once, for many calls that `host` answers in place of the platform. */
export interface Replayer {
  /** The text of the source and its libraries. */
  source: string;
  call(
    task: CallTask,
    limits: { timeoutMs: number; memoryBytes: number },
    host: ScriptHost,
  ): Promise<RunOutcome>;
}

/** Throws `invalid_input` for a source that does not compile. */
export async function replayerOf(
  { checker, runner }: { checker: Checker; runner: Runner },
  actor: Actor,
  script: Script,
  unsaved: UnsavedSource,
): Promise<Replayer> {
  const compiled = await checker.compile(proposalFor(actor, script, unsaved));
  refuseErrors(compiled.findings);
  const content = programOf(compiled);
  const key = `replay:${script.id}:${hash("sha256", JSON.stringify(content))}`;
  const program = { key, content, large: isLarge(content) };
  return {
    source: wholeSource(compiled),
    async call(task, { timeoutMs, memoryBytes }, host) {
      const limits = { ...draftLimits(actor, timeoutMs), memoryBytes };
      return unlessBusy(await runner.execute(program, task, limits, host));
    },
  };
}
