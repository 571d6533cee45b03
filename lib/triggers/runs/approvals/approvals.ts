// A question for a person, and their answer. Nothing here knows how the asker waits: whoever builds
// `Approvals` says what to do when one is decided, and an approval need not belong to a run.
import { randomUUID } from "node:crypto";
import type { Audit } from "@/lib/access/audit/audit-event";
import type { Sealer } from "@/lib/access/secrets/sealer";
import { type Actor, isAdmin } from "@/lib/kernel/base/actor";
import type { Clock } from "@/lib/kernel/base/clock";
import { messageOf, PorticoError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { decodeData, encodeData } from "@/lib/kernel/data/encoding";
import type { Database } from "@/lib/kernel/db/database";
import type { Approval, Prisma } from "@/lib/kernel/db/generated/client";
import { type Page, toPage } from "@/lib/kernel/operations/schemas";
import type { Queryable } from "@/lib/platform/step";
import type { Alerts } from "@/lib/scripts/alerts/alerts";
import type { Scripts } from "@/lib/scripts/types";
import { inTransaction } from "../journal/journal-writer";
import type { RunStatus } from "../schemas";
import type { ApprovalStatus, ApprovalView, ToolCall } from "./schemas";
import { askedWithinReach } from "./within-reach";

const DECIDE = `
  UPDATE approvals SET status = $2, decided_by = $3, decided_at = $4, sealed_comment = $5
  WHERE id = $1 AND status = 'pending' AND (expires_at IS NULL OR expires_at > $4)`;

const SETTLED = `
  SELECT status, decided_by AS "decidedBy", expires_at AS "expiresAt" FROM approvals WHERE id = $1`;

type Settled = Pick<Approval, "status" | "decidedBy" | "expiresAt">;

const WITH_RUN = { run: { select: { status: true } } } as const;
type ApprovalWithRun = Prisma.ApprovalGetPayload<{ include: typeof WITH_RUN }>;

export interface Question {
  /** Default: a new one. */
  id?: string;
  question: string;
  details: Data;
  roles: string[];
  asker: string;
  scriptId?: string;
  /** The run that waits, and which of its calls asked. */
  call?: { runId: string; place: number };
  /** The call of a tool that waits, in place of a run. */
  toolCall?: ToolCall;
  expiresAt: Date | null;
}

export type Answer = { approved: boolean; by: string | null; comment: string | null };

export interface ApprovalFilter {
  status?: ApprovalStatus;
  run_id?: string;
  cursor?: string;
  limit: number;
}

interface ApprovalParts {
  db: Database;
  sealer: Sealer;
  audit: Audit;
  clock: Clock;
  alerts: Alerts;
  scripts: Scripts;
  /** Runs in the transaction of a decision, so that no crash leaves the asker waiting. */
  wakeAsker(approval: Approval, tx: Queryable): Promise<unknown>;
  /** Throws unless this person's approval may start the parked call just now. */
  checkCall(approval: Approval, approver: Actor): Promise<void>;
  /** Runs in the transaction that approves a parked call, so that it starts once. */
  startCall(approval: Approval, args: Data, tx: Queryable): Promise<unknown>;
  /** Runs once a decision is stored. */
  onDecided(): void;
}

function holdsRole(actor: Actor, { roles }: Approval): boolean {
  return roles.some((role) => actor.roles.includes(role));
}

function callView(row: ApprovalWithRun, reader: Actor): ApprovalView["call"] {
  if (!row.toolCall) return null;
  const { tool, description, destructive, version, caller } = row.toolCall as ToolCall;
  return {
    tool,
    description,
    destructive,
    version,
    caller: caller.email,
    key_name: caller.key_name ?? null,
    is_own: row.callerId === reader.userId,
    run_status: (row.run?.status as RunStatus | undefined) ?? null,
  };
}

/** A row stays `pending` past its time until its asker wakes, but nobody may decide it then. */
function withStatus(status: ApprovalStatus | undefined, now: Date): Prisma.ApprovalWhereInput {
  if (status === "pending")
    return { status, OR: [{ expiresAt: null }, { expiresAt: { gt: now } }] };
  if (status !== "expired") return { status };
  return { OR: [{ status }, { status: "pending", expiresAt: { lte: now } }] };
}

export class Approvals {
  constructor(private readonly parts: ApprovalParts) {}

  /** Stores the question with the notice to those who may answer it, and gives its id. */
  async open(asked: Question, db: Queryable): Promise<string> {
    const { id = randomUUID(), question, details, roles, asker, scriptId, call, toolCall } = asked;
    const sealed = this.parts.sealer.seal("approvals", id, encodeData({ question, details }));
    await db.query(
      `INSERT INTO approvals
         (id, status, sealed_question, roles, asker, script_id, run_id, place, asked_at, expires_at,
          tool_call, caller_id)
       VALUES ($1, 'pending', $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)`,
      [
        id,
        sealed,
        roles,
        asker,
        scriptId,
        call?.runId,
        call?.place,
        this.now(),
        asked.expiresAt,
        toolCall && JSON.stringify(toolCall),
        toolCall?.caller.user_id,
      ],
    );
    const notice = { scriptId: scriptId ?? asker, scriptName: asker, question, roles };
    await this.parts.alerts.asked({ ...notice, isCall: toolCall !== undefined }, db);
    return id;
  }

  /** The latest, since a run that starts afresh asks again from the same place. */
  async askedBy(call: NonNullable<Question["call"]>): Promise<string | undefined> {
    const where = { runId: call.runId, place: call.place };
    const orderBy = { sequence: "desc" } as const;
    return (await this.parts.db.prisma.approval.findFirst({ where, orderBy }))?.id;
  }

  /** Undefined while it is pending. One whose time is up is closed here, unless a decision wins. */
  async answerTo(id: string): Promise<Answer | undefined> {
    const { approval } = this.parts.db.prisma;
    await approval.updateMany({
      where: { id, status: "pending", expiresAt: { lte: this.now() } },
      data: { status: "expired" },
    });
    const row = await approval.findUniqueOrThrow({ where: { id } });
    if (row.status === "pending") return undefined;
    return { approved: row.status === "approved", by: row.decidedBy, comment: this.commentOf(row) };
  }

  /** Newest first. */
  async list(actor: Actor, filter: ApprovalFilter): Promise<Page<ApprovalView>> {
    const { status, run_id: runId, cursor, limit } = filter;
    const sequence = { lt: cursor === undefined ? undefined : BigInt(cursor) };
    const rows = await this.parts.db.prisma.approval.findMany({
      where: { runId, sequence, AND: [withStatus(status, this.now()), await this.seenBy(actor)] },
      orderBy: { sequence: "desc" },
      take: limit + 1,
      include: WITH_RUN,
    });
    const page = toPage(rows, limit, (last) => String(last.sequence));
    return { ...page, items: page.items.map((row) => this.toView(row, actor)) };
  }

  async get(actor: Actor, id: string): Promise<ApprovalView> {
    return this.toView(await this.requireVisible(actor, id), actor);
  }

  async decide(
    actor: Actor,
    id: string,
    approved: boolean,
    comment: string | null,
  ): Promise<ApprovalView> {
    const row = await this.requireVisible(actor, id);
    if (row.callerId === actor.userId) {
      throw new PorticoError("forbidden", "You made this call, so someone else must decide it.");
    }
    if (!holdsRole(actor, row)) {
      const message = `Only a person with one of these roles decides this: ${row.roles.join(", ")}.`;
      throw new PorticoError("forbidden", message);
    }
    // As with any write that matters, the audit row is stored first. It joins those of the run.
    const finish = await this.parts.audit.recordBefore({
      source: "api",
      eventKind: "approval",
      toolName: `approval:${row.asker}`,
      principal: actor.principal,
      userId: actor.userId,
      sessionId: row.runId ?? id,
      parameters: { approval_id: id, approved, comment, key_id: actor.key?.id },
    });
    try {
      const startsCall = approved && row.toolCall && this.statusOf(row) === "pending";
      if (startsCall) await this.parts.checkCall(row, actor);
      await this.storeDecision(row, actor, approved, comment);
      finish({ success: true });
    } catch (error) {
      finish({ success: false, error: messageOf(error) });
      throw error;
    }
    this.parts.onDecided();
    return this.get(actor, id);
  }

  private storeDecision(
    row: Approval,
    actor: Actor,
    approved: boolean,
    comment: string | null,
  ): Promise<void> {
    const { db, sealer, wakeAsker, startCall } = this.parts;
    const values = [
      row.id,
      approved ? "approved" : "rejected",
      actor.email,
      this.now(),
      comment ? sealer.seal("approval_comments", row.id, comment) : null,
    ];
    return inTransaction(db.pool, async (tx) => {
      // The asker first: cancelling a run locks it, and then its approvals.
      await wakeAsker(row, tx);
      if (!(await tx.query(DECIDE, values)).rowCount) {
        const { rows } = await tx.query<Settled>(SETTLED, [row.id]);
        const [settled = { ...row, status: "withdrawn" }] = rows;
        const by = settled.decidedBy ? ` by ${settled.decidedBy}` : "";
        const message = `This request is already ${this.statusOf(settled)}${by}.`;
        throw new PorticoError("conflict", message);
      }
      if (approved && row.toolCall) await startCall(row, this.questionOf(row).details, tx);
    });
  }

  /** Those who may decide it or use the version that asks, a call's maker, and administrators. */
  private async seenBy(actor: Actor): Promise<Prisma.ApprovalWhereInput> {
    if (isAdmin(actor)) return {};
    const asked = await askedWithinReach(this.parts.db, this.parts.scripts, actor);
    return { OR: [{ roles: { hasSome: [...actor.roles] } }, { callerId: actor.userId }, ...asked] };
  }

  private async requireVisible(actor: Actor, id: string): Promise<ApprovalWithRun> {
    const where = { id, ...(await this.seenBy(actor)) };
    const row = await this.parts.db.prisma.approval.findFirst({ where, include: WITH_RUN });
    if (!row) throw new PorticoError("not_found", "There is no such approval.");
    return row;
  }

  statusOf({ status, expiresAt }: Settled): ApprovalStatus {
    const isLate = status === "pending" && expiresAt !== null && expiresAt <= this.now();
    return isLate ? "expired" : (status as ApprovalStatus);
  }

  commentOf({ id, sealedComment }: Pick<Approval, "id" | "sealedComment">): string | null {
    return sealedComment && this.parts.sealer.open("approval_comments", id, sealedComment);
  }

  private questionOf({ id, sealedQuestion }: Approval): Pick<Question, "question" | "details"> {
    return decodeData(this.parts.sealer.open("approvals", id, sealedQuestion));
  }

  private toView(row: ApprovalWithRun, reader: Actor): ApprovalView {
    const status = this.statusOf(row);
    return {
      id: row.id,
      status,
      ...this.questionOf(row),
      roles: row.roles,
      asker: row.asker,
      script_id: row.scriptId,
      run_id: row.runId,
      call: callView(row, reader),
      asked_at: row.askedAt.toISOString(),
      expires_at: row.expiresAt?.toISOString() ?? null,
      decided_by: row.decidedBy,
      decided_at: row.decidedAt?.toISOString() ?? null,
      comment: this.commentOf(row),
      can_decide: status === "pending" && holdsRole(reader, row) && row.callerId !== reader.userId,
    };
  }

  private now(): Date {
    return new Date(this.parts.clock.now());
  }
}
