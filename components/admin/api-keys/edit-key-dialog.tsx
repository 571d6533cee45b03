"use client";
import type { ReactNode } from "react";
import { FormDialog } from "@/components/admin/form-dialog";
import type { Output } from "@/components/api/client";
import { useEditForm } from "@/components/api/edits";
import { TextField } from "@/components/ui/form-fields";
import { listsOf, NarrowFields, ReachFields, type ReachValues } from "./reach-fields";

const READ = "GET /admin/api-keys/{id}";

type Key = Output<typeof READ>;

function toValues(key: Key): ReachValues & { name: string } {
  const { name, narrow, endpoints, tools, mutation_allowlist } = key;
  // A key that has only an allowlist reaches all of its user's tools.
  const unlisted = narrow && !endpoints ? ["*"] : [];
  return {
    name,
    reach: narrow ? "narrow" : "full",
    endpoints: [...(endpoints ?? [])],
    tools: [...(tools ?? unlisted)],
    limit_mutations: mutation_allowlist !== null,
    mutation_allowlist: [...(mutation_allowlist ?? [])],
  };
}

export function EditKeyDialog({ apiKey, onClose }: { apiKey: Key; onClose(): void }): ReactNode {
  const { form, save } = useEditForm("PATCH /admin/api-keys/{id}", {
    read: READ,
    shown: apiKey,
    toValues,
    success: "The key is saved",
    onSuccess: onClose,
  });
  return (
    <FormDialog
      title={`Edit ${apiKey.name}`}
      description="The key itself stays the same. Changes apply to its next request."
      submitLabel="Save key"
      form={form}
      onSubmit={(values) => save({ id: apiKey.id, name: values.name, ...listsOf(values) })}
      onClose={onClose}
    >
      <TextField required name="name" label="Name" />
      {apiKey.narrow ? <NarrowFields /> : <ReachFields />}
    </FormDialog>
  );
}
