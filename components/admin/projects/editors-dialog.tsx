"use client";
import type { ReactNode } from "react";
import { FormDialog } from "@/components/admin/form-dialog";
import { useRoleNames, useUserEmails } from "@/components/admin/known-names";
import type { Output } from "@/components/api/client";
import { useEditForm } from "@/components/api/edits";
import { TagsField } from "@/components/ui/form-fields";

const READ = "GET /portal/projects/{project}/editors";

export function EditorsDialog(props: { shown: Output<typeof READ>; onClose(): void }): ReactNode {
  const { shown, onClose } = props;
  const { project } = shown;
  const { form, save } = useEditForm("PUT /portal/projects/{project}/editors", {
    read: READ,
    shown,
    toValues: ({ users, roles }) => ({ users, roles }),
    success: "The editors are saved",
    onSuccess: onClose,
  });
  return (
    <FormDialog
      title={`Editors of ${project}`}
      description="They see and edit every script in this project, as its owner does."
      submitLabel="Save"
      form={form}
      onSubmit={(values) => save({ project, ...values })}
      onClose={onClose}
    >
      <TagsField
        name="users"
        label="Users"
        hint="Each needs a role that may write scripts, such as author."
        suggestions={useUserEmails()}
      />
      <TagsField
        name="roles"
        label="Roles"
        hint="Anyone with one of these roles is an editor too."
        suggestions={useRoleNames()}
      />
    </FormDialog>
  );
}
