"use client";
import type { ReactNode } from "react";
import { FormDialog } from "@/components/admin/form-dialog";
import {
  unusedName,
  useConnectionNames,
  usePersonaNames,
  useSecretNames,
} from "@/components/admin/known-names";
import type { Item } from "@/components/api/client";
import { useEditForm } from "@/components/api/edits";
import { TagsField, TextField } from "@/components/ui/form-fields";

export type Secret = Item<"GET /admin/secrets">;

interface SecretDialogProps {
  secret?: Secret;
  /** For a new secret: what it is being made for. */
  allow?: string[];
  onSaved?(name: string): void;
  onClose(): void;
}

type Values = Pick<Secret, "name" | "allow_connections" | "allow_personas"> & {
  value: string;
  /** The only sign that someone else has replaced the value. */
  last_saved: string;
};

export function secretValues(secret: Secret | undefined, allow: string[] = []): Values {
  return {
    name: secret?.name ?? "",
    value: "",
    allow_connections: secret?.allow_connections ?? allow,
    allow_personas: secret?.allow_personas ?? [],
    last_saved: secret ? `${secret.updated_at} by ${secret.updated_by}` : "",
  };
}

export function SecretDialog({ secret, allow, onSaved, onClose }: SecretDialogProps): ReactNode {
  const taken = useSecretNames();
  const { form, save } = useEditForm("PUT /admin/secrets/{name}", {
    read: "GET /admin/secrets/{name}",
    shown: secret,
    toValues: (saved) => secretValues(saved, allow),
    success: "The secret is saved",
    onSuccess({ name }) {
      onSaved?.(name);
      onClose();
    },
  });
  return (
    <FormDialog
      title={secret ? `Edit ${secret.name}` : "New secret"}
      submitLabel="Save secret"
      form={form}
      onSubmit={({ last_saved, value, ...rest }) => save({ ...rest, value: value || undefined })}
      onClose={onClose}
    >
      {!secret && <TextField required mono name="name" label="Name" rules={unusedName(taken)} />}
      <TextField
        required={!secret}
        name="value"
        label={secret ? "New value" : "Value"}
        type="password"
        autoComplete="new-password"
        hint={secret ? "Leave it empty to keep the stored value." : "It cannot be read back."}
      />
      <TagsField
        name="allow_connections"
        label="Allowed for"
        hint="The connections that may use it, or webhook for signed endpoints, or bot_check."
        suggestions={["webhook", "bot_check", ...useConnectionNames()]}
      />
      <TagsField
        optional
        name="allow_personas"
        label="Only these personas"
        hint="Empty means any persona that may use the connection. Leave it empty for webhook and bot_check."
        suggestions={usePersonaNames()}
      />
    </FormDialog>
  );
}
