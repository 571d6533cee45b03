"use client";
import { useMutation } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { type ReactNode, useRef } from "react";
import { api, describeError } from "@/components/api/client";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { formatDuration } from "@/components/ui/format";
import { Notice } from "@/components/ui/notice";
import { loadSolver } from "./solver";

/** Goes the way of a visitor's page, and gives the time that solving took. */
async function passCheck(container: HTMLElement | null): Promise<number> {
  const solver = await loadSolver();
  const challenge = await api("POST /admin/settings/bot-check/challenge", {});
  const startedAt = performance.now();
  const answer = await solver.solve(challenge, { container });
  const solvedInMs = performance.now() - startedAt;
  const { passed, reason } = await api("POST /admin/settings/bot-check/verify", { answer });
  if (!passed) throw new Error(reason ?? "The answer was refused.");
  return solvedInMs;
}

export function Trial({ unsaved }: { unsaved: boolean }): ReactNode {
  const widget = useRef<HTMLDivElement>(null);
  const trial = useMutation({ mutationFn: () => passCheck(widget.current) });
  return (
    <Card
      title="Trial"
      actions={
        <Button
          icon={Play}
          disabled={unsaved}
          loading={trial.isPending}
          onClick={() => trial.mutate()}
        >
          Try it
        </Button>
      }
    >
      <p className="text-muted">
        {unsaved
          ? "Save your changes first: a trial uses the saved settings."
          : "Solves a check in this browser, as a visitor would, and has the server verify it. No endpoint is called."}
      </p>
      <div ref={widget} className="empty:hidden" />
      {trial.isSuccess && (
        <Notice tone="success">Passed. It took {formatDuration(trial.data)} to solve.</Notice>
      )}
      {trial.error && (
        <Notice tone="danger" title="The check did not pass">
          {describeError(trial.error)}
        </Notice>
      )}
    </Card>
  );
}
