import { Readable } from "node:stream";
import MailComposer from "nodemailer/lib/mail-composer/index.js";
import type MimeNode from "nodemailer/lib/mime-node/index.js";
import { nextSlice } from "@/lib/kernel/data/slices";
import type { Attachment, Mail } from "../driver";
import type { Mailbox } from "./addresses";

const BYTES_PER_SLICE = 64 * 1024;

/** An upload's type is a visitor's text. A `multipart` or `message` would be read as part of the mail. */
const FILE_TYPE = /^(?!multipart\/|message\/)[\w.+-]+\/[\w.+-]+(;[ -~]*)?$/i;

/** Blind copies are not among them: only the envelope has those. */
interface AddressHeaders {
  from: Mailbox;
  to: Mailbox[];
  cc: Mailbox[];
  replyTo: Mailbox | undefined;
}

/** Other requests get their turn while a large file is encoded. */
async function* slicesOf(body: Uint8Array): AsyncGenerator<Uint8Array> {
  for (let from = 0; from < body.length; from += BYTES_PER_SLICE) {
    if (from > 0) await nextSlice();
    yield body.subarray(from, from + BYTES_PER_SLICE);
  }
}

function partOf({ filename, contentType, body }: Attachment): object {
  return {
    filename: filename.replace(/\p{Cc}+/gu, " "),
    contentType: FILE_TYPE.test(contentType) ? contentType : "application/octet-stream",
    content: Readable.from(slicesOf(body), { objectMode: false }),
  };
}

export function compose(
  { subject, text, html, attachments }: Mail,
  addresses: AddressHeaders,
): MimeNode {
  return new MailComposer({
    ...addresses,
    subject,
    text,
    html,
    attachments: attachments?.map(partOf),
    disableFileAccess: true,
    disableUrlAccess: true,
  }).compile();
}
