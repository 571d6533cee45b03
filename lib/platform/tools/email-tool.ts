import { SEND_EMAIL } from "../declarations/email";
import { defineTool } from "../define-tool";
import type { BuiltInTool } from "../tool";
import type { ConnectionAccess } from "./connection-access";

export function emailTool(access: ConnectionAccess): BuiltInTool {
  return defineTool(SEND_EMAIL, ({ connection, reply_to: replyTo, ...mail }, context) => ({
    connection,
    audit: { to: mail.to, cc: mail.cc },
    run: () =>
      access.use(connection, "smtp", context, (driver, signal) =>
        driver.send({ ...mail, replyTo }, signal),
      ),
  }));
}
