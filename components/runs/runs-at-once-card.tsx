"use client";
import type { ReactNode } from "react";
import { useEditForm } from "@/components/api/edits";
import { useScript } from "@/components/scripts/script-context";
import { Card } from "@/components/ui/card";
import { Form, SubmitButton } from "@/components/ui/form";
import { NumberField } from "@/components/ui/form-fields";
import type { ScriptDetail } from "@/lib/scripts/schemas";

export function RunsAtOnceCard(): ReactNode {
  const script = useScript();
  const { form, save } = useEditForm("PATCH /portal/scripts/{id}", {
    read: "GET /portal/scripts/{id}",
    shown: script,
    toValues: ({ max_concurrent_runs }: ScriptDetail) => ({ max_concurrent_runs }),
    success: "The limit is saved",
  });
  const actions = form.formState.isDirty && <SubmitButton>Save limit</SubmitButton>;
  return (
    <Card>
      <Form form={form} actions={actions} onSubmit={(values) => save({ id: script.id, ...values })}>
        <NumberField
          name="max_concurrent_runs"
          label="Runs at once"
          min={1}
          placeholder="No limit of its own"
          hint="Over all replicas. The rest stay queued."
        />
      </Form>
    </Card>
  );
}
