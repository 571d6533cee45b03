import { z } from "zod";
import { operation, type OperationTable } from "@/lib/kernel/operations/operation";
import { Deployment, type Parts } from "./deployment";
import { exportFiles } from "./export";
import { importFiles } from "./import";
import { MAX_IMPORT_BYTES } from "./layout";
import { exportAnswer, importAnswer, importInput } from "./schemas";

/** What `portico export --url` and `portico import --url` call. */
export function folderOperations(parts: Parts) {
  return {
    // Not a GET: it is audited, and the server notes what the folder has seen.
    "POST /admin/export": operation({
      summary: "Export every script, with its settings and tools, as files",
      permission: "admin",
      input: z.strictObject({}),
      output: exportAnswer,
      run: (_input, actor, context) => exportFiles(Deployment.forCaller(parts, actor, context)),
    }),
    "POST /admin/import": operation({
      summary: "Check the files of an export, and apply what differs",
      permission: "admin",
      input: importInput,
      output: importAnswer,
      maxBodyBytes: MAX_IMPORT_BYTES,
      audited: ["dry_run", "as", "grant_roles", "force", "prune"],
      async run({ dry_run: dryRun, grant_roles: grantRoles, ...rest }, actor, context) {
        const deployment = Deployment.forCaller(parts, actor, context);
        return { report: await importFiles(deployment, { ...rest, dryRun, grantRoles }) };
      },
    }),
  } satisfies OperationTable;
}
