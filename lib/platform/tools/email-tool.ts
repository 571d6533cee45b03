import { z } from "zod";
import { defineTool } from "../define-tool";
import type { Tool } from "../tool";
import type { ConnectionAccess } from "./connection-access";

const MAX_RECIPIENTS = 100;
const MAX_TEXT_LENGTH = 1024 * 1024;

const address = z.string().max(500);

function addresses(atLeast: number): z.ZodType<string[], string | string[]> {
  return z
    .union([address, z.array(address).min(atLeast).max(MAX_RECIPIENTS)], {
      error: "Give an address, or a list of them",
    })
    .transform((given) => [given].flat());
}

export function emailTool(access: ConnectionAccess): Tool {
  return defineTool({
    name: "send_email",
    description:
      "Sends a plain-text e-mail through an SMTP connection, which sets the sender and may " +
      "limit the recipients. Returns {message_id, accepted, rejected}.",
    readOnly: false,
    scriptAccess: "all",
    input: z.strictObject({
      connection: z.string().describe("An SMTP connection."),
      to: addresses(1),
      subject: z.string().max(2000),
      text: z.string().max(MAX_TEXT_LENGTH),
      reply_to: address.optional(),
      cc: addresses(0).optional(),
    }),
    prepare: ({ connection, reply_to: replyTo, ...mail }, context) => ({
      mutates: true,
      connection,
      audit: { to: mail.to, cc: mail.cc },
      run: () =>
        access.use(connection, "smtp", context, (driver, signal) =>
          driver.send({ ...mail, replyTo }, signal),
        ),
    }),
  });
}
