// Finds one field in a form's bytes without parsing the form. Two fields are needed that early: the
// bot check's answer, before a stranger's form is worth the cost of parsing, and `_charset_`, which
// says how to read the others. Both have ASCII names and values.
import { mediaType } from "@/lib/kernel/http/charset";

export const URL_ENCODED = "application/x-www-form-urlencoded";
export const MULTIPART = "multipart/form-data";
/** Each part costs far more than its few bytes, so their number has a limit of its own. */
export const MAX_PARTS = 1_000;

const MAX_HEAD_BYTES = 512;
const LINE_END = "\r\n";

interface Found {
  value: string;
  /** The form is whole without the bytes from `start` up to `end`. */
  start: number;
  end: number;
}

/** Such as `text/plain`. A client that sends the header twice has its values joined with a comma. */
export function essenceOf(contentType: string): string {
  return contentType.split(/[;,]/, 1)[0]?.trim().toLowerCase() ?? "";
}

function inUrlEncoded(form: Buffer, name: string): Found | undefined {
  const isFirst = form.toString("latin1", 0, name.length + 1) === `${name}=`;
  const start = isFirst ? 0 : form.indexOf(`&${name}=`);
  if (start < 0) return undefined;
  const next = form.indexOf("&", start + 1);
  const end = next < 0 ? form.length : next + Number(isFirst);
  const value = new URLSearchParams(form.toString("latin1", start, end)).get(name) ?? "";
  return { value, start, end };
}

function inMultipart(form: Buffer, boundary: string, name: string): Found | undefined {
  if (!form.includes(name)) return undefined;
  const named = new RegExp(`^content-disposition:.*; *name=("?)${name}\\1 *(;|$)`, "im");
  const delimiter = `${LINE_END}--${boundary}`;
  let start = form.indexOf(`--${boundary}`);
  for (let count = 0; start >= 0 && count < MAX_PARTS; count++) {
    const next = form.indexOf(delimiter, start);
    if (next < 0) break;
    const end = next + LINE_END.length;
    const opening = form.toString("latin1", start, Math.min(end, start + MAX_HEAD_BYTES));
    const headLength = opening.indexOf(LINE_END + LINE_END);
    if (headLength >= 0 && named.test(opening.slice(0, headLength))) {
      const value = form.toString("latin1", start + headLength + 2 * LINE_END.length, next);
      return { value, start, end };
    }
    start = end;
  }
  return undefined;
}

/** The first field of that name, which may hold only letters, digits, `-` and `_`. */
export function findField(body: Buffer, contentType: string, name: string): Found | undefined {
  const essence = essenceOf(contentType);
  if (essence === URL_ENCODED) return inUrlEncoded(body, name);
  const boundary = essence === MULTIPART && mediaType(contentType)?.params.get("boundary");
  return boundary ? inMultipart(body, boundary, name) : undefined;
}
