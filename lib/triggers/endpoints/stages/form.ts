import type { Work } from "@/lib/kernel/data/slices";
import { formFields } from "@/lib/kernel/http/charset";
import { Fields } from "@/lib/scripts/sandbox/request";

const AMPERSAND = 0x26;
/** Bytes of a form between two chances to pause. */
const STRIDE = 4_096;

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
