"use client";
import { CircleCheck } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useApiList } from "@/components/api/hooks";
import { useMe } from "@/components/shell/session";
import { Card } from "@/components/ui/card";
import { humanize } from "@/components/ui/format";
import { Select } from "@/components/ui/input";
import { OutOfDate } from "@/components/ui/out-of-date";
import { Page } from "@/components/ui/page";
import { EmptyState, QueryView } from "@/components/ui/states";
import { LoadMore } from "@/components/ui/table";
import { useUrlState } from "@/components/ui/use-url-state";
import type { ApprovalStatus } from "@/lib/triggers/runs/approvals/schemas";
import { Approval, APPROVAL_TONES } from "./approval";
import { type Decision, DecisionDialog } from "./decision-dialog";

const STATUSES = [
  ...Object.keys(APPROVAL_TONES).map((value) => ({ value, label: humanize(value) })),
  { value: "", label: "Any status" },
];

export function ApprovalsPage(): ReactNode {
  const isAuthor = useMe().can_manage_scripts;
  const [{ status }, setUrl] = useUrlState({ status: "pending" });
  const [decision, setDecision] = useState<Decision>();
  const approvals = useApiList(
    "GET /portal/approvals",
    { status: (status as ApprovalStatus) || undefined, limit: 25 },
    { refetchInterval: 3000 },
  );
  const filter = (
    <Select
      aria-label="Status"
      options={STATUSES}
      value={status}
      onChange={(event) => setUrl({ status: event.target.value })}
    />
  );
  const empty =
    status === "pending" ? (
      <EmptyState icon={CircleCheck} title="Nothing is waiting for approval" />
    ) : (
      <EmptyState title="No request matches" />
    );
  return (
    <Page
      narrow
      title="Approvals"
      description={`What scripts and agents ask of people with your roles, and your own ${isAuthor ? "scripts' questions and " : ""}calls.`}
      actions={filter}
    >
      <OutOfDate query={approvals} />
      <Card flush>
        <QueryView query={approvals} empty={empty}>
          {(items) => (
            <ul aria-label="Requests" className="divide-y">
              {items.map((approval) => (
                <li key={approval.id} className="p-4">
                  <Approval approval={approval} linksToRun={isAuthor} onDecide={setDecision} />
                </li>
              ))}
            </ul>
          )}
        </QueryView>
        <LoadMore list={approvals} />
      </Card>
      {decision && <DecisionDialog {...decision} onClose={() => setDecision(undefined)} />}
    </Page>
  );
}
