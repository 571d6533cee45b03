import { z } from "zod";
import { emailField } from "@/lib/access/identity/fields";
import { connectionName } from "@/lib/platform/connections/schemas";

export const alertSettings = z.object({
  emails: z
    .array(emailField)
    .max(50)
    .overwrite((emails) => [...new Set(emails)])
    .default([])
    .describe("They get every notice of a failure or a recovery, as well as the script's owner"),
  connection: connectionName
    .nullable()
    .default(null)
    .describe("An HTTP connection. Each notice is posted to its base URL, as Slack takes it"),
});

export type AlertSettings = z.output<typeof alertSettings>;
