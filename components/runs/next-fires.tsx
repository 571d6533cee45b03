"use client";
import cronstrue from "cronstrue";
import type { ReactNode } from "react";
import { describeError } from "@/components/api/client";
import { useApiQuery } from "@/components/api/hooks";
import { useScript } from "@/components/scripts/script-context";
import { Section } from "@/components/ui/card";
import { Time } from "@/components/ui/time";
import { calendarNotes } from "./recurrence";

interface Timing {
  cron: string;
  timezone: string;
}

export function inWords({ cron, timezone }: Timing): string {
  try {
    return `${cronstrue.toString(cron, { verbose: true })} (${timezone})`;
  } catch {
    // The scheduler knows a few forms that cronstrue does not.
    return `${cron} (${timezone})`;
  }
}

const FORMAT: Intl.DateTimeFormatOptions = {
  weekday: "short",
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
  timeZoneName: "short",
};

/** The server's own next five fires, in the reader's zone. */
export function NextFires({ cron, timezone }: Timing): ReactNode {
  const preview = useApiQuery(
    "GET /portal/schedules/preview",
    { cron, timezone },
    { keepPrevious: true, refetchInterval: 30_000 },
  );
  const second = cron.trim().split(/\s+/).length > 5 ? "2-digit" : undefined;
  const { status } = useScript();
  const title =
    status === "active"
      ? "Next five runs, in your time"
      : "When it would run, were the script active";
  return (
    <Section title={title}>
      {preview.error ? (
        <p className="text-muted">{describeError(preview.error)}</p>
      ) : (
        <ol className="flex min-h-29 flex-col gap-1 tabular-nums">
          {preview.data?.fires.map((fire) => (
            <li key={fire} className="flex justify-between gap-3">
              {new Date(fire).toLocaleString(undefined, { ...FORMAT, second })}
              <span className="text-muted">
                <Time value={fire} />
              </span>
            </li>
          ))}
        </ol>
      )}
      {calendarNotes(cron).map((note) => (
        <p key={note} className="mt-2 text-xs text-muted">
          {note}
        </p>
      ))}
    </Section>
  );
}
