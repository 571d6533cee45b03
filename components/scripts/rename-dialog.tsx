"use client";
import type { ReactNode } from "react";
import { useWatch } from "react-hook-form";
import { FormDialog } from "@/components/admin/form-dialog";
import { useEditForm } from "@/components/api/edits";
import { useApiQuery } from "@/components/api/hooks";
import { Code } from "@/components/ui/code";
import { ErrorNotice } from "@/components/ui/error-notice";
import { TextField } from "@/components/ui/form-fields";
import { plural } from "@/components/ui/format";
import { Notice } from "@/components/ui/notice";
import type { RenameEffects, ScriptDetail } from "@/lib/scripts/schemas";
import { useScript } from "./script-context";

export function RenameDialog({ onClose }: { onClose(): void }): ReactNode {
  const script = useScript();
  const { id } = script;
  const { form, save } = useEditForm("PATCH /portal/scripts/{id}", {
    read: "GET /portal/scripts/{id}",
    shown: script,
    toValues: ({ name }: ScriptDetail) => ({ name }),
    success: "The script is renamed",
    onSuccess: onClose,
  });
  const name = useWatch({ control: form.control, name: "name" }).trim() || script.name;
  const { data, error } = useApiQuery(
    "GET /portal/scripts/{id}/rename",
    { id, name },
    { keepPrevious: true },
  );
  return (
    <FormDialog
      title={`Rename ${script.name}`}
      submitLabel="Rename script"
      form={form}
      onSubmit={({ name }) => save({ id, name: name.trim() })}
      onClose={onClose}
    >
      <TextField mono required name="name" label="Name" />
      {error && !form.formState.errors.name && <ErrorNotice error={error} />}
      {data?.warning && <Notice tone="warning">{data.warning}</Notice>}
      {data && <Effects effects={data} />}
    </FormDialog>
  );
}

function Effects({ effects }: { effects: RenameEffects }): ReactNode {
  const { principal, uses, loaders } = effects;
  const published = new Map(uses.map((use) => [`${use.kind} ${use.name}`, use]));
  const loadedBy = loaders.items.map((loader) => loader.name);
  if (loaders.others > 0) loadedBy.push(plural(loaders.others, "other script"));
  return (
    <section aria-label="What it affects" className="rounded-md bg-subtle p-3 wrap-anywhere">
      <h3 className="mb-1 font-medium">What it affects</h3>
      <ul className="flex list-disc flex-col gap-1 pl-4">
        <li>It keeps its versions, state, failures and runs.</li>
        {[...published].map(([key, use]) => (
          <li key={key}>
            The {use.kind} <Code>{use.name}</Code> stays as it is, and goes on calling it.
          </li>
        ))}
        {loadedBy.length > 0 && (
          <li>
            It is loaded by {loadedBy.join(", ")}. The old name goes on working, and the editor
            suggests the new one.
          </li>
        )}
        <li>
          New audit entries name it <Code>{principal.to}</Code>. Earlier ones keep their name.
        </li>
        <li>
          Agents and scripts that pass its name to <Code>run_script</Code> or{" "}
          <Code>manage_script</Code> need the new one.
        </li>
      </ul>
    </section>
  );
}
