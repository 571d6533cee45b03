import { z } from "zod";
import type { DataDict } from "@/lib/kernel/data/dict";
import { decodeData } from "@/lib/kernel/data/encoding";
import type { Database } from "@/lib/kernel/db/database";
import type { ScriptSettings } from "@/lib/triggers/trigger";
import type { Schedules } from "./schedules";
import { scheduleInput } from "./schemas";

const schema = scheduleInput.extend({
  enabled: z.boolean().default(true),
  args: scheduleInput.shape.args.unwrap().default({}),
});

export function exportedSchedule(
  db: Database,
  schedules: Schedules,
): ScriptSettings<z.output<typeof schema>> {
  return {
    schema,
    path: "/portal/scripts/{id}/schedule",
    async read(scriptId) {
      const row = await db.prisma.schedule.findUnique({ where: { scriptId } });
      if (!row) return undefined;
      const { cron, timezone, timeoutSeconds: timeout_seconds, enabled } = row;
      return { cron, timezone, args: decodeData<DataDict>(row.args), timeout_seconds, enabled };
    },
    use: ({ cron }) => ({ name: cron, function: "main" }),
    describe: ({ cron }) => ({ set: `schedule ${cron}`, remove: "remove its schedule" }),
    check: ({ cron, timezone }) => void schedules.preview(cron, timezone),
  };
}
