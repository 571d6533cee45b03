"use client";
import { type ReactNode, useId } from "react";
import { useForm } from "react-hook-form";
import { useApiMutation } from "@/components/api/hooks";
import { ArgumentsField, parseArguments } from "@/components/execution/arguments-field";
import { ParameterButtons } from "@/components/execution/parameter-buttons";
import { useScript } from "@/components/scripts/script-context";
import { Form } from "@/components/ui/form";
import { TextField } from "@/components/ui/form-fields";
import { useDraft } from "./draft";
import { DraftOutcome, Recording } from "./draft-outcome";
import { AllowWritesField, RunButton } from "./panel-actions";

/** Runs `main()`, or any other function, of the unsaved source. */
export function RunPanel(): ReactNode {
  const { id, functions } = useScript();
  const listId = useId();
  const { source, language } = useDraft();
  const form = useForm({ defaultValues: { function: "", args: "", allow_writes: false } });
  const run = useApiMutation("POST /portal/scripts/{id}/dry-run", { refresh: false });
  return (
    <>
      <Form
        form={form}
        onSubmit={({ function: name, args, allow_writes }) =>
          run.mutateAsync({
            id,
            source,
            language,
            allow_writes,
            function: name.trim() || undefined,
            args: parseArguments(args),
          })
        }
      >
        <TextField
          mono
          optional
          name="function"
          label="Function"
          placeholder="main"
          list={listId}
        />
        <datalist id={listId}>
          {functions.map(({ name }, at) => (
            <option key={at} value={name} />
          ))}
        </datalist>
        <ArgumentsField hint="A JSON object. main() reads it as run.params, and another function takes it as keywords." />
        <ParameterButtons source={source} />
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
          A draft runs a function of what is in the editor, as you, and records its platform calls.
        </p>
      )}
    </>
  );
}
