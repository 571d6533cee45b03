import type { ReactNode } from "react";
import { parseExact } from "@/components/api/exact-json";
import type { FormFieldProps } from "@/components/ui/form";
import { TextareaField } from "@/components/ui/form-fields";
import { messageOf } from "@/lib/kernel/base/errors";

/** The object in a `JsonField`, or undefined when that was left empty. */
export function parseObject(text: string): Record<string, unknown> | undefined {
  return text.trim() ? (parseExact(text) as Record<string, unknown>) : undefined;
}

function validate(text: string): true | string {
  try {
    parseObject(text);
  } catch (error) {
    return `This is not JSON: ${messageOf(error)}`;
  }
  return /^\s*(\{|$)/.test(text) || "Write a JSON object, in braces";
}

/** A JSON object, as text. */
export function JsonField(props: FormFieldProps & { rows: number }): ReactNode {
  return <TextareaField mono rules={{ validate }} {...props} />;
}
