import { invalidField, PorticoError } from "@/lib/kernel/base/errors";
import { typeOfFile } from "@/lib/kernel/base/file-type";
import type { Attachment } from "@/lib/platform/connections/driver";
import { type GivenAttachment, MAX_ATTACHED_BYTES, SEND_EMAIL } from "../declarations/email";
import { defineTool } from "../define-tool";
import type { BuiltInTool, CallContext, OutputFile } from "../tool";
import type { ConnectionAccess } from "./connection-access";

async function findFile(given: GivenAttachment, { outputs }: CallContext): Promise<OutputFile> {
  if (typeof given !== "string" && "body" in given) {
    const body = typeof given.body === "string" ? Buffer.from(given.body) : given.body;
    const textType = typeof given.body === "string" ? "; charset=utf-8" : "";
    const { filename } = given;
    const type = given.content_type || typeOfFile(filename);
    const contentType = /^text\/[^;]*$/i.test(type) ? type + textType : type;
    return { filename, contentType, size: body.length, read: async () => body };
  }
  if (!outputs) {
    const message = "Only a run has outputs to attach. Give {filename, content_type, body}";
    throw invalidField("attachments", message);
  }
  return typeof given === "string" ? outputs.file(given) : outputs.file(given.name, given.version);
}

function checkSize(files: readonly OutputFile[]): void {
  const bytes = files.reduce((sum, file) => sum + file.size, 0);
  if (bytes <= MAX_ATTACHED_BYTES) return;
  const message = `A message's attachments may be at most 20 MiB together, and these are ${bytes} bytes.`;
  throw new PorticoError("too_large", message);
}

/** Read before the call counts as sent, so that a failure here leaves no doubt about the message. */
async function readAttachments(
  given: readonly GivenAttachment[],
  context: CallContext,
): Promise<Attachment[]> {
  const files: OutputFile[] = [];
  for (const each of given) {
    files.push(await findFile(each, context));
    checkSize(files);
  }
  return Promise.all(
    files.map(async ({ filename, contentType, read }) => ({
      filename,
      contentType,
      body: await read(),
    })),
  );
}

export function emailTool(access: ConnectionAccess): BuiltInTool {
  return defineTool(SEND_EMAIL, async (input, context) => {
    const { connection, reply_to: replyTo, attachments: given, ...mail } = input;
    const attachments = given && (await readAttachments(given, context));
    const { to, cc, bcc } = mail;
    return {
      connection,
      audit: { to, cc, bcc, attachments: attachments?.map((file) => file.filename) },
      run: () =>
        access.use(connection, "smtp", context, (driver, signal) =>
          driver.send({ ...mail, replyTo, attachments }, signal),
        ),
    };
  });
}
