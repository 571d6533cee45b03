"use client";
import type { ReactNode } from "react";
import { useWatch } from "react-hook-form";
import { FormDialog } from "@/components/admin/form-dialog";
import { unusedName, useConnectionNames } from "@/components/admin/known-names";
import { useEditForm } from "@/components/api/edits";
import { NumberField, SelectField, TextareaField, TextField } from "@/components/ui/form-fields";
import { Segmented } from "@/components/ui/toggles";
import { type Configured, KIND_LABELS, toSettings, toValues } from "./connection-values";
import { KindFields, Pair } from "./kind-fields";

const KINDS = (["postgres", "mysql", "http", "smtp"] as const).map((kind) => ({
  value: kind,
  label: KIND_LABELS[kind],
}));

const TLS_MODES = [
  { value: "verify", label: "Verify the certificate" },
  { value: "unverified", label: "Accept any certificate" },
  { value: "off", label: "Off" },
];

export function ConnectionDialog(props: { connection?: Configured; onClose(): void }): ReactNode {
  const { connection, onClose } = props;
  const taken = useConnectionNames();
  const { form, save } = useEditForm("PUT /admin/connections/{name}", {
    read: "GET /admin/connections/{name}",
    shown: connection,
    toValues,
    success: "The connection is saved",
    onSuccess: onClose,
  });
  const [kind, tlsMode] = useWatch({ control: form.control, name: ["kind", "tls.mode"] });
  return (
    <FormDialog
      size="lg"
      title={connection ? `Edit ${connection.name}` : "New connection"}
      submitLabel="Save connection"
      form={form}
      onSubmit={(values) => save(toSettings(values))}
      onClose={onClose}
    >
      {!connection && (
        <Segmented
          label="Kind"
          options={KINDS}
          value={kind}
          onChange={(kind) => form.setValue("kind", kind)}
        />
      )}
      <Pair>
        <TextField
          required
          mono
          name="name"
          label="Name"
          disabled={connection !== undefined}
          rules={connection ? {} : unusedName(taken)}
        />
        <TextField optional name="description" label="Description" />
      </Pair>
      <KindFields kind={kind} />
      <Pair>
        <SelectField name="tls.mode" label="TLS" options={TLS_MODES} />
        <Pair>
          <NumberField required name="pool_size" label="Pool size" />
          <NumberField required name="timeout_seconds" label="Time limit in seconds" />
        </Pair>
      </Pair>
      {tlsMode === "verify" && (
        <TextareaField
          optional
          mono
          name="tls.ca"
          label="Certificate authority"
          rows={2}
          placeholder="-----BEGIN CERTIFICATE-----"
          hint="For a private authority. It is trusted in place of the public ones."
        />
      )}
    </FormDialog>
  );
}
