"use client";
import { type ReactNode, useId } from "react";
import { useForm, useWatch } from "react-hook-form";
import { FormDialog } from "@/components/admin/form-dialog";
import { useUserEmails } from "@/components/admin/known-names";
import type { Input, Output } from "@/components/api/client";
import { useApiMutation } from "@/components/api/hooks";
import { useMe } from "@/components/shell/session";
import { Code, CodeBlock } from "@/components/ui/code";
import { CancelButton, Dialog } from "@/components/ui/dialog";
import { SelectField, TextField } from "@/components/ui/form-fields";
import { Notice } from "@/components/ui/notice";
import { listsOf, ReachFields, type ReachValues } from "./reach-fields";

const CREATE = "POST /admin/api-keys";

interface Values extends ReachValues {
  name: string;
  user_email: string;
  lifetime: string;
  expires_at: string;
}

const LIFETIMES = [
  { value: "never", label: "Never" },
  { value: "7", label: "In 7 days" },
  { value: "30", label: "In 30 days" },
  { value: "90", label: "In 90 days" },
  { value: "365", label: "In a year" },
  { value: "chosen", label: "At a time that I choose" },
];

function expiryOf({ lifetime, expires_at }: Values): Date | undefined {
  if (lifetime === "never") return undefined;
  return new Date(lifetime === "chosen" ? expires_at : Date.now() + Number(lifetime) * 86_400_000);
}

function toInput(values: Values): Input<typeof CREATE> {
  const { name, user_email } = values;
  return { name, user_email, expires_at: expiryOf(values)?.toISOString(), ...listsOf(values) };
}

function CreatedKey(props: { created: Output<typeof CREATE>; onClose(): void }): ReactNode {
  return (
    <Dialog title={`Key ${props.created.name} is ready`} onClose={props.onClose}>
      <Notice tone="warning">Copy it now. It is not stored, and cannot be shown again.</Notice>
      <CodeBlock wrap label="API key" text={props.created.key} />
      <p className="text-muted">
        Send it as <Code>Authorization: Bearer …</Code> or <Code>X-API-Key: …</Code>
      </p>
      <div className="flex justify-end">
        <CancelButton>Done</CancelButton>
      </div>
    </Dialog>
  );
}

export function NewKeyDialog({ onClose }: { onClose(): void }): ReactNode {
  const form = useForm<Values>({
    defaultValues: {
      name: "",
      user_email: useMe().email,
      lifetime: "never",
      expires_at: "",
      reach: "full",
      endpoints: [],
      tools: [],
      limit_mutations: false,
      mutation_allowlist: [],
    },
  });
  const lifetime = useWatch({ control: form.control, name: "lifetime" });
  const create = useApiMutation(CREATE);
  const emails = useUserEmails();
  const emailsId = useId();

  if (create.data) return <CreatedKey created={create.data} onClose={onClose} />;
  return (
    <FormDialog
      title="New API key"
      submitLabel="Create key"
      form={form}
      onSubmit={(values) => create.mutateAsync(toInput(values))}
      onClose={onClose}
    >
      <TextField required name="name" label="Name" hint="Who or what will use it." />
      <div className="grid gap-4 sm:grid-cols-2">
        <TextField required name="user_email" label="User" list={emailsId} />
        <SelectField name="lifetime" label="Expires" options={LIFETIMES} />
      </div>
      <datalist id={emailsId}>
        {emails.map((email) => (
          <option key={email} value={email} />
        ))}
      </datalist>
      {lifetime === "chosen" && (
        <TextField required name="expires_at" label="Time of expiry" type="datetime-local" />
      )}
      <ReachFields />
    </FormDialog>
  );
}
