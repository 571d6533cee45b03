// `platform.sleep`, `wait` and `ask`. Each either has its answer, or parks its run. When the run is
// woken, the same call comes here again. A run may be woken for nothing, so each looks afresh.
import type { z } from "zod";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import type { ToolDeclaration } from "@/lib/platform/declarations/declaration";
import { ASK, SLEEP, WAIT } from "@/lib/platform/declarations/runs";
import { defineTool } from "@/lib/platform/define-tool";
import type { Queryable, Step } from "@/lib/platform/step";
import type { BuiltInTool } from "@/lib/platform/tool";
import { requireSmall } from "../payload-size";
import type { WaitingFor } from "../schemas";
import type { ToolParts } from "./parts";

interface Waiting<Input> {
  audit(input: Input): Record<string, unknown>;
  answer(input: Input, step: Step, scriptId: string): Promise<Data>;
}

function waitingTool<Input extends z.ZodObject>(
  declaration: ToolDeclaration<Input>,
  { audit, answer }: Waiting<z.output<Input>>,
): BuiltInTool {
  return defineTool(declaration, (input, { step, scriptId, draft }) => ({
    recovery: "step",
    audit: audit(input),
    async run() {
      if (step && scriptId) return answer(input, step, scriptId);
      if (draft?.ofRun) return declaration.standIn ?? null;
      throw new PorticoError(
        "forbidden",
        `platform.${declaration.name} works only in a run, since a caller cannot be kept waiting. Move this work to a function, and start that with platform.enqueue.`,
      );
    },
  }));
}

function deadlineOf(step: Step, seconds: number): Date {
  return new Date(step.startedAt + seconds * 1000);
}

function noteWaiting({ runId }: Step, reason: WaitingFor, db: Queryable): Promise<unknown> {
  const values = [runId, JSON.stringify(reason)];
  return db.query("UPDATE script_runs SET waiting_for = $2 WHERE id = $1", values);
}

export function waitingTools(parts: ToolParts): BuiltInTool[] {
  const { clock, scripts, signals, approvals } = parts;
  const isAhead = (time: Date): boolean => time.getTime() > clock.now();

  const sleep = waitingTool(SLEEP, {
    audit: ({ seconds }) => ({ seconds }),
    answer({ seconds }, step) {
      const until = deadlineOf(step, seconds);
      if (!isAhead(until)) return step.commit(async () => null);
      return step.park(until, (db) => noteWaiting(step, { kind: "sleep" }, db));
    },
  });

  const wait = waitingTool(WAIT, {
    audit: ({ name, timeout_seconds }) => ({ name, timeout_seconds }),
    async answer({ name, timeout_seconds }, step) {
      const until = deadlineOf(step, timeout_seconds);
      if (!isAhead(until) || (await signals.has(step.runId, name, parts.db.pool))) {
        return step.commit((db) => signals.take(step.runId, name, db));
      }
      return step.park(until, (db) => noteWaiting(step, { kind: "signal", name }, db));
    },
  });

  const ask = waitingTool(ASK, {
    audit: ({ roles, timeout_seconds }) => ({ roles, timeout_seconds }),
    async answer({ question, roles, details = null, timeout_seconds }, step, scriptId) {
      requireSmall("details", details);
      const expiresAt = timeout_seconds === undefined ? null : deadlineOf(step, timeout_seconds);
      const call = { runId: step.runId, place: step.place };
      const earlier = step.woken ? await approvals.askedBy(call) : undefined;
      const answer = earlier && (await approvals.answerTo(earlier));
      if (answer) return step.commit(async () => answer);

      const asker = (await scripts.get(scriptId))?.name ?? scriptId;
      const asked = { question, details, roles, asker, scriptId, call, expiresAt };
      return step.park(expiresAt, async (db) => {
        const approval_id = earlier ?? (await approvals.open(asked, db));
        await noteWaiting(step, { kind: "approval", approval_id }, db);
      });
    },
  });

  return [sleep, wait, ask];
}
