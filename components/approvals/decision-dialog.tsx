"use client";
import type { ReactNode } from "react";
import { useForm } from "react-hook-form";
import { useApiMutation } from "@/components/api/hooks";
import { CancelButton, Dialog } from "@/components/ui/dialog";
import { Form, SubmitButton } from "@/components/ui/form";
import { TextareaField } from "@/components/ui/form-fields";
import type { ApprovalView } from "@/lib/triggers/runs/approvals/schemas";
import { Question } from "./approval";

export interface Decision {
  approval: ApprovalView;
  approved: boolean;
}

/**
 * It shows the question again, since a live list can move under the pointer. Render it apart from
 * that list, so that it can still say who got there first.
 */
export function DecisionDialog({
  approval,
  approved,
  onClose,
}: Decision & { onClose(): void }): ReactNode {
  const form = useForm({ defaultValues: { comment: "" } });
  const decide = useApiMutation("POST /portal/approvals/{id}/decision", {
    success: approved ? "Approved" : "Rejected",
    onSuccess: onClose,
  });
  const verb = approved ? "Approve" : "Reject";
  const actions = (
    <>
      <CancelButton />
      <SubmitButton variant={approved ? "primary" : "danger"}>{verb}</SubmitButton>
    </>
  );
  return (
    <Dialog
      title={`${verb} this request?`}
      description={`It comes from ${approval.call?.caller ?? approval.asker}. Your answer takes effect at once, and cannot be changed.`}
      onClose={onClose}
    >
      <Question approval={approval} />
      <Form
        form={form}
        actions={actions}
        onSubmit={({ comment }) =>
          decide.mutateAsync({ id: approval.id, approved, comment: comment.trim() || null })
        }
      >
        <TextareaField optional name="comment" label="Comment" rows={2} />
      </Form>
    </Dialog>
  );
}
