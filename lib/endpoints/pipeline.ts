import { Refusal } from "@/lib/activity/refusal";
import type { Audit } from "@/lib/audit/audit-event";
import type { Actor } from "@/lib/base/actor";
import type { HttpRequest, HttpResponse, Route } from "@/lib/http/records";
import type { Script, Scripts, ScriptVersion } from "@/lib/scripts/types";
import type { FrontDoor, Visit } from "./front-door";
import { authenticate, type AuthParts, type Credentials } from "./stages/authenticate";
import { parseBody, receiveBody } from "./stages/body";
import { execute, type Execution } from "./stages/execute";
import type { Received } from "./stages/handler-request";
import type { Recorder } from "./stages/record";
import { matchPath, MOUNT, splitPath } from "./stages/route";

/** An administrator who sends a request from the console, and sees what a caller does not. */
export interface Operator {
  actor: Actor;
  onExecuted(execution: Execution): void;
  onRefused(refusal: Refusal): void;
}

interface Parts extends AuthParts {
  door: FrontDoor;
  scripts: Scripts;
  audit: Audit;
  recorder: Recorder;
}

function runnableVersion(script: Script | null): ScriptVersion {
  if (script?.status === "active") return script.version;
  throw new Refusal("script_inactive", `The script is ${script?.status ?? "deleted"}.`);
}

/**
 * Takes a request to its handler. The order is what keeps one caller from costing the others:
 * every check that can refuse for free comes before the endpoint's `rate_limit` is spent, and a
 * bot-check answer is used up last of all.
 */
export class Pipeline {
  readonly route: Route = {
    path: MOUNT,
    template: `${MOUNT}/{name}/{rest...}`,
    handle: (request) => this.answer(request),
  };

  constructor(private readonly parts: Parts) {}

  answer(request: HttpRequest, operator?: Operator): Promise<HttpResponse> {
    const { name, rest } = splitPath(request.path);
    return this.parts.door.answer(request, name, {
      serve: (visit) => this.serve(visit, rest, operator),
      onRefused: operator?.onRefused,
    });
  }

  private async serve(visit: Visit, rest: string, operator?: Operator): Promise<HttpResponse> {
    const { scripts, audit, recorder, clock } = this.parts;
    const { request, requestId, foreignOrigin } = visit;
    const { binding, template, limits } = visit.endpoint;

    const parameters = matchPath(template, rest);
    limits.checkRequest(binding, clock.now());
    const arrival = { request, foreignOrigin, operator: operator?.actor };
    const credentials = await authenticate(this.parts, binding, arrival);
    if (credentials.actor) limits.spendCaller(binding, credentials.actor, clock.now());

    const sent = await receiveBody(request, binding.max_body_bytes);
    credentials.checkBody?.(sent);
    const content = await parseBody(sent, request.headers, binding.max_body_bytes);
    const received: Received = { request, parameters, content, caller: credentials.caller };

    const version = runnableVersion(await scripts.get(binding.scriptId));
    if (!audit.hasRoom()) throw new Refusal("overloaded", "The audit log is behind.", 1);
    const startedAt = performance.now();
    const execution = await this.admit(visit, credentials, () =>
      execute(scripts, binding, version, received, requestId),
    );
    const durationMs = performance.now() - startedAt;
    await recorder.handled({
      binding,
      version,
      requestId,
      received,
      execution,
      durationMs,
      operator: operator?.actor,
    });
    operator?.onExecuted(execution);
    return execution.response;
  }

  /** Spends the request's share, and gives it back if the request reaches no handler after all. */
  private async admit(
    { endpoint: { binding, limits } }: Visit,
    { ticket, actor }: Credentials,
    run: () => Promise<Execution>,
  ): Promise<Execution> {
    const { clock } = this.parts;
    if (ticket?.confirm) {
      limits.spendProviderCall(binding, clock.now());
      await ticket.confirm();
    }
    limits.spendRequest(binding, clock.now());
    try {
      if (ticket) await ticket.redeem();
      return await run();
    } catch (error) {
      limits.refund(actor);
      throw error;
    }
  }
}
