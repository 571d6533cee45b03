"use client";
import type { ReactNode } from "react";
import { FormDialog } from "@/components/admin/form-dialog";
import {
  TOOL_SUGGESTIONS,
  unusedName,
  useConnectionNames,
  usePersonaNames,
  useRoleNames,
} from "@/components/admin/known-names";
import { NamesField } from "@/components/admin/names-field";
import type { Item } from "@/components/api/client";
import { useEditForm } from "@/components/api/edits";
import { useConfirmation } from "@/components/ui/confirm";
import { Consequences } from "@/components/ui/consequences";
import { TagsField, TextField } from "@/components/ui/form-fields";
import { whatStops } from "./what-stops";

export type Persona = Item<"GET /admin/personas">;

const BLANK: Persona = {
  name: "",
  description: "",
  roles: [],
  tools: { allow: [], deny: [] },
  connections: { allow: [], deny: [] },
  built_in: false,
};

export function PersonaDialog(props: { persona?: Persona; onClose(): void }): ReactNode {
  const { persona, onClose } = props;
  const taken = usePersonaNames();
  const connections = useConnectionNames();
  const { form, save } = useEditForm("PUT /admin/personas/{name}", {
    read: "GET /admin/personas/{name}",
    shown: persona,
    toValues: (saved) => saved ?? BLANK,
    success: "The persona is saved",
    onSuccess: onClose,
  });
  const { confirm, dialog } = useConfirmation();

  async function submit(values: Persona): Promise<void> {
    const lines = await whatStops(values);
    const question = {
      title: `Save ${values.name}, and stop what uses it?`,
      description: "These work now, and fail from their next call.",
      choices: <Consequences lines={lines} />,
      confirmLabel: "Save anyway",
    };
    if (lines.length === 0 || (await confirm(question))) await save(values);
  }

  return (
    <>
      <FormDialog
        size="lg"
        title={persona ? `Edit ${persona.name}` : "New persona"}
        description="A change takes effect on the next call, in published scripts too."
        submitLabel="Save"
        form={form}
        onSubmit={submit}
        onClose={onClose}
      >
        {!persona && <TextField required mono name="name" label="Name" rules={unusedName(taken)} />}
        <TextField optional name="description" label="Description" />
        <TagsField
          name="roles"
          label="Roles"
          hint="Anyone with one of these roles holds the persona. A new role needs only a name."
          suggestions={useRoleNames()}
        />
        <div className="grid gap-4 sm:grid-cols-2">
          <NamesField
            kind="tools"
            name="tools.allow"
            label="Allowed tools"
            hint="A name or provider:name, with * for any text. @declared is every declared tool."
            suggestions={TOOL_SUGGESTIONS}
          />
          <NamesField
            kind="tools"
            name="tools.deny"
            label="Denied tools"
            suggestions={TOOL_SUGGESTIONS}
          />
          <NamesField
            kind="connections"
            name="connections.allow"
            label="Allowed connections"
            hint="A script needs the tool as well, such as sql_query."
            suggestions={connections}
          />
          <NamesField
            kind="connections"
            name="connections.deny"
            label="Denied connections"
            suggestions={connections}
          />
        </div>
      </FormDialog>
      {dialog}
    </>
  );
}
