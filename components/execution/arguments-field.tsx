import type { ReactNode } from "react";
import { parseExact } from "@/components/api/exact-json";
import { TextareaField } from "@/components/ui/form-fields";
import { messageOf } from "@/lib/kernel/base/errors";

export function parseArguments(text: string): unknown {
  return text.trim() ? parseExact(text) : undefined;
}

export function validateJson(text: string): true | string {
  try {
    parseArguments(text);
    return true;
  } catch (error) {
    return `This is not JSON: ${messageOf(error)}`;
  }
}

/** A form's `args`, as JSON text. Send it through `parseArguments`. */
export function ArgumentsField({
  hint = "A JSON object. The script reads it as run.params.",
}: {
  hint?: string;
}): ReactNode {
  return (
    <TextareaField
      mono
      optional
      name="args"
      label="Arguments"
      placeholder={'{"day": "2026-03-01"}'}
      hint={hint}
      rules={{ validate: validateJson }}
    />
  );
}
