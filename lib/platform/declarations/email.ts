import { declareTool } from "./declaration";

const MAX_RECIPIENTS = 100;
const MAX_TEXT_LENGTH = 1024 * 1024;

export const SEND_EMAIL = declareTool({
  name: "send_email",
  description:
    "Sends a plain-text e-mail through an SMTP connection, which sets the sender and may " +
    "limit the recipients. Returns {message_id, accepted, rejected}.",
  input({ z }) {
    const address = z.string().max(500);
    const addresses = (atLeast: number) =>
      z
        .union([address, z.array(address).min(atLeast).max(MAX_RECIPIENTS)], {
          error: "Give an address, or a list of them",
        })
        .transform((given) => [given].flat());
    return z.strictObject({
      connection: z.string().describe("An SMTP connection."),
      to: addresses(1),
      subject: z.string().max(2000),
      text: z.string().max(MAX_TEXT_LENGTH),
      reply_to: address.optional(),
      cc: addresses(0).optional(),
    });
  },
  writes: true,
  connection: "smtp",
  script: {
    header: "platform.email(connection, to, subject, text, reply_to=None, cc=None)",
    help: "Sends plain text through an SMTP connection. to and cc are an address or a list of them.",
  },
});
