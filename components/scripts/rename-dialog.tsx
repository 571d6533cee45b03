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
  // Only the principal depends on the new name, so the rest is there before anything is typed.
  const { data, error } = useApiQuery("GET /portal/scripts/{id}/rename", { id, name: script.name });
  const typed = useWatch({ control: form.control, name: "name" }).trim();
  return (
    <FormDialog
      title={`Rename ${script.name}`}
      submitLabel="Rename script"
      form={form}
      onSubmit={({ name }) => save({ id, name: name.trim() })}
      onClose={onClose}
    >
      <TextField mono required name="name" label="Name" />
      {error && <ErrorNotice error={error} />}
      {data && <Effects effects={data} name={typed || script.name} />}
    </FormDialog>
  );
}

function Effects({ effects, name }: { effects: RenameEffects; name: string }): ReactNode {
  const script = useScript();
  const { principal, uses, loaders, other_loaders } = effects;
  const published = new Map(uses.map((use) => [`${use.kind} ${use.name}`, use]));
  const loadedBy = loaders.map((loader) => loader.name);
  if (other_loaders > 0) loadedBy.push(`${plural(other_loaders, "script")} of other people`);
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
          New audit entries name it{" "}
          <Code>{principal.from.slice(0, -script.name.length) + name}</Code>. Earlier ones keep
          their name.
        </li>
        <li>
          Agents and scripts that pass its name to <Code>run_script</Code> or{" "}
          <Code>manage_script</Code> need the new one.
        </li>
      </ul>
    </section>
  );
}
