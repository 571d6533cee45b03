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
import type { Item } from "@/components/api/client";
import { useEditForm } from "@/components/api/edits";
import { TagsField, TextField } from "@/components/ui/form-fields";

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
  return (
    <FormDialog
      size="lg"
      title={persona ? `Edit ${persona.name}` : "New persona"}
      description="A change takes effect on the next call, in published scripts too."
      submitLabel="Save"
      form={form}
      onSubmit={(values) => save(values)}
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
        <TagsField
          name="tools.allow"
          label="Allowed tools"
          hint="A name or provider:name, with * for any text. @declared is every declared tool."
          suggestions={TOOL_SUGGESTIONS}
        />
        <TagsField name="tools.deny" label="Denied tools" suggestions={TOOL_SUGGESTIONS} />
        <TagsField
          name="connections.allow"
          label="Allowed connections"
          hint="A script needs the tool as well, such as sql_query."
          suggestions={connections}
        />
        <TagsField name="connections.deny" label="Denied connections" suggestions={connections} />
      </div>
    </FormDialog>
  );
}
