import { Refusal } from "@/lib/scripts/activity/refusal";
import { PorticoError } from "@/lib/kernel/base/errors";
import { explainOutage } from "@/lib/kernel/base/outage";
import { newRequestId } from "@/lib/kernel/base/request-id";
import type { Revisions } from "@/lib/kernel/db/revisions";
import type { HttpRequest, HttpResponse } from "@/lib/kernel/http/records";
import type { Logger } from "@/lib/kernel/telemetry/logger";
import type { EndpointDirectory, Endpoint } from "./directory";
import { addStandardHeaders, errorAnswer, refusalAnswer, showErrorAsPage } from "./stages/answers";
import { isPreflight } from "@/lib/kernel/http/preflight";
import * as cors from "./stages/cors";
import type { Recorder } from "./stages/record";
import { checkMethod, splitPath } from "./stages/route";

/** A request that has found an enabled endpoint, from an origin that it allows. */
export interface Visit {
  request: HttpRequest;
  requestId: string;
  endpoint: Endpoint;
  foreignOrigin: string | undefined;
  /** The name of its route, once that is found. */
  route: string | undefined;
}

/** What lies behind the door: the endpoint's handler, or its challenges. */
interface Destination {
  /** Default: those of the endpoint's routes, which `serve` then checks. */
  methods?: readonly string[];
  /** It turns a request away by throwing a `Refusal`. */
  serve(visit: Visit): Promise<HttpResponse>;
  onRefused?(refusal: Refusal): void;
}

interface Parts {
  revisions: Revisions;
  directory: EndpointDirectory;
  recorder: Recorder;
  publicUrl: string | undefined;
  log: Logger;
}

/**
 * The first and last steps of every request that names an endpoint. Whatever happens between them,
 * the caller gets an answer with the standard and CORS headers, and learns nothing of a cause.
 */
export class FrontDoor {
  /** The requests that have been let in, and have no answer yet. */
  private inside = 0;

  constructor(private readonly parts: Parts) {}

  async answer(request: HttpRequest, name: string, behind: Destination): Promise<HttpResponse> {
    const { revisions, directory, publicUrl } = this.parts;
    const requestId = newRequestId();
    let visit: Visit | undefined;
    let response: HttpResponse;
    try {
      const reading = revisions.fresh(this.inside);
      if (reading) await reading;
      const endpoint = directory.loaded(name) ?? (await directory.find(name));
      if (endpoint) {
        const foreignOrigin = cors.foreignOrigin(request, publicUrl);
        visit = { request, requestId, endpoint, foreignOrigin, route: undefined };
        this.inside++;
      }
      response = visit ? await letIn(visit, behind) : errorAnswer("not_found");
    } catch (error) {
      response =
        visit && error instanceof Refusal
          ? this.refuse(visit, behind, error)
          : this.apologize(error, requestId);
    } finally {
      if (visit) this.inside--;
    }
    showErrorAsPage(response, request, requestId);
    addStandardHeaders(response, requestId);
    // With the database out of reach there is no visit, and a page must still be able to read its 503.
    const binding = visit?.endpoint.binding ?? directory.lastKnown(name);
    if (binding) cors.addCorsHeaders(response, binding, request.headers.origin);
    return response;
  }

  private refuse(visit: Visit, behind: Destination, refusal: Refusal): HttpResponse {
    const { binding } = visit.endpoint;
    this.parts.recorder.refused(binding, visit.request, visit.requestId, refusal, visit.route);
    behind.onRefused?.(refusal);
    const response = refusalAnswer(refusal);
    if (refusal.code === "method_not_allowed") {
      response.headers.allow = methodsOf(visit, behind).join(", ");
    }
    if (refusal.code === "unauthenticated" && binding.auth_mode === "signed_in") {
      response.headers["www-authenticate"] = "Bearer";
    }
    return response;
  }

  /** For a fault of Portico's own, such as a database that cannot be reached. */
  private apologize(thrown: unknown, requestId: string): HttpResponse {
    const error = explainOutage(thrown);
    if (error instanceof PorticoError) return errorAnswer(error.code, error.retryAfterSeconds);
    this.parts.log.error({ err: error, request_id: requestId }, "An endpoint's request failed");
    return errorAnswer("unavailable", 1);
  }
}

function methodsOf({ request, endpoint }: Visit, behind: Destination): readonly string[] {
  return behind.methods ?? endpoint.router.methodsAt(splitPath(request.path).rest);
}

function letIn(visit: Visit, behind: Destination): HttpResponse | Promise<HttpResponse> {
  const { request, endpoint } = visit;
  if (!endpoint.binding.enabled) throw new Refusal("endpoint_disabled", "The endpoint is off.");
  cors.checkOrigin(endpoint.binding, visit.foreignOrigin);
  if (isPreflight(request)) return cors.allowMethods(methodsOf(visit, behind));
  if (behind.methods) checkMethod(behind.methods, request.method);
  return behind.serve(visit);
}
