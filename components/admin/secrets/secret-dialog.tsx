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
import { useConfirmation } from "@/components/ui/confirm";
import { Consequences } from "@/components/ui/consequences";
import { TagsField, TextField } from "@/components/ui/form-fields";
import { MINUTE_MS } from "@/lib/kernel/base/time";
import { PreviousValueField } from "./previous-value-field";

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
  /** In the reader's zone, as a `datetime-local` input holds it. Empty for none. */
  previous_valid_until: string;
  /** The only sign that someone else has replaced the value. */
  last_saved: string;
};

function toLocalInput(instant: string): string {
  const date = new Date(instant);
  const shifted = new Date(date.getTime() - date.getTimezoneOffset() * MINUTE_MS);
  return shifted.toISOString().slice(0, "yyyy-mm-ddThh:mm".length);
}

export function secretValues(secret: Secret | undefined, allow: string[] = []): Values {
  return {
    name: secret?.name ?? "",
    value: "",
    allow_connections: secret?.allow_connections ?? allow,
    allow_personas: secret?.allow_personas ?? [],
    previous_valid_until: secret?.previous_valid_until
      ? toLocalInput(secret.previous_valid_until)
      : "",
    last_saved: secret ? `${secret.updated_at} by ${secret.updated_by}` : "",
  };
}

const USERS = { connection: "The connection", bot_check: "The bot check", webhook: "The endpoint" };

function usesCutOff({ used_by, allow_connections }: Secret, allowed: string[]): string[] {
  return used_by.flatMap(({ kind, name }) => {
    const entry = kind === "connection" ? name : kind;
    return allow_connections.includes(entry) && !allowed.includes(entry)
      ? `${USERS[kind]} ${name}`
      : [];
  });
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
  const { confirm, dialog } = useConfirmation();
  const [newValue, uses] = form.watch(["value", "allow_connections"]);
  const shownUntil = form.formState.defaultValues?.previous_valid_until;
  const canOverlap = Boolean(secret && uses.includes("webhook") && (newValue || shownUntil));

  async function submit({
    last_saved,
    value,
    previous_valid_until: until,
    ...rest
  }: Values): Promise<unknown> {
    const cutOff = secret ? usesCutOff(secret, rest.allow_connections) : [];
    const question = {
      title: `Save ${rest.name}, and stop what uses it?`,
      description: "These use the secret now, and would no longer be allowed to.",
      choices: <Consequences lines={cutOff} />,
      confirmLabel: "Save anyway",
    };
    if (cutOff.length > 0 && !(await confirm(question))) return;
    const instant = canOverlap && until ? new Date(until).toISOString() : null;
    // The input drops the seconds, so a time that nobody touched is not sent back.
    const isUntouched = !value && until === shownUntil;
    return save({
      ...rest,
      value: value || undefined,
      previous_valid_until: isUntouched ? undefined : instant,
    });
  }

  return (
    <>
      <FormDialog
        title={secret ? `Edit ${secret.name}` : "New secret"}
        submitLabel="Save secret"
        form={form}
        onSubmit={submit}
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
        {canOverlap && <PreviousValueField replacing={Boolean(newValue)} />}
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
      {dialog}
    </>
  );
}
