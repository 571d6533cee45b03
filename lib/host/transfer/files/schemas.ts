import { z } from "zod";
import { emailField } from "@/lib/access/identity/fields";

const files = z
  .record(z.string(), z.string())
  .describe("Each file's text, by its path in the folder, such as `scripts/default/orders.py`");

export const exportAnswer = z.object({ files, notes: z.array(z.string()) });

export const importInput = z.strictObject({
  files,
  dry_run: z.boolean().default(false).describe("Check and report, and change nothing"),
  as: emailField.optional().describe("Whose roles saved code runs with. Default: the caller's"),
  grant_roles: z.boolean().optional().describe("Let scripts run with roles that they did not have"),
  force: z.boolean().optional().describe("Overwrite changes that the files have not seen"),
  prune: z.boolean().optional().describe("Delete the scripts and tools that the files lack"),
});

export const importAnswer = z.object({ report: z.array(z.string()) });
