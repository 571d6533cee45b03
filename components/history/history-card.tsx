"use client";
import Link from "next/link";
import type { ReactNode } from "react";
import { useEdit } from "@/components/api/edits";
import type { Binding } from "@/components/endpoint/use-binding";
import { useMe } from "@/components/shell/session";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { plural } from "@/components/ui/format";

const DEFAULT_DAYS = 7;

export const WHAT_HISTORY_IS =
  "It keeps requests with their answers, encrypted and without credentials. You can search them, and check an edit against them before you save it.";

/** The one click that turns history on, or else who or what stands in its way. */
export function KeepHistoryButton({ binding }: { binding: Binding }): ReactNode {
  const { isAdmin } = useMe();
  const keep = useEdit("PUT /portal/scripts/{id}/endpoint", {
    read: "GET /portal/scripts/{id}/endpoint",
    toValues: ({ capture_failures }) => ({ capture_failures }),
    success: "Requests are kept from now on",
    toastErrors: true,
  });
  if (!isAdmin) return <p className="text-muted">An administrator can turn it on.</p>;
  if (!binding.capture_failures) {
    return <p className="text-muted">This endpoint is set to store no requests.</p>;
  }
  const input = ({ failures, warnings, ...current }: Binding) => ({
    ...current,
    id: current.script_id,
    history_days: current.history_days || DEFAULT_DAYS,
  });
  return (
    <Button
      size="sm"
      loading={keep.isPending}
      onClick={() => keep.mutate({ shown: binding, input })}
    >
      Keep {DEFAULT_DAYS} days of requests
    </Button>
  );
}

export function HistoryCard({ binding }: { binding: Binding }): ReactNode {
  const days = binding.history_days;
  const requests = (
    <Button asChild size="sm">
      <Link href={`/automations/${binding.script_id}/requests`}>Search them</Link>
    </Button>
  );
  return (
    <Card title="History" actions={days > 0 ? requests : <KeepHistoryButton binding={binding} />}>
      <p className="text-muted">
        {days > 0
          ? `Requests are kept for ${plural(days, "day")}, and the editor checks each save against them. Edit the binding to change that.`
          : `History is off. ${WHAT_HISTORY_IS}`}
      </p>
    </Card>
  );
}
