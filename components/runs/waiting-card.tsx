"use client";
import { Send } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useForm } from "react-hook-form";
import { useApiMutation, useApiQuery } from "@/components/api/hooks";
import { Approval } from "@/components/approvals/approval";
import { type Decision, DecisionDialog } from "@/components/approvals/decision-dialog";
import { parseArguments, validateJson } from "@/components/execution/arguments-field";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Code } from "@/components/ui/code";
import { CancelButton, Dialog } from "@/components/ui/dialog";
import { Form, SubmitButton } from "@/components/ui/form";
import { TextareaField } from "@/components/ui/form-fields";
import { QueryView } from "@/components/ui/states";
import { Time } from "@/components/ui/time";
import type { RunDetail } from "@/lib/triggers/runs/schemas";

/** What a run waits for, if it does. Its dialogs outlast the wait, so that they can say so. */
export function WaitingCard({ run }: { run: RunDetail }): ReactNode {
  const [decision, setDecision] = useState<Decision>();
  const [signal, setSignal] = useState<string>();
  const reason = run.status === "waiting" ? run.waiting_for : null;
  const until = run.due_at && <Time exact value={run.due_at} />;
  return (
    <>
      {reason?.kind === "sleep" && (
        <Card title="Sleeping">
          <p>It goes on at {until}.</p>
        </Card>
      )}
      {reason?.kind === "signal" && (
        <Card
          title="Waiting for a signal"
          actions={
            <Button size="sm" icon={Send} onClick={() => setSignal(reason.name)}>
              Send the signal
            </Button>
          }
        >
          <p>
            It goes on when it gets <Code>{reason.name}</Code>
            {until && <>, or else at {until}</>}.
          </p>
        </Card>
      )}
      {reason?.kind === "approval" && (
        <AwaitedApproval id={reason.approval_id} onDecide={setDecision} />
      )}
      {decision && <DecisionDialog {...decision} onClose={() => setDecision(undefined)} />}
      {signal !== undefined && (
        <SignalDialog runId={run.run_id} name={signal} onClose={() => setSignal(undefined)} />
      )}
    </>
  );
}

function AwaitedApproval(props: { id: string; onDecide(decision: Decision): void }): ReactNode {
  const query = useApiQuery("GET /portal/approvals/{id}", { id: props.id });
  return (
    <Card title="Waiting for approval">
      <QueryView query={query}>
        {(approval) => <Approval approval={approval} onDecide={props.onDecide} />}
      </QueryView>
    </Card>
  );
}

function SignalDialog(props: { runId: string; name: string; onClose(): void }): ReactNode {
  const { runId: run_id, name, onClose } = props;
  const form = useForm({ defaultValues: { value: "" } });
  const send = useApiMutation("POST /portal/runs/{run_id}/signals/{name}", {
    success: "The signal is sent",
    onSuccess: onClose,
  });
  const actions = (
    <>
      <CancelButton />
      <SubmitButton>Send</SubmitButton>
    </>
  );
  return (
    <Dialog title={`Send the signal ${name}`} onClose={onClose}>
      <Form
        form={form}
        actions={actions}
        onSubmit={({ value }) => send.mutateAsync({ run_id, name, value: parseArguments(value) })}
      >
        <TextareaField
          mono
          optional
          name="value"
          label="Value"
          hint="JSON. The script gets it from platform.wait, or None if this is empty."
          rules={{ validate: validateJson }}
        />
      </Form>
    </Dialog>
  );
}
