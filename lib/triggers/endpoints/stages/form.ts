import type { Work } from "@/lib/kernel/data/slices";
import { formFields, mediaType } from "@/lib/kernel/http/charset";
import { Fields } from "@/lib/scripts/sandbox/request";
import { findField } from "./find-field";

const AMPERSAND = 0x26;
/** Bytes of a form between two chances to pause. */
const STRIDE = 4_096;

/**
 * A browser sends a form in its page's charset, and never says so in the content type. It says so
 * in a hidden field named `_charset_`, if the form has one.
 */
export function withFormCharset(bytes: Buffer, contentType: string): string {
  const label = findField(bytes, contentType, "_charset_")?.value;
  const type = label && /^[\w.:-]+$/.test(label) ? mediaType(contentType) : undefined;
  if (!label || !type || type.params.has("charset")) return contentType;
  type.params.set("charset", label);
  return type.toString();
}

/** Reads a URL-encoded form, a few fields at a time. */
export function* readingForm(bytes: Buffer, contentType: string): Work<Fields> {
  const fields = new Fields();
  for (let start = 0, end; start < bytes.length; start = end) {
    end = bytes.indexOf(AMPERSAND, start + STRIDE);
    if (end < 0) end = bytes.length;
    for (const [name, value] of formFields(bytes.subarray(start, end), contentType)) {
      fields.add(name, value);
    }
    yield;
  }
  return fields;
}
