"use client";
import { Check, X } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { formatJson } from "@/components/api/exact-json";
import { runPath, RunStatusBadge } from "@/components/runs/run-labels";
import { Badge, type Tone } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { CodeBlock } from "@/components/ui/code";
import { humanize } from "@/components/ui/format";
import { Time } from "@/components/ui/time";
import type { ApprovalStatus, ApprovalView } from "@/lib/triggers/runs/approvals/schemas";
import type { Decision } from "./decision-dialog";
import { revealInJson, revealInProse } from "./hidden-characters";

export const APPROVAL_TONES: Record<ApprovalStatus, Tone> = {
  pending: "warning",
  approved: "success",
  rejected: "danger",
  expired: "neutral",
  withdrawn: "neutral",
};

/** A question with its details, as the person who decides must see it. */
export function Question({ approval }: { approval: ApprovalView }): ReactNode {
  const { call } = approval;
  return (
    <>
      <p className="text-base font-medium wrap-anywhere whitespace-pre-wrap">
        {revealInProse(approval.question)}
      </p>
      {call && (
        <p className="wrap-anywhere text-muted">
          {call.destructive && <Badge tone="danger">Destructive</Badge>} {call.description}
          <span className="block text-xs">
            Called{" "}
            {call.key_name === null ? "from the portal" : `through ${revealInProse(call.key_name)}`}
            , for version {call.version} of its script.
          </span>
        </p>
      )}
      {approval.details != null && (
        <CodeBlock
          wrap
          label={call ? "arguments" : "details"}
          text={revealInJson(formatJson(approval.details))}
        />
      )}
    </>
  );
}

interface ApprovalProps {
  approval: ApprovalView;
  linksToRun?: boolean;
  onDecide(decision: Decision): void;
}

export function Approval({ approval, linksToRun, onDecide }: ApprovalProps): ReactNode {
  const { status, asker, asked_at, expires_at, script_id, run_id, call } = approval;
  return (
    <div className="flex min-w-0 flex-col gap-2">
      <p className="flex flex-wrap items-center gap-x-2 gap-y-1 text-xs text-muted">
        <Badge tone={APPROVAL_TONES[status]}>{humanize(status)}</Badge>
        {call?.run_status && <RunStatusBadge status={call.run_status} />}
        <span className="wrap-anywhere">
          {call ? "Call of" : "Asked by"} {asker} <Time value={asked_at} />
          {status === "pending" && expires_at && (
            <>
              {" "}
              · expires <Time value={expires_at} />
            </>
          )}
        </span>
        {linksToRun && script_id && run_id && (
          <Link href={runPath({ script_id, run_id })} prefetch={false} className="link ml-auto">
            Open the run
          </Link>
        )}
      </p>
      <Question approval={approval} />
      <Answer approval={approval} onDecide={onDecide} />
    </div>
  );
}

function Answer({ approval, onDecide }: ApprovalProps): ReactNode {
  const { status, roles, decided_by, decided_at, comment } = approval;
  if (approval.can_decide) {
    return (
      <div className="flex gap-2">
        <Button
          variant="primary"
          icon={Check}
          onClick={() => onDecide({ approval, approved: true })}
        >
          Approve
        </Button>
        <Button variant="danger" icon={X} onClick={() => onDecide({ approval, approved: false })}>
          Reject
        </Button>
      </div>
    );
  }
  if (status === "pending") {
    const role = roles.join(" or ");
    const who = approval.call?.is_own
      ? "You made this call. It waits for someone else"
      : "It waits for someone";
    return (
      <p className="wrap-anywhere text-muted">
        {who} with the role {role}.
      </p>
    );
  }
  if (!decided_by || !decided_at) return null;
  return (
    <p className="wrap-anywhere whitespace-pre-wrap text-muted">
      {humanize(status)} by {decided_by} <Time value={decided_at} />
      {comment && <span className="block text-ink">{comment}</span>}
    </p>
  );
}
