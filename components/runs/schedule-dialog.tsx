"use client";
import { type ReactNode } from "react";
import { useEditForm } from "@/components/api/edits";
import { formatJson } from "@/components/api/exact-json";
import { parseArguments } from "@/components/execution/arguments-field";
import { useScript } from "@/components/scripts/script-context";
import { CancelButton, Dialog } from "@/components/ui/dialog";
import { Form, SubmitButton } from "@/components/ui/form";
import { SelectField, TextField } from "@/components/ui/form-fields";
import type { ScheduleView } from "@/lib/triggers/runs/schemas";
import { inWords, NextFires } from "./next-fires";
import { DAILY, fromCron, MINUTE_STEPS, type Recurrence, toCron } from "./recurrence";
import { RUN_DEFAULTS, RunFields } from "./run-dialog";
import { allZones, browserZone } from "./time-zones";

const REPEATS = [
  { value: "minutes", label: "Every few minutes" },
  { value: "hourly", label: "Every hour" },
  { value: "daily", label: "Every day" },
  { value: "weekdays", label: "Monday to Friday" },
  { value: "weekly", label: "Every week" },
  { value: "monthly", label: "Every month" },
  { value: "cron", label: "By a cron expression" },
];

const numbers = (from: number, count: number): string[] =>
  Array.from({ length: count }, (_, index) => String(from + index));
const WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"].map(
  (label, index) => ({ value: String(index), label }),
);
const DAYS = [...numbers(1, 31), { value: "L", label: "The last" }];

type Values = Recurrence & typeof RUN_DEFAULTS & { timezone: string };

function toValues(schedule: ScheduleView | undefined): Values {
  if (!schedule)
    return {
      ...DAILY,
      ...RUN_DEFAULTS,
      timezone: browserZone(),
    };
  const { cron, timezone, timeout_seconds } = schedule;
  const args = formatJson(schedule.args ?? {});
  return { ...fromCron(cron), timezone, timeout_seconds, args: args === "{}" ? "" : args };
}

export function ScheduleDialog({
  schedule,
  onClose,
}: {
  schedule: ScheduleView | undefined;
  onClose(): void;
}): ReactNode {
  const { id } = useScript();
  const { form, save } = useEditForm("PUT /portal/scripts/{id}/schedule", {
    read: "GET /portal/scripts/{id}/schedule",
    shown: schedule,
    toValues,
    success: "Schedule saved",
    onSuccess: onClose,
  });
  const values = form.watch();
  const timing = { cron: toCron(values), timezone: values.timezone };
  const zones = [...new Set(["UTC", toValues(schedule).timezone, values.timezone, ...allZones()])];
  const actions = (
    <>
      <CancelButton />
      <SubmitButton>Save schedule</SubmitButton>
    </>
  );
  return (
    <Dialog
      size="lg"
      title="Schedule"
      description="Each run calls main() of the version that is current then."
      onClose={onClose}
    >
      <Form
        form={form}
        actions={actions}
        onSubmit={({ args, timeout_seconds }) =>
          save({ id, ...timing, timeout_seconds, args: parseArguments(args) })
        }
      >
        <div className="grid gap-x-6 gap-y-4 sm:grid-cols-2">
          <div className="flex min-w-0 flex-col gap-4">
            <SelectField name="repeat" label="Repeat" options={REPEATS} />
            <div className="flex gap-3 *:flex-1">
              <WhenFields repeat={values.repeat} />
            </div>
            <SelectField name="timezone" label="Time zone" options={zones} />
          </div>
          <div className="flex flex-col gap-3 rounded-md bg-subtle p-3">
            <p className="font-medium wrap-anywhere">{inWords(timing)}</p>
            <NextFires {...timing} />
          </div>
        </div>
        <RunFields />
      </Form>
    </Dialog>
  );
}

function WhenFields({ repeat }: Pick<Recurrence, "repeat">): ReactNode {
  if (repeat === "minutes")
    return (
      <SelectField key="every" name="every" label="Minutes between runs" options={MINUTE_STEPS} />
    );
  if (repeat === "hourly")
    return (
      <SelectField
        key="minute"
        name="minute"
        label="Minutes past the hour"
        options={numbers(0, 60)}
      />
    );
  if (repeat === "cron")
    return (
      <TextField
        required
        mono
        name="cron"
        label="Cron expression"
        hint="Five fields, or six with the seconds first."
      />
    );
  return (
    <>
      {repeat === "weekly" && <SelectField name="weekday" label="On" options={WEEKDAYS} />}
      {repeat === "monthly" && <SelectField name="day" label="On day" options={DAYS} />}
      <TextField required name="time" label="At" type="time" />
    </>
  );
}
