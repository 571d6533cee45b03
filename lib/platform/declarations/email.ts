import { declareTool } from "./declaration";

const MAX_RECIPIENTS = 100;
const MAX_TEXT_LENGTH = 1024 * 1024;
const MAX_ATTACHMENTS = 100;
export const MAX_ATTACHED_BYTES = 20 * 1024 * 1024;

/** A file, an output's name, or what `platform.export` returned. */
export type GivenAttachment =
  | { filename: string; content_type?: string | null; body: string | Uint8Array }
  | string
  | { name: string; version?: number };

export const SEND_EMAIL = declareTool({
  name: "send_email",
  description:
    "Sends an e-mail, as text, HTML or both, through an SMTP connection, which sets the sender " +
    "and may limit the recipients. Returns {message_id, accepted, rejected}.",
  input({ z }) {
    const address = z.string().max(500);
    const addresses = z
      .union([address, z.array(address).max(MAX_RECIPIENTS)], {
        error: "Give an address, or a list of them",
      })
      .transform((given) => [given].flat());
    const bytes = z.custom<Uint8Array>((value) => value instanceof Uint8Array);
    const attachment = z.union(
      [
        z.strictObject({
          filename: z.string().max(255),
          content_type: z.string().max(255).nullish(),
          body: z.union([z.string(), bytes]),
        }),
        z.string().max(200).describe("The name of an output of this run."),
        z.object({ name: z.string().max(200), format: z.string(), version: z.int32().optional() }),
      ],
      { error: "Give {filename, content_type, body}, or an output of this run" },
    );
    return z
      .strictObject({
        connection: z.string().describe("An SMTP connection."),
        to: addresses,
        subject: z.string().max(2000),
        text: z.string().max(MAX_TEXT_LENGTH).optional(),
        reply_to: address.optional(),
        cc: addresses.optional(),
        html: z.string().max(MAX_TEXT_LENGTH).optional(),
        bcc: addresses.optional(),
        attachments: z
          .preprocess((given) => [given].flat(), z.array(attachment).max(MAX_ATTACHMENTS))
          .optional(),
      })
      .refine(({ text, html }) => text !== undefined || html !== undefined, {
        path: ["text"],
        error: "Give text, html or both",
      })
      .refine(({ to, cc = [], bcc = [] }) => to.length + cc.length + bcc.length > 0, {
        path: ["to"],
        error: "Give at least one address",
      });
  },
  writes: true,
  connection: "smtp",
  script: {
    header:
      "platform.email(connection, to, subject, text=None, reply_to=None, cc=None, html=None, bcc=None, attachments=None)",
    help: 'Sends text, html or both through an SMTP connection. to, cc and bcc are an address or a list of them. An attachment is {"filename", "content_type", "body"}, or an output of this run.',
  },
});
