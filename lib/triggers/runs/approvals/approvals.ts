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
import type { Database, Transaction } from "@/lib/kernel/db/database";
import type { Approval, Prisma } from "@/lib/kernel/db/generated/client";
import { type Page, toPage } from "@/lib/kernel/operations/schemas";
import type { Queryable } from "@/lib/platform/step";
import type { Alerts } from "@/lib/scripts/alerts/alerts";
import type { ApprovalStatus, ApprovalView } from "./schemas";
import type { Scripts } from "@/lib/scripts/types";
import { askedWithinReach } from "./within-reach";

export interface Question {
  question: string;
  details: Data;
  roles: string[];
  asker: string;
  scriptId?: string;
  /** The run that waits, and which of its calls asked. */
  call?: { runId: string; place: number };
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
  wakeAsker(approval: Approval, tx: Transaction): Promise<unknown>;
  /** Runs once a decision is stored. */
  onDecided(): void;
}

function holdsRole(actor: Actor, { roles }: Approval): boolean {
  return roles.some((role) => actor.roles.includes(role));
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
    const id = randomUUID();
    const { question, details, roles, asker, scriptId, call, expiresAt } = asked;
    const sealed = this.parts.sealer.seal("approvals", id, encodeData({ question, details }));
    await db.query(
      `INSERT INTO approvals
         (id, status, sealed_question, roles, asker, script_id, run_id, place, asked_at, expires_at)
       VALUES ($1, 'pending', $2, $3, $4, $5, $6, $7, $8, $9)`,
      [id, sealed, roles, asker, scriptId, call?.runId, call?.place, this.now(), expiresAt],
    );
    const notice = { scriptId: scriptId ?? asker, scriptName: asker, question, roles };
    await this.parts.alerts.asked(notice, db);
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
      await this.storeDecision(row, actor, approved, comment);
      finish({ success: true });
    } catch (error) {
      finish({ success: false, error: messageOf(error) });
      throw error;
    }
    this.parts.onDecided();
    return this.get(actor, id);
  }

  private async storeDecision(
    row: Approval,
    actor: Actor,
    approved: boolean,
    comment: string | null,
  ): Promise<void> {
    const { db, sealer, wakeAsker } = this.parts;
    const data = {
      status: approved ? "approved" : "rejected",
      decidedBy: actor.email,
      decidedAt: this.now(),
      sealedComment: comment ? sealer.seal("approval_comments", row.id, comment) : null,
    };
    await db.transaction(async (tx) => {
      // The asker first: cancelling a run locks it, and then its approvals.
      await wakeAsker(row, tx);
      const where = { id: row.id, ...withStatus("pending", data.decidedAt) };
      if ((await tx.approval.updateMany({ where, data })).count > 0) return;
      const settled = await tx.approval.findUniqueOrThrow({ where: { id: row.id } });
      const by = settled.decidedBy ? ` by ${settled.decidedBy}` : "";
      throw new PorticoError("conflict", `This request is already ${this.statusOf(settled)}${by}.`);
    });
  }

  /** Those who may decide it, those who may use the version that asks, and administrators. */
  private async seenBy(actor: Actor): Promise<Prisma.ApprovalWhereInput> {
    if (isAdmin(actor)) return {};
    const asked = await askedWithinReach(this.parts.db, this.parts.scripts, actor);
    return { OR: [{ roles: { hasSome: [...actor.roles] } }, ...asked] };
  }

  private async requireVisible(actor: Actor, id: string): Promise<Approval> {
    const where = { id, ...(await this.seenBy(actor)) };
    const row = await this.parts.db.prisma.approval.findFirst({ where });
    if (!row) throw new PorticoError("not_found", "There is no such approval.");
    return row;
  }

  private statusOf({ status, expiresAt }: Approval): ApprovalStatus {
    const isLate = status === "pending" && expiresAt !== null && expiresAt <= this.now();
    return isLate ? "expired" : (status as ApprovalStatus);
  }

  private commentOf({ id, sealedComment }: Approval): string | null {
    return sealedComment && this.parts.sealer.open("approval_comments", id, sealedComment);
  }

  private toView(row: Approval, reader: Actor): ApprovalView {
    const text = this.parts.sealer.open("approvals", row.id, row.sealedQuestion);
    const status = this.statusOf(row);
    return {
      id: row.id,
      status,
      ...decodeData<Pick<Question, "question" | "details">>(text),
      roles: row.roles,
      asker: row.asker,
      script_id: row.scriptId,
      run_id: row.runId,
      asked_at: row.askedAt.toISOString(),
      expires_at: row.expiresAt?.toISOString() ?? null,
      decided_by: row.decidedBy,
      decided_at: row.decidedAt?.toISOString() ?? null,
      comment: this.commentOf(row),
      can_decide: status === "pending" && holdsRole(reader, row),
    };
  }

  private now(): Date {
    return new Date(this.parts.clock.now());
  }
}
