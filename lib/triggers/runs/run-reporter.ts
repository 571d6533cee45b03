import { Counter, type Registry } from "prom-client";
import type { Audit } from "@/lib/access/audit/audit-event";
import { messageOf } from "@/lib/kernel/base/errors";
import type { Connections } from "@/lib/platform/connections/connections";
import type { Users } from "@/lib/access/identity/users";
import type { Script, Scripts } from "@/lib/scripts/types";
import type { Logger } from "@/lib/kernel/telemetry/logger";
import type { EndedRun } from "./run-queue";

const MAIL_TIMEOUT_MS = 10_000;
const MAILED_ERROR_LENGTH = 2_000;

interface ReporterParts {
  scripts: Scripts;
  users: Users;
  connections: Connections;
  audit: Audit;
  registry: Registry;
  log: Logger;
  baseUrl(): string;
}

/** Tells the audit log, the metrics and, when a schedule has failed, its owner how a run ended. */
export class RunReporter {
  private readonly ended: Counter<"trigger" | "status">;
  private readonly mailing = new Set<Promise<void>>();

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
    const gaveUp = status === "failed" || (status === "interrupted" && !run.retried);
    if (trigger !== "schedule" || !gaveUp) return;

    // A slow mail server must not hold a run's place, or delay the renewal of leases.
    const mailing = this.mailOwner(script, run, error ?? "")
      .catch((cause: unknown) => {
        this.parts.log.warn({ run_id: id }, `Could not mail the failure: ${messageOf(cause)}`);
      })
      .finally(() => this.mailing.delete(mailing));
    this.mailing.add(mailing);
  }

  async flush(): Promise<void> {
    await Promise.all(this.mailing);
  }

  private async mailOwner(script: Script, run: EndedRun, error: string): Promise<void> {
    const { connections, users, baseUrl } = this.parts;
    const sender = await connections.noticeSender();
    const owner = await users.byId(script.ownerId);
    if (!sender || !owner || owner.disabled) return;
    const outcome = run.status === "failed" ? "failed" : "was interrupted";
    const mail = {
      to: [owner.email],
      subject: `Portico: the scheduled run of ${script.name} ${outcome}`,
      text: [
        `The run of ${script.name} for ${run.fireTime?.toISOString()} ${outcome}:`,
        error.slice(0, MAILED_ERROR_LENGTH),
        `${baseUrl()}/automations/${script.id}/runs/${run.id}`,
      ].join("\n\n"),
    };
    const connection = await connections.open(sender, "smtp", "portico");
    await connection.use(AbortSignal.timeout(MAIL_TIMEOUT_MS), (driver, signal) =>
      driver.send(mail, signal),
    );
  }
}
