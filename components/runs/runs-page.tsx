"use client";
import { CalendarClock, Play } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useApiList } from "@/components/api/hooks";
import { OpenEditorButton } from "@/components/scripts/open-editor-button";
import { useScript } from "@/components/scripts/script-context";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Code } from "@/components/ui/code";
import { Select } from "@/components/ui/input";
import { Notice } from "@/components/ui/notice";
import { PageBody } from "@/components/ui/page";
import { EmptyState } from "@/components/ui/states";
import { useUrlState } from "@/components/ui/use-url-state";
import type { RunStatus } from "@/lib/triggers/runs/schemas";
import { LatestOutputsCard } from "./outputs";
import { RunNowDialog } from "./run-dialog";
import { RUN_STATUS_OPTIONS } from "./run-labels";
import { RUN_COLUMNS, RunTable } from "./run-table";
import { RunsAtOnceCard } from "./runs-at-once-card";
import { ScheduleCard } from "./schedule-card";

export function RunsPage(): ReactNode {
  const script = useScript();
  const [{ status }, setUrl] = useUrlState({ status: "" });
  const [starting, setStarting] = useState(false);
  const runs = useApiList(
    "GET /portal/scripts/{id}/runs",
    { id: script.id, limit: 25, status: (status as RunStatus) || undefined },
    { refetchInterval: 2000 },
  );
  const hasMain = script.functions.some(({ name }) => name === "main");
  if (!hasMain && !status && runs.data?.length === 0) {
    return (
      <EmptyState
        icon={CalendarClock}
        title="This script has nothing to run"
        className="mt-10"
        action={<OpenEditorButton />}
      >
        Define <Code>main()</Code> and save. Then it can be run from here, or on a schedule.
      </EmptyState>
    );
  }
  const isActive = script.status === "active";
  const actions = (
    <>
      <Select
        aria-label="Status"
        options={RUN_STATUS_OPTIONS}
        value={status}
        onChange={(event) => setUrl({ status: event.target.value })}
      />
      <Button
        variant="primary"
        icon={Play}
        disabled={!hasMain || !isActive || !script.within_reach}
        onClick={() => setStarting(true)}
      >
        Run now
      </Button>
    </>
  );
  return (
    <PageBody>
      {!isActive && (
        <Notice tone="warning">
          The script is {script.status}, so it does not run, by hand or on a schedule.
        </Notice>
      )}
      <div className="grid items-start gap-4 xl:grid-cols-[minmax(0,1fr)_24rem]">
        <div className="flex min-w-0 flex-col gap-4 xl:order-last">
          {hasMain && <ScheduleCard />}
          <RunsAtOnceCard />
          <LatestOutputsCard />
        </div>
        <Card flush title="Runs" actions={actions}>
          <RunTable
            runs={runs}
            columns={Object.values(RUN_COLUMNS)}
            empty={<EmptyState title={status ? "No run matches" : "It has not run yet"} />}
          />
        </Card>
      </div>
      {starting && <RunNowDialog onClose={() => setStarting(false)} />}
    </PageBody>
  );
}
