// A call of a tool that waits for approval. It is an approval and nothing else until someone says
// yes. The transaction of that decision queues a run, which takes the approval's id. So no second
// click or replica can start it again, and after a crash the run's journal repeats no write. The
// shared id also joins the decision and the function's calls in the audit log.
import type { Actor } from "@/lib/kernel/base/actor";
import type { Clock } from "@/lib/kernel/base/clock";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { StopSignal } from "@/lib/kernel/base/stop-signal";
import { DAY_MS } from "@/lib/kernel/base/time";
import type { Data, DataRecord } from "@/lib/kernel/data/data";
import type { DataDict } from "@/lib/kernel/data/dict";
import type { Database } from "@/lib/kernel/db/database";
import type { Approval } from "@/lib/kernel/db/generated/client";
import type { Queryable } from "@/lib/platform/step";
import type { Intake } from "../intake";
import { inTransaction } from "../journal/journal-writer";
import { hasEnded, KEPT_MS } from "../run-history";
import type { RunStatus } from "../schemas";
import type { SealedRuns } from "../sealed-runs";
import type { Waiters } from "../waiters";
import type { Approvals } from "./approvals";
import type { ApprovalStatus, ToolCall } from "./schemas";

/** A yes that comes later than this would act on a state of things that nobody remembers. */
const WAITS_MS = 7 * DAY_MS;
const MAX_WAITING_PER_CALLER = 100;

export interface NewCall {
  id: string;
  scriptId: string;
  toolCall: ToolCall;
  args: DataRecord;
  question: string;
  roles: string[];
}

export interface CallOutcome {
  /** The approval's status until it is approved, and then its run's. */
  status:
    | Exclude<ApprovalStatus, "approved">
    | Extract<RunStatus, "running" | "succeeded" | "failed" | "cancelled" | "interrupted">;
  decidedBy: string | null;
  comment: string | null;
  result?: Data;
  /** What the function said with `fail`. Any other error is not for the caller. */
  refusal?: string;
}

/** Says why a call may not start on this person's approval, if it may not. */
export type CallCheck = (
  call: { scriptId: string; toolCall: ToolCall },
  approver: Actor,
) => Promise<string | undefined>;

interface ParkedCallParts {
  db: Database;
  clock: Clock;
  approvals: Approvals;
  intake: Intake;
  sealed: SealedRuns;
  waiters: Waiters;
}

function callOf({ scriptId, toolCall }: Approval): Parameters<CallCheck>[0] {
  return { scriptId: scriptId as string, toolCall: toolCall as ToolCall };
}

export class ParkedCalls {
  private whyNot: CallCheck = async () => "Nothing here serves tools.";

  constructor(private readonly parts: ParkedCallParts) {}

  /** Whoever serves the tools knows what has changed since a call was parked. */
  checkWith(whyNot: CallCheck): void {
    this.whyNot = whyNot;
  }

  /** Gives the time at which it expires. */
  async park({ args, ...call }: NewCall): Promise<Date> {
    const { db, clock, approvals } = this.parts;
    const { tool, caller } = call.toolCall;
    const waiting = await db.prisma.approval.count({
      where: {
        status: "pending",
        callerId: caller.user_id,
        expiresAt: { gt: new Date(clock.now()) },
      },
    });
    if (waiting >= MAX_WAITING_PER_CALLER) {
      const message = `You already have ${MAX_WAITING_PER_CALLER} calls waiting for approval. Call again once some are decided.`;
      throw new PorticoError("rate_limited", message);
    }
    const expiresAt = new Date(clock.now() + WAITS_MS);
    const asked = { ...call, details: args, asker: tool, expiresAt };
    await inTransaction(db.pool, (tx) => approvals.open(asked, tx));
    return expiresAt;
  }

  async check(approval: Approval, approver: Actor): Promise<void> {
    const reason = await this.whyNot(callOf(approval), approver);
    if (reason) throw new PorticoError("conflict", `This call cannot be approved now. ${reason}`);
  }

  async start(approval: Approval, args: Data, tx: Queryable): Promise<void> {
    const { id } = approval;
    const { scriptId, toolCall } = callOf(approval);
    const { caller, readOnly } = toolCall;
    await this.parts.intake.add(
      {
        id,
        scriptId,
        version: toolCall.version,
        trigger: "approval",
        requestedBy: caller.email,
        function: toolCall.function,
        args: args as DataDict,
        timeoutSeconds: Math.ceil(toolCall.timeoutSeconds),
        toolCall: { caller, readOnly },
      },
      tx,
    );
    await tx.query("UPDATE approvals SET run_id = id WHERE id = $1", [id]);
  }

  /** Undefined unless this user made the call. */
  async madeBy(userId: string, id: string): Promise<ToolCall | undefined> {
    const where = { id, callerId: userId };
    const row = await this.parts.db.prisma.approval.findFirst({
      where,
      select: { toolCall: true },
    });
    return row?.toolCall as ToolCall | undefined;
  }

  /** Answers when the call has ended or `waitSeconds` have passed. It checks no one's access. */
  async outcomeOf(id: string, waitSeconds: number, signal?: StopSignal): Promise<CallOutcome> {
    const deadline = performance.now() + waitSeconds * 1000;
    for (;;) {
      const outcome = await this.read(id);
      const isOpen = outcome.status === "pending" || outcome.status === "running";
      if (!isOpen || signal?.aborted || !(await this.parts.waiters.pause(id, deadline))) {
        return outcome;
      }
    }
  }

  /** A call that was approved goes with its run. */
  sweep(now: Date): Promise<unknown> {
    const askedAt = { lt: new Date(now.getTime() - KEPT_MS) };
    const where = { callerId: { not: null }, runId: null, askedAt };
    return this.parts.db.prisma.approval.deleteMany({ where });
  }

  private async read(id: string): Promise<CallOutcome> {
    const { db, approvals, sealed } = this.parts;
    const row = await db.prisma.approval.findUnique({
      where: { id },
      omit: { sealedQuestion: true },
      include: {
        run: { select: { id: true, status: true, sealedReport: true, sealedError: true } },
      },
    });
    if (!row) throw new PorticoError("not_found", "This call has been deleted, with its script.");
    const decision = { decidedBy: row.decidedBy, comment: approvals.commentOf(row) };
    const status = approvals.statusOf(row);
    if (status !== "approved") return { status, ...decision };
    const { run } = row;
    if (!run || !hasEnded(run.status as RunStatus)) return { status: "running", ...decision };
    const { result, deliberate } = sealed.openReport(run);
    const refusal = deliberate ? sealed.openError(run) : undefined;
    return { status: run.status as CallOutcome["status"], ...decision, result, refusal };
  }
}
