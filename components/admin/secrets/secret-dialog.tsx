"use client";
import type { ReactNode } from "react";
import { useForm } from "react-hook-form";
import { FormDialog } from "@/components/admin/form-dialog";
import {
  unusedName,
  useConnectionNames,
  usePersonaNames,
  useSecretNames,
} from "@/components/admin/known-names";
import type { Item } from "@/components/api/client";
import { useApiMutation } from "@/components/api/hooks";
import { TagsField, TextField } from "@/components/ui/form-fields";

export type Secret = Item<"GET /admin/secrets">;

interface SecretDialogProps {
  secret?: Secret;
  /** For a new secret: what it is being made for. */
  allow?: string[];
  onSaved?(name: string): void;
  onClose(): void;
}

export function SecretDialog({ secret, allow, onSaved, onClose }: SecretDialogProps): ReactNode {
  const form = useForm({
    defaultValues: {
      name: secret?.name ?? "",
      value: "",
      allow_connections: secret?.allow_connections ?? allow ?? [],
      allow_personas: secret?.allow_personas ?? [],
    },
  });
  const taken = useSecretNames();
  const save = useApiMutation("PUT /admin/secrets/{name}", {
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
      onSubmit={(values) => save.mutateAsync({ ...values, value: values.value || undefined })}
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
