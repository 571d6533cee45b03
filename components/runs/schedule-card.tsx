"use client";
import { useQuery } from "@tanstack/react-query";
import { CalendarClock, Pencil, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "@/components/api/client";
import { useEdit } from "@/components/api/edits";
import { formatJson } from "@/components/api/exact-json";
import { useApiMutation } from "@/components/api/hooks";
import { useScript } from "@/components/scripts/script-context";
import { Button, IconButton } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Confirm } from "@/components/ui/confirm";
import { Field } from "@/components/ui/field";
import { EmptyState, QueryView } from "@/components/ui/states";
import { Switch } from "@/components/ui/toggles";
import type { ScheduleView } from "@/lib/triggers/runs/schemas";
import { inWords, NextFires } from "./next-fires";
import { ScheduleDialog } from "./schedule-dialog";

const ROUTE = "GET /portal/scripts/{id}/schedule";
const SCHEDULE = {
  read: ROUTE,
  toValues: ({ cron, timezone, args, timeout_seconds }: ScheduleView) => ({
    cron,
    timezone,
    arguments: formatJson(args),
    timeout_seconds,
  }),
} as const;

export function ScheduleCard(): ReactNode {
  const { id, uses } = useScript();
  const isScheduled = uses.some(({ kind }) => kind === "schedule");
  const query = useQuery({
    queryKey: [ROUTE, { id }, isScheduled],
    queryFn: ({ signal }) => (isScheduled ? api(ROUTE, { id }, signal) : null),
  });
  const [editing, setEditing] = useState(false);
  const remove = useEdit("DELETE /portal/scripts/{id}/schedule", {
    ...SCHEDULE,
    success: "The schedule is removed",
  });
  const shown = query.data ?? undefined;
  const actions = shown && (
    <>
      <Confirm
        title="Remove the schedule?"
        description="The script stops running by itself. Its past runs stay."
        confirmLabel="Remove schedule"
        onConfirm={() => remove.mutateAsync({ shown, input: { id } })}
      >
        <IconButton label="Remove schedule" icon={Trash2} />
      </Confirm>
      <Button size="sm" icon={Pencil} onClick={() => setEditing(true)}>
        Edit schedule
      </Button>
    </>
  );
  return (
    <Card title="Schedule" actions={actions}>
      <QueryView query={query}>
        {(schedule) =>
          schedule ? (
            <Summary schedule={schedule} />
          ) : (
            <EmptyState
              icon={CalendarClock}
              title="Not scheduled"
              className="py-4"
              action={<Button onClick={() => setEditing(true)}>Set a schedule</Button>}
            />
          )
        }
      </QueryView>
      {editing && <ScheduleDialog schedule={shown} onClose={() => setEditing(false)} />}
    </Card>
  );
}

function Summary({ schedule }: { schedule: ScheduleView }): ReactNode {
  const { status } = useScript();
  const input = { id: schedule.script_id };
  const enable = useEdit("POST /portal/scripts/{id}/schedule/enable", {
    ...SCHEDULE,
    toastErrors: true,
  });
  // In an emergency it must go off at once, whatever else has changed.
  const disable = useApiMutation("POST /portal/scripts/{id}/schedule/disable", {
    toastErrors: true,
  });
  return (
    <>
      <div className="flex items-start justify-between gap-4">
        <p className="font-medium">{inWords(schedule)}</p>
        <Field inline label="Enabled">
          <Switch
            checked={schedule.enabled}
            onCheckedChange={(on) =>
              on ? enable.mutate({ shown: schedule, input }) : disable.mutate(input)
            }
          />
        </Field>
      </div>
      {schedule.enabled && status === "active" && (
        <NextFires cron={schedule.cron} timezone={schedule.timezone} />
      )}
    </>
  );
}
