"use client";
import type { ReactNode } from "react";
import { useForm } from "react-hook-form";
import { useApiMutation } from "@/components/api/hooks";
import { ArgumentsField, parseArguments } from "@/components/execution/arguments-field";
import { useScript } from "@/components/scripts/script-context";
import { Form } from "@/components/ui/form";
import { useDraft } from "./draft";
import { DraftOutcome, Recording } from "./draft-outcome";
import { AllowWritesField, RunButton } from "./panel-actions";

/** Runs `main()` of the unsaved source. */
export function RunPanel(): ReactNode {
  const { id } = useScript();
  const { source, language } = useDraft();
  const form = useForm({ defaultValues: { args: "", allow_writes: false } });
  const run = useApiMutation("POST /portal/scripts/{id}/dry-run", { refresh: false });
  return (
    <>
      <Form
        form={form}
        onSubmit={({ args, allow_writes }) =>
          run.mutateAsync({ id, source, language, allow_writes, args: parseArguments(args) })
        }
      >
        <ArgumentsField />
        <div className="flex items-start justify-between gap-3">
          <AllowWritesField />
          <RunButton submits>Run draft</RunButton>
        </div>
      </Form>
      {run.data && (
        <>
          <DraftOutcome title="Draft" run={run.data} />
          <Recording runId={run.data.run_id} />
        </>
      )}
      {run.isIdle && (
        <p className="border-t pt-4 text-muted">
          A draft runs main() of what is in the editor, as you, and records its platform calls.
        </p>
      )}
    </>
  );
}
