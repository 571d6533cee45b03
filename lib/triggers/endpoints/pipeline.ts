import { Refusal } from "@/lib/scripts/activity/refusal";
import type { Audit } from "@/lib/access/audit/audit-event";
import type { Actor } from "@/lib/kernel/base/actor";
import type { HttpRequest, HttpResponse, Route } from "@/lib/kernel/http/records";
import type { Script, Scripts, ScriptVersion } from "@/lib/scripts/types";
import { whyRolesAreLost } from "@/lib/scripts/running/lost-roles";
import type { FrontDoor, Visit } from "./front-door";
import type { RequestLog } from "./history/request-log";
import { authenticate, type AuthParts } from "./stages/authenticate";
import { parseBody, receiveBody, usualContent } from "./stages/body";
import { execute, type HandledRequest } from "./stages/execute";
import { toSent } from "./stages/handler-request";
import type { Handled, Recorder } from "./stages/record";
import { checkRouteRoles, MOUNT, splitPath } from "./stages/route";

const NO_BODY = Buffer.alloc(0);

/** An administrator who sends a request from the console, and sees what a caller does not. */
interface Operator {
  actor: Actor;
  onExecuted(execution: HandledRequest): void;
  onRefused(refusal: Refusal): void;
}

interface Parts extends AuthParts {
  door: FrontDoor;
  scripts: Scripts;
  audit: Audit;
  recorder: Recorder;
  history: RequestLog;
}

function runnableVersion(script: Script | null, caller: Actor | undefined): ScriptVersion {
  if (script?.status !== "active") {
    throw new Refusal("script_inactive", `The script is ${script?.status ?? "deleted"}.`);
  }
  const lost = caller && whyRolesAreLost(caller, script.version);
  if (lost) throw new Refusal("roles_lost", lost);
  return script.version;
}

/**
 * Takes a request to its handler. The order is what keeps one caller from costing the others:
 * every cheap check comes before the endpoint's `rate_limit` is spent and a bot-check answer is
 * used up, and the costly work of inflating and parsing a body comes after.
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
    const { binding, router, limits } = visit.endpoint;

    const { route, parameters } = router.find(request.method, rest);
    visit.route = route.name;
    limits.checkRequest(binding, clock.now());
    const arrival = { request, foreignOrigin, operator: operator?.actor };
    // The usual request has little to wait for, and an `await` costs even when its value is at hand.
    const proving = authenticate(this.parts, binding, arrival);
    const credentials = proving instanceof Promise ? await proving : proving;
    const { caller, actor, checkBody, readOnly } = credentials;
    if (route.allowedRoles) checkRouteRoles(route, actor);
    if (actor) limits.spendCaller(binding, actor, clock.now());

    const sent = request.isBodiless ? NO_BODY : await receiveBody(request, binding.max_body_bytes);
    const checked = checkBody && (await checkBody(sent));
    if (checked?.handshake) return checked.handshake;
    const ticket = checked?.ticket ?? credentials.ticket;
    const version = runnableVersion(await scripts.get(binding.scriptId), actor);
    if (!audit.hasRoom()) throw new Refusal("overloaded", "The audit log is behind.", 1);
    if (ticket?.confirm) {
      limits.spendProviderCall(binding, clock.now());
      await ticket.confirm();
    }

    limits.spendRequest(binding, clock.now());
    let redeemed = false;
    try {
      if (ticket) await ticket.redeem();
      redeemed = true;
      const startedAt = performance.now();
      const body = checked?.body ?? sent;
      const content =
        usualContent(body, request.headers) ??
        (await parseBody(body, request.headers, binding.max_body_bytes));
      const received = { request: checked?.head ?? request, parameters, content, caller };
      if (route.schemas) await this.checkSchemas({ binding, route, version, requestId, received });
      const call = { route, requestId, readOnly };
      const execution = await execute(scripts, binding, version, received, call);
      const durationMs = performance.now() - startedAt;
      const handled = { binding, route, version, requestId, received, execution, durationMs };
      recorder.handled(handled, operator?.actor);
      if (binding.history_days > 0) this.parts.history.note(handled);
      operator?.onExecuted(execution);
      return execution.response;
    } catch (error) {
      // For a request that had nothing to prove, its share is the only limit on what it can cost.
      if (caller || ticket) limits.refundRequest();
      // A refusal means that no handler ran, so the caller may try again with the same answer.
      if (redeemed && error instanceof Refusal) await ticket?.giveBack?.();
      throw error;
    }
  }

  private async checkSchemas(request: Omit<Handled, "execution" | "durationMs">): Promise<void> {
    try {
      await request.route.schemas?.checkRequest(toSent(request.received));
    } catch (error) {
      const isKept = error instanceof Refusal && request.binding.history_days > 0;
      if (isKept) this.parts.history.noteMisfit(request, error);
      throw error;
    }
  }
}
