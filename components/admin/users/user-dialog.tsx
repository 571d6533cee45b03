"use client";
import type { ReactNode } from "react";
import { useWatch } from "react-hook-form";
import { FormDialog } from "@/components/admin/form-dialog";
import { useRoleNames } from "@/components/admin/known-names";
import type { Item } from "@/components/api/client";
import { useEditForm } from "@/components/api/edits";
import { useApiMutation } from "@/components/api/hooks";
import { useMe } from "@/components/shell/session";
import { CheckboxesField, SwitchField, TextField } from "@/components/ui/form-fields";
import { Notice } from "@/components/ui/notice";

export type User = Item<"GET /admin/users">;

interface Values {
  email: string;
  password: string;
  roles: string[];
  /** Roles that no persona names yet, such as one for an endpoint's `allowed_roles`. */
  other_roles: string;
  disabled: boolean;
}

export function userValues(user: User | undefined): Values {
  return {
    email: user?.email ?? "",
    password: "",
    roles: user?.roles ?? ["author"],
    other_roles: "",
    disabled: user?.disabled ?? false,
  };
}

interface UserDialogProps {
  user?: User;
  onClose(): void;
  /** The change has left scripts of theirs to adopt or disable. */
  onOrphaned(userId: string): void;
}

export function UserDialog({ user, onClose, onOrphaned }: UserDialogProps): ReactNode {
  const done = { success: user ? "The user is saved" : "The user is added", onSuccess: onClose };
  const { form, save: update } = useEditForm("PATCH /admin/users/{id}", {
    read: "GET /admin/users/{id}",
    shown: user,
    toValues: userValues,
    ...done,
    onSuccess({ id, orphaned_scripts }) {
      onClose();
      if (orphaned_scripts.length > 0) onOrphaned(id);
    },
  });
  const [roles, disabled] = useWatch({ control: form.control, name: ["roles", "disabled"] });
  const knownRoles = [...new Set([...useRoleNames(), ...(user?.roles ?? []), ...roles])];
  const locksSelfOut = useMe().user_id === user?.id && (disabled || !roles.includes("admin"));
  const create = useApiMutation("POST /admin/users", done);

  function save(values: Values): Promise<unknown> {
    const added = values.other_roles.split(",").filter((role) => role.trim());
    const account = { roles: [...roles, ...added], password: values.password || undefined };
    return user
      ? update({ id: user.id, ...account, disabled })
      : create.mutateAsync({ email: values.email, ...account });
  }

  return (
    <FormDialog
      title={user ? `Edit ${user.email}` : "New user"}
      submitLabel={user ? "Save" : "Add user"}
      form={form}
      onSubmit={save}
      onClose={onClose}
    >
      {!user && <TextField required name="email" label="Email" type="email" />}
      <CheckboxesField
        name="roles"
        label="Roles"
        options={knownRoles}
        hint="An admin does everything, an author writes their own scripts, and a caller only calls what is published."
      />
      <TextField optional name="other_roles" label="Other roles" hint="Separated by commas." />
      {user?.sso && (
        <Notice>If single sign-on supplies roles, they replace these at the next sign-in.</Notice>
      )}
      <TextField
        optional
        name="password"
        label={user ? "New password" : "Password"}
        type="password"
        autoComplete="new-password"
        hint={
          user
            ? "Setting one ends their browser sessions."
            : "At least 8 characters. Leave it empty for single sign-on, or for an account that only has keys."
        }
      />
      {user && (
        <SwitchField
          name="disabled"
          label="Disabled"
          hint="Their sessions and keys stop at once."
        />
      )}
      {locksSelfOut && (
        <Notice tone="warning">This is you. Only another administrator could undo this.</Notice>
      )}
    </FormDialog>
  );
}
