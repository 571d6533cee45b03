import { Counter, type Registry } from "prom-client";
import type { Audit } from "@/lib/access/audit/audit-event";
import { causeOf } from "@/lib/scripts/activity/failure-log";
import { RUN_SOURCE } from "@/lib/scripts/activity/schemas";
import type { Alerts } from "@/lib/scripts/alerts/alerts";
import type { Scripts } from "@/lib/scripts/types";
import { withoutQuotedCalls } from "./journal/shown";
import type { EndedRun } from "./run-queue";

interface ReporterParts {
  scripts: Scripts;
  alerts: Alerts;
  audit: Audit;
  registry: Registry;
}

/** Tells the audit log, the metrics and the alerts how a run ended. */
export class RunReporter {
  private readonly ended: Counter<"trigger" | "status">;

  constructor(private readonly parts: ReporterParts) {
    this.ended = new Counter({
      name: "script_runs_total",
      help: "Runs that were started and have ended.",
      labelNames: ["trigger", "status"],
      registers: [parts.registry],
    });
  }

  async report(run: EndedRun, error: string | undefined): Promise<void> {
    const { id, trigger, status, version } = run;
    this.ended.inc({ trigger, status });
    this.alert(run, withoutQuotedCalls(error ?? ""));
    const script = await this.parts.scripts.get(run.scriptId);
    if (!script) return;
    this.parts.audit.record({
      source: "script",
      eventKind: "script_run",
      toolName: `run:${script.name}`,
      principal: script.version.actor.principal,
      sessionId: id,
      success: status === "succeeded",
      error,
      parameters: { script: script.name, version, trigger, status },
    });
  }

  private alert(run: EndedRun, message: string): void {
    const { alerts } = this.parts;
    const { id, scriptId, status, version, function: name } = run;
    if (status === "succeeded") return alerts.succeeded(scriptId, RUN_SOURCE, name, version);
    const interrupted = status === "interrupted";
    if (run.retried || !(interrupted || status === "failed")) return;
    const page = `/automations/${scriptId}/runs/${id}`;
    const cause = causeOf(message);
    alerts.failed({
      scriptId,
      source: RUN_SOURCE,
      name,
      version,
      cause,
      message,
      page,
      interrupted,
    });
  }
}
