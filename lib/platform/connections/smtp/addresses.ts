import parseAddresses from "nodemailer/lib/addressparser/index.js";
import { invalidField } from "@/lib/kernel/base/errors";

interface Mailbox {
  name: string;
  address: string;
}

/** No quoting, and none of the `%` and `!` that ask a relay to pass the mail on elsewhere. */
const ADDRESS = /^[^\s@<>()[\]\\,;:"%!\p{Cc}]+@[\p{L}\p{N}][\p{L}\p{N}.-]*$/u;

/** Each text is one mailbox, so that what a visitor typed cannot add a recipient or a header. */
export function toMailbox(text: string, field: string): Mailbox {
  const trimmed = text.trim();
  const parsed = /[\r\n]/.test(trimmed) ? [] : parseAddresses(trimmed, { flatten: true });
  const [mailbox] = parsed;
  if (parsed.length === 1 && mailbox && ADDRESS.test(mailbox.address)) {
    if (trimmed === mailbox.address || trimmed.endsWith(`<${mailbox.address}>`)) return mailbox;
  }
  throw invalidField(field, `${JSON.stringify(text)} is not one e-mail address`);
}

/** An entry is an address, or `@example.com` for everyone at exactly that domain. */
export function isAllowedRecipient(address: string, allowed: readonly string[] | null): boolean {
  const whole = address.toLowerCase();
  const domain = whole.slice(whole.indexOf("@"));
  return allowed?.some((entry) => [whole, domain].includes(entry.toLowerCase())) ?? true;
}
