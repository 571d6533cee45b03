import os from "node:os";
import { domainToASCII } from "node:url";
import { invalidField } from "@/lib/kernel/base/errors";

export interface Mailbox {
  name: string;
  address: string;
}

/** No quoting, and none of the `%` and `!` that ask a relay to pass the mail on elsewhere. */
const ADDRESS = /^[^\s@<>()[\]\\,;:"%!\p{Cc}]+@[\p{L}\p{N}][\p{L}\p{N}.-]*$/u;

const NAMED = /^(?:"(?<quoted>(?:[^"\\]|\\.)*)"\s*|(?<plain>[^<>]*))<(?<address>[^<>]*)>$/;

/**
 * Each text is one mailbox, so that what a visitor typed cannot add a recipient or a header. All
 * that stands before the `<` is the name: people write `Shop, Ltd.` without the RFC's quotes.
 */
export function toMailbox(text: string, field: string): Mailbox {
  const trimmed = text.trim();
  const { quoted, plain = "", address = trimmed } = NAMED.exec(trimmed)?.groups ?? {};
  const isList = /@\S*\s*[,;]/.test(plain);
  if (isList || /[\r\n]/.test(trimmed) || !ADDRESS.test(address)) {
    throw invalidField(field, `${JSON.stringify(text)} is not one e-mail address`);
  }
  return { name: quoted?.replace(/\\(.)/g, "$1") ?? plain.trim(), address };
}

/** The name for `EHLO`. Relays refuse one with no dot, which is all that a container has. */
export function greetingName({ address }: Mailbox): string {
  const own = os.hostname();
  const isPublic = /\.[a-z][^.]*$/i.test(own) && !/\.local(domain|host)?$/i.test(own);
  return isPublic ? own : domainToASCII(address.slice(address.indexOf("@") + 1));
}

/** An entry is an address, or `@example.com` for everyone at exactly that domain. */
export function isAllowedRecipient(address: string, allowed: readonly string[] | null): boolean {
  const whole = address.toLowerCase();
  const domain = whole.slice(whole.indexOf("@"));
  return allowed?.some((entry) => [whole, domain].includes(entry.toLowerCase())) ?? true;
}
