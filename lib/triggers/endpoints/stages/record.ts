import { Counter } from "prom-client";
import type { Activity } from "@/lib/scripts/activity/activity";
import type { Refusal } from "@/lib/scripts/activity/refusal";
import type { Audit } from "@/lib/access/audit/audit-event";
import type { Actor } from "@/lib/kernel/base/actor";
import type { HttpRequest } from "@/lib/kernel/http/records";
import { ENDPOINT_SOURCE } from "@/lib/scripts/activity/schemas";
import { errorWithoutValues } from "@/lib/scripts/keeping/without-values";
import type { ScriptVersion } from "@/lib/scripts/types";
import { DurationHistogram } from "@/lib/kernel/telemetry/durations";
import type { Metrics } from "@/lib/kernel/telemetry/metrics";
import type { Binding } from "../binding";
import type { Route } from "../router";
import type { HandledRequest } from "./execute";
import type { Received } from "./handler-request";

export interface Handled {
  binding: Binding;
  route: Route;
  version: ScriptVersion;
  requestId: string;
  received: Received;
  execution: HandledRequest;
  durationMs: number;
}

const MAX_PATH_LENGTH = 1_024;

interface Description {
  toolName: string;
  parameters: Record<string, unknown>;
}

function haveSameFields(one: Record<string, unknown>, other: Record<string, unknown>): boolean {
  for (const name in other) if (one[name] !== other[name]) return false;
  return true;
}

/** Leaves each request's traces: its metrics, and its audit row or its refusal. */
export class Recorder {
  private readonly requests: Counter<"endpoint" | "status_class">;
  private readonly durations: DurationHistogram<"endpoint">;
  private readonly refusals: Counter<"endpoint" | "reason">;
  /** By caller, or by binding where there is none. */
  private readonly lastDescriptions = new WeakMap<object, Description>();

  constructor(
    private readonly activity: Activity,
    private readonly audit: Audit,
    private readonly metrics: Metrics,
  ) {
    this.requests = new Counter({
      name: "endpoint_requests_total",
      help: "Requests that a handler ran for.",
      labelNames: ["endpoint", "status_class"],
      registers: [metrics.registry],
    });
    this.durations = new DurationHistogram(
      metrics.registry,
      "endpoint_request_duration_seconds",
      "Time to answer a request that a handler ran for.",
      ["endpoint"],
    );
    this.refusals = new Counter({
      name: "endpoint_refusals_total",
      help: "Requests to an endpoint that reached no handler.",
      labelNames: ["endpoint", "reason"],
      registers: [metrics.registry],
    });
  }

  refused(
    binding: Binding,
    request: HttpRequest,
    requestId: string,
    refusal: Refusal,
    route?: string,
  ): void {
    const { scriptId, endpoint } = binding;
    const { method, path } = request;
    this.refusals.inc({ endpoint, reason: refusal.reason });
    if (refusal.code === "rate_limited") this.metrics.rateLimited.inc({ limiter: "endpoint" });
    this.activity.traffic.countRefused(scriptId, ENDPOINT_SOURCE, route);
    this.activity.refusals.note({ scriptId, requestId, method, path }, refusal);
  }

  handled(handled: Handled, operator: Actor | undefined): void {
    const { endpoint } = handled.binding;
    const { status } = handled.execution.response;
    this.requests.inc({ endpoint, status_class: `${Math.floor(status / 100)}xx` });
    this.durations.observe({ endpoint }, handled.durationMs / 1000);
    this.writeAuditRow(handled, operator);
  }

  private writeAuditRow(handled: Handled, operator: Actor | undefined): void {
    const { binding, version, execution } = handled;
    const { error } = execution;
    const { toolName, parameters } = this.describe(handled, operator);
    this.audit.record({
      source: "endpoint",
      eventKind: "endpoint_request",
      toolName,
      principal: version.actor.principal,
      sessionId: handled.requestId,
      userId: version.actor.userId,
      success: execution.response.status < 500,
      error: (error && !binding.capture_failures ? errorWithoutValues(error) : error)?.message,
      durationMs: handled.durationMs,
      parameters,
    });
  }

  /** A caller's next request is usually like its last, and the log then need not write it anew. */
  private describe(handled: Handled, operator: Actor | undefined): Description {
    const { binding, version, received, execution } = handled;
    const parameters = {
      endpoint: binding.endpoint,
      script: version.name,
      version: version.number,
      method: received.request.method,
      // A path can hold as much of the caller's data as a body.
      path: binding.capture_failures ? received.request.path.slice(0, MAX_PATH_LENGTH) : undefined,
      route: handled.route.name,
      status: execution.response.status,
      auth_mode: binding.auth_mode,
      caller: received.caller,
      console_user: operator?.email,
    };
    const subject = received.caller ?? binding;
    const last = this.lastDescriptions.get(subject);
    if (last && haveSameFields(last.parameters, parameters)) return last;
    const toolName = `endpoint:${binding.endpoint}`;
    const description = { toolName, parameters: Object.freeze(parameters) };
    this.lastDescriptions.set(subject, description);
    return description;
  }
}
