import type { secretOperations } from "@/lib/access/secrets/operations";
import type { connectionOperations } from "@/lib/platform/connections/operations";
import type { consoleOperations } from "@/lib/platform/console-operations";
import type { ScriptOperations } from "@/lib/scripts/authoring/operations";
import type { bindingOperations } from "@/lib/triggers/endpoints/operations";
import type { mcpOperations } from "@/lib/triggers/mcp/operations";
import type { scheduleOperations } from "@/lib/triggers/runs/operations";

/** The operations that installing a template calls. */
export type InstallerOperations = ScriptOperations &
  ReturnType<typeof secretOperations> &
  ReturnType<typeof connectionOperations> &
  ReturnType<typeof consoleOperations> &
  ReturnType<typeof bindingOperations> &
  ReturnType<typeof scheduleOperations> &
  ReturnType<typeof mcpOperations>;
