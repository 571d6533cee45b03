// `platform.enqueue` and `platform.signal`, which work wherever a saved script runs.
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { ENQUEUE, SIGNAL, UNQUEUED_RUN_ID } from "@/lib/platform/declarations/runs";
import { defineTool } from "@/lib/platform/define-tool";
import { requireEnqueueable } from "@/lib/platform/enqueueable";
import type { Queryable } from "@/lib/platform/step";
import type { BuiltInTool, CallContext } from "@/lib/platform/tool";
import { isVisible } from "@/lib/scripts/projects/visibility";
import type { NewRun } from "../intake";
import { requireSmall } from "../payload-size";
import { DEFAULT_TIMEOUT_SECONDS } from "../schemas";
import { noSuchRun } from "../visibility";
import type { ToolParts } from "./parts";

/** In a run, the write commits together with its entry in the journal. */
function write(
  { db }: ToolParts,
  { step }: CallContext,
  work: (db: Queryable) => Promise<Data>,
): Promise<Data> {
  return step ? step.commit(work) : work(db.pool);
}

export function enqueueTool(parts: ToolParts): BuiltInTool {
  const { intake, worker, clock } = parts;
  return defineTool(ENQUEUE, (input, context) => {
    const { actor, scriptId, program, step } = context;
    if (!scriptId || !program) {
      const message = "platform.enqueue works only in a script, whose function it queues.";
      throw new PorticoError("forbidden", message);
    }
    const { function: name, args = {}, delay_seconds, retries } = input;
    requireEnqueueable(program.functions, name, args);
    requireSmall("args", args);
    const { version } = program;
    return {
      recovery: "step",
      audit: { function: name, key: input.key?.toString(), delay_seconds, retries },
      async run() {
        // A draft's source is in no version, so there is nothing that a run could call.
        if (version === undefined) return UNQUEUED_RUN_ID;
        const dueAt = delay_seconds > 0 ? new Date(clock.now() + delay_seconds * 1000) : undefined;
        const run = {
          scriptId,
          version,
          trigger: "enqueue",
          requestedBy: actor.principal,
          function: name,
          args,
          timeoutSeconds: DEFAULT_TIMEOUT_SECONDS,
          key: input.key === undefined ? undefined : { kind: "enqueue", value: `${input.key}` },
          dueAt,
          retries,
          parentId: step?.runId,
        } satisfies NewRun;
        const id = await write(parts, context, (db) => intake.add(run, db));
        if (dueAt) worker.wakeAt(dueAt);
        else worker.wake();
        return id;
      },
    };
  });
}

export function signalTool(parts: ToolParts): BuiltInTool {
  const { scripts, history, signals, worker } = parts;

  /** A script reaches its own runs, and those that its author could signal in person. */
  async function requireReachable(
    runId: string,
    { actor, scriptId, program }: CallContext,
  ): Promise<void> {
    const script = await history.scriptOf(runId);
    if (!script || !(script.id === scriptId || isVisible(actor, script))) throw noSuchRun();
    const number = await history.versionOf(runId);
    const own = script.id === scriptId && (await scripts.version(script.id, program?.version ?? 0));
    if (own) await scripts.authority.requireHandover(number, own);
    else await scripts.authority.requireWithinReach(actor, script.id, number);
  }

  return defineTool(SIGNAL, ({ run_id: runId, name, value = null }, context) => ({
    recovery: "step",
    audit: { run_id: runId, name },
    async run() {
      if (context.draft && runId === UNQUEUED_RUN_ID) return true;
      await requireReachable(runId, context);
      const sent = await write(parts, context, (db) => signals.send(runId, name, value, db));
      worker.wakeSoon();
      return sent;
    },
  }));
}
