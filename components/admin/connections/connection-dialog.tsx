"use client";
import { PlugZap } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { type Path, useWatch } from "react-hook-form";
import { toast } from "sonner";
import { unusedName, useConnectionNames } from "@/components/admin/known-names";
import { api, describeError } from "@/components/api/client";
import { useEditForm } from "@/components/api/edits";
import { CancelButton, Dialog } from "@/components/ui/dialog";
import { Form, SubmitButton } from "@/components/ui/form";
import { NumberField, SelectField, TextareaField, TextField } from "@/components/ui/form-fields";
import { Segmented } from "@/components/ui/toggles";
import {
  type Configured,
  KIND_LABELS,
  toSettings,
  toValues,
  type Values,
} from "./connection-values";
import { KindFields } from "./kind-fields";
import { Pair } from "./pair";
import { type Outcome, TestResult } from "./test-result";

const KINDS = (["postgres", "mysql", "http", "smtp", "signer"] as const).map((kind) => ({
  value: kind,
  label: KIND_LABELS[kind],
}));

const TLS_MODES = [
  { value: "verify", label: "Verify the certificate" },
  { value: "unverified", label: "Accept any certificate" },
  { value: "off", label: "Off" },
];

function TransportFields(): ReactNode {
  const tlsMode = useWatch<Values, "tls.mode">({ name: "tls.mode" });
  return (
    <>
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
    </>
  );
}

interface Shown {
  connection?: Configured;
  /** Of the test that followed the last save. */
  outcome?: Outcome;
}

/** The connection is saved by now, so a test that cannot be run must not look like a failed save. */
function runTest(name: string): Promise<Outcome> {
  return api("POST /admin/connections/{name}/test", { name }).catch((error: unknown) => ({
    ok: false,
    message: describeError(error),
    duration_ms: 0,
  }));
}

function ConnectionForm(
  props: Shown & { onTested(shown: Shown): void; onClose(): void },
): ReactNode {
  const { connection, outcome, onTested, onClose } = props;
  const taken = useConnectionNames();
  const { form, save } = useEditForm("PUT /admin/connections/{name}", {
    read: "GET /admin/connections/{name}",
    shown: connection,
    toValues,
  });
  const kind = useWatch({ control: form.control, name: "kind" });
  // A result speaks only of the settings that were tested.
  const { isDirty, isSubmitting } = form.formState;
  const testsNext = useRef(false);
  const result = useRef<HTMLDivElement>(null);

  useEffect(() => {
    if (outcome?.field) {
      const error = { message: outcome.message };
      form.setError(outcome.field as Path<Values>, error, { shouldFocus: true });
    } else result.current?.focus();
  }, [form, outcome]);

  async function submit(values: Values): Promise<void> {
    const saved = (await save(toSettings(values))) as Configured;
    if (testsNext.current)
      return onTested({ connection: saved, outcome: await runTest(saved.name) });
    toast.success("The connection is saved");
    onClose();
  }

  const actions = (
    <>
      <CancelButton>{outcome ? "Close" : "Cancel"}</CancelButton>
      <SubmitButton variant="secondary" icon={PlugZap} onClick={() => (testsNext.current = true)}>
        Save and test
      </SubmitButton>
      <SubmitButton onClick={() => (testsNext.current = false)}>Save connection</SubmitButton>
    </>
  );
  return (
    <Form form={form} onSubmit={submit} actions={actions}>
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
      {kind !== "signer" && <TransportFields />}
      {outcome && !isDirty && !isSubmitting && (
        <div ref={result} tabIndex={-1} className="scroll-mb-20 outline-none">
          <TestResult
            outcome={outcome}
            title={outcome.ok ? "Saved and tested" : "Saved, but the test failed"}
          />
        </div>
      )}
    </Form>
  );
}

export function ConnectionDialog(props: { connection?: Configured; onClose(): void }): ReactNode {
  const [shown, setShown] = useState<Shown>({ connection: props.connection });
  const { connection } = shown;
  return (
    <Dialog
      size="lg"
      title={connection ? `Edit ${connection.name}` : "New connection"}
      onClose={props.onClose}
    >
      {/* After a save, a new form edits what was saved. */}
      <ConnectionForm
        key={connection?.updated_at}
        {...shown}
        onTested={setShown}
        onClose={props.onClose}
      />
    </Dialog>
  );
}
