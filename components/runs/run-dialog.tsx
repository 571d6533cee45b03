"use client";
import { type ReactNode, useState } from "react";
import { useForm } from "react-hook-form";
import { UnconfirmedWrite } from "@/components/api/client";
import { formatJson } from "@/components/api/exact-json";
import { useApiMutation, useApiQuery } from "@/components/api/hooks";
import { ArgumentsField, parseArguments } from "@/components/execution/arguments-field";
import { ParameterButtons } from "@/components/execution/parameter-buttons";
import { describeAuthority } from "@/components/scripts/authority";
import { useScript } from "@/components/scripts/script-context";
import { CancelButton, Dialog } from "@/components/ui/dialog";
import { Form, SubmitButton } from "@/components/ui/form";
import { NumberField } from "@/components/ui/form-fields";
import { Notice } from "@/components/ui/notice";
import { useNavigate } from "@/components/ui/once";
import { runPath } from "./run-labels";

export const RUN_DEFAULTS = { args: "", timeout_seconds: 600 };

/** What a run and a schedule both take. */
export function RunFields(): ReactNode {
  return (
    <>
      <ArgumentsField />
      <ParameterButtons source={useScript().source} />
      <NumberField
        required
        name="timeout_seconds"
        label="Time limit (seconds)"
        className="sm:w-48"
      />
    </>
  );
}

/** One key for each set of values, so that a press after a lost answer finds the first press's run. */
function useRunKey(): (values: typeof RUN_DEFAULTS) => string {
  const [keys] = useState(() => new Map<string, string>());
  return (values) => {
    const text = JSON.stringify(values);
    // `crypto.randomUUID` is missing on plain http.
    const key = keys.get(text) ?? `portal-${crypto.getRandomValues(new Uint32Array(4)).join("-")}`;
    keys.set(text, key);
    return key;
  };
}

/** Starts from what the schedule would run with, if there is one. */
export function RunNowDialog({ onClose }: { onClose(): void }): ReactNode {
  const { id, uses } = useScript();
  const enabled = uses.some(({ kind }) => kind === "schedule");
  const query = useApiQuery("GET /portal/scripts/{id}/schedule", { id }, { enabled });
  if (enabled && !query.isFetchedAfterMount) return null;
  const schedule = enabled ? query.data : undefined;
  if (!schedule) return <RunDialog onClose={onClose} />;
  const args = formatJson(schedule.args ?? {});
  return (
    <RunDialog
      initial={{ args: args === "{}" ? "" : args, timeout_seconds: schedule.timeout_seconds }}
      note="The arguments and the time limit start as the schedule's."
      onClose={onClose}
    />
  );
}

export function RunDialog({
  initial = RUN_DEFAULTS,
  note,
  onClose,
}: {
  initial?: typeof RUN_DEFAULTS;
  note?: string;
  onClose(): void;
}): ReactNode {
  const { id, version, runs_as } = useScript();
  const navigate = useNavigate();
  const keyOf = useRunKey();
  const form = useForm({ defaultValues: initial });
  const start = useApiMutation("POST /portal/scripts/{id}/runs", {
    refresh: false,
    onSuccess: (run) => navigate(runPath(run)),
  });
  const actions = (
    <>
      <CancelButton />
      <SubmitButton>Start run</SubmitButton>
    </>
  );
  return (
    <Dialog
      title="Run now"
      description={`Runs main() of version ${version} for real, with the roles of ${describeAuthority(runs_as)}.`}
      onClose={onClose}
    >
      <Form
        form={form}
        actions={actions}
        onSubmit={(values) =>
          start.mutateAsync({
            id,
            ...values,
            args: parseArguments(values.args),
            key: keyOf(values),
          })
        }
      >
        {note && <Notice>{note}</Notice>}
        <RunFields />
        {start.error instanceof UnconfirmedWrite && (
          <Notice>With the same arguments, Start run cannot start it a second time.</Notice>
        )}
      </Form>
    </Dialog>
  );
}
