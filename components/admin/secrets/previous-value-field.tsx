"use client";
import { type ReactNode, useRef } from "react";
import { FormField } from "@/components/ui/form";
import { Input } from "@/components/ui/input";

/** Until when webhooks accept the old value. `replacing` says that a new one has been typed. */
export function PreviousValueField({ replacing }: { replacing: boolean }): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  // A date with no time reads as empty, which would stop the old value at once.
  const validate = (): true | string =>
    !input.current?.validity.badInput || "Give both the date and the time";
  return (
    <FormField<string>
      optional
      name="previous_valid_until"
      label={replacing ? "Accept the replaced value until" : "Accept the previous value until"}
      hint="Until then, a webhook may be signed with either value. Empty stops the old one at once."
      rules={{ validate }}
    >
      {(control) => <Input {...control} ref={input} type="datetime-local" />}
    </FormField>
  );
}
