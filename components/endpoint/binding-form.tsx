"use client";
import type { ReactNode } from "react";
import { useWatch } from "react-hook-form";
import { SecretField } from "@/components/admin/secrets/secret-field";
import { useEditForm } from "@/components/api/edits";
import { useScript } from "@/components/scripts/script-context";
import { CancelButton } from "@/components/ui/dialog";
import { Form, SubmitButton } from "@/components/ui/form";
import {
  CheckboxesField,
  NumberField,
  RadioField,
  SelectField,
  SwitchField,
  TagsField,
  TextField,
} from "@/components/ui/form-fields";
import { SENDER_NAMES, SENDERS } from "@/lib/triggers/endpoints/webhooks/senders";
import { AUTH_MODES } from "./auth-modes";
import { type BindingValues, newBinding, toInput, toRouteValues, toValues } from "./binding-values";
import { RouteFields } from "./route-fields";
import { possibleHandlers } from "./routes";
import type { Binding } from "./use-binding";

const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"];

const SCHEMES = SENDER_NAMES.map((value) => ({ value, label: SENDERS[value].title }));

/** A script with no `handle` can be bound only by routes. */
function firstValues({ name, functions }: ReturnType<typeof useScript>): BindingValues {
  const handlers = possibleHandlers(functions);
  const [first] = handlers;
  if (!first || handlers.includes("handle")) return newBinding(name);
  return {
    ...newBinding(name),
    routes: [toRouteValues({ method: "GET", path: "", function: first })],
  };
}

interface BindingFormProps {
  /** The binding to change, in a dialog. Without one, this makes a new binding. */
  binding?: Binding;
  onSaved?(): void;
}

export function BindingForm({ binding, onSaved }: BindingFormProps): ReactNode {
  const script = useScript();
  const { form, save } = useEditForm("PUT /portal/scripts/{id}/endpoint", {
    read: "GET /portal/scripts/{id}/endpoint",
    shown: binding,
    toValues: (saved) => (saved ? toValues(saved) : firstValues(script)),
    success: binding ? "Binding saved" : "The endpoint is published",
    onSuccess: onSaved,
  });
  const [endpoint, path, authMode] = form.watch(["endpoint", "path", "auth_mode"]);
  const hasRoutes = form.watch("routes").length > 0;

  const renaming =
    binding && binding.endpoint !== endpoint
      ? `. /endpoints/${binding.endpoint} will stop answering. Keys that list it get the new name.`
      : "";

  /** Webhooks are posted. Methods that someone has chosen are left alone. */
  function suggestMethods(): void {
    if (binding || form.getFieldState("methods").isDirty) return;
    form.setValue("methods", [form.getValues("auth_mode") === "signature" ? "POST" : "GET"]);
  }

  const actions = (
    <>
      {binding && <CancelButton />}
      <SubmitButton>{binding ? "Save binding" : "Publish endpoint"}</SubmitButton>
    </>
  );
  return (
    <Form form={form} onSubmit={(values) => save(toInput(script.id, values))} actions={actions}>
      <div className="grid gap-4 sm:grid-cols-2">
        <TextField
          required
          mono
          name="endpoint"
          label="Name"
          hint={`Answers at /endpoints/${endpoint}${hasRoutes ? "" : path}${renaming}`}
        />
        {!hasRoutes && (
          <TextField
            optional
            mono
            name="path"
            label="Path"
            placeholder="/{id}"
            hint={'The handler reads {id} as req["params"]["id"].'}
          />
        )}
      </div>
      {!hasRoutes && (
        <CheckboxesField
          name="methods"
          label="Methods"
          options={binding?.methods.includes("HEAD") ? [...METHODS, "HEAD"] : METHODS}
        />
      )}
      <RouteFields />
      <RadioField
        name="auth_mode"
        label="Who may call"
        options={AUTH_MODES}
        rules={{ onChange: suggestMethods }}
      />
      {authMode === "signed_in" && (
        <TagsField
          optional
          name="allowed_roles"
          label="Allowed roles"
          placeholder="Any user"
          suggestions={["admin", "author", "caller"]}
        />
      )}
      {authMode === "public" && (
        <SwitchField name="open_reads" label="Open reads" hint="GET and HEAD need no bot check." />
      )}
      {authMode === "signature" && <SignatureFields />}
      <TagsField
        optional
        name="allowed_origins"
        label="Allowed origins"
        placeholder="https://www.example.com"
        hint="Sites whose pages may call it from a browser."
      />
      <LimitFields perCaller={authMode === "signed_in"} />
      <SwitchField
        name="capture_failures"
        label="Keep the requests that fail"
        hint="For seven days, without credentials, so that they can be replayed."
      />
      <NumberField
        name="history_days"
        label="Days of history"
        hint="Keeps every request with its answer, for up to 30 days. With 0, those kept so far are deleted."
      />
    </Form>
  );
}

function SignatureFields(): ReactNode {
  const { scheme } = useWatch<BindingValues, "signature">({ name: "signature" });
  return (
    <div className="flex flex-col gap-4 rounded-md border bg-canvas p-3">
      <div className="grid gap-4 sm:grid-cols-2">
        <SelectField name="signature.scheme" label="Sender" options={SCHEMES} />
        <SecretField
          required
          name="signature.secret_name"
          label="Secret"
          hint={SENDERS[scheme].secret}
          usedFor="webhook"
        />
      </div>
      {scheme === "meta" && (
        <SecretField
          required
          name="signature.verify_secret_name"
          label="Verify token"
          hint="A text of your choice, which you also give to Meta. Portico answers Meta’s handshake with it."
          usedFor="webhook"
        />
      )}
      {scheme === "hmac" && (
        <div className="grid gap-4 sm:grid-cols-3">
          <TextField required mono name="signature.header" label="Header" />
          <SelectField name="signature.encoding" label="Encoding" options={["hex", "base64"]} />
          <TextField optional mono name="signature.prefix" label="Prefix" placeholder="sha256=" />
        </div>
      )}
    </div>
  );
}

/** The server would state these two limits in bytes. */
function between(
  min: number,
  max: number,
  unit: string,
): { validate(value: number): true | string } {
  return { validate: (value) => (value >= min && value <= max) || `From ${min} to ${max} ${unit}` };
}

function LimitFields({ perCaller }: { perCaller: boolean }): ReactNode {
  return (
    <div className="grid grid-cols-2 gap-4 border-t pt-4 sm:grid-cols-3 md:grid-cols-5">
      <NumberField required name="timeout_seconds" label="Timeout (seconds)" />
      <NumberField
        required
        name="max_memory_bytes"
        label="Memory (MiB)"
        rules={between(1, 512, "MiB")}
      />
      <NumberField
        required
        name="max_body_bytes"
        label="Body size (KiB)"
        rules={between(0, 10_240, "KiB")}
      />
      <NumberField required name="rate_limit" label="Requests a minute" hint="On each replica." />
      {perCaller && (
        <NumberField
          required
          name="caller_rate_limit"
          label="From one caller"
          hint="Requests a minute."
        />
      )}
    </div>
  );
}
