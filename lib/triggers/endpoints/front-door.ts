import { Refusal } from "@/lib/scripts/activity/refusal";
import { PorticoError } from "@/lib/kernel/base/errors";
import { explainOutage } from "@/lib/kernel/base/outage";
import { newRequestId } from "@/lib/kernel/base/request-id";
import type { Revisions } from "@/lib/kernel/db/revisions";
import type { HttpRequest, HttpResponse } from "@/lib/kernel/http/records";
import type { Logger } from "@/lib/kernel/telemetry/logger";
import type { EndpointDirectory, Endpoint } from "./directory";
import { addStandardHeaders, errorAnswer } from "./stages/answers";
import * as cors from "./stages/cors";
import type { Recorder } from "./stages/record";
import { checkMethod } from "./stages/route";

/** A request that has found an enabled endpoint, from an origin and with a method that it allows. */
export interface Visit {
  request: HttpRequest;
  requestId: string;
  endpoint: Endpoint;
  foreignOrigin: string | undefined;
}

/** What lies behind the door: the endpoint's handler, or its challenges. */
interface Destination {
  /** Default: the endpoint's own. */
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
  constructor(private readonly parts: Parts) {}

  async answer(request: HttpRequest, name: string, behind: Destination): Promise<HttpResponse> {
    const { revisions, directory, publicUrl } = this.parts;
    const requestId = newRequestId();
    let visit: Visit | undefined;
    let response: HttpResponse;
    try {
      const reading = revisions.fresh();
      if (reading) await reading;
      const endpoint = directory.loaded(name) ?? (await directory.find(name));
      if (endpoint) {
        const foreignOrigin = cors.foreignOrigin(request, publicUrl);
        visit = { request, requestId, endpoint, foreignOrigin };
      }
      response = visit ? await letIn(visit, behind) : errorAnswer("not_found");
    } catch (error) {
      response =
        visit && error instanceof Refusal
          ? this.refuse(visit, behind, error)
          : this.apologize(error, requestId);
    }
    addStandardHeaders(response, requestId);
    // With the database out of reach there is no visit, and a page must still be able to read its 503.
    const binding = visit?.endpoint.binding ?? directory.lastKnown(name);
    if (binding) cors.addCorsHeaders(response, binding, request.headers.origin);
    return response;
  }

  private refuse(visit: Visit, behind: Destination, refusal: Refusal): HttpResponse {
    const { binding, methods } = visit.endpoint;
    this.parts.recorder.refused(binding, visit.request, visit.requestId, refusal);
    behind.onRefused?.(refusal);
    // This cause tells callers only what they sent, and only they can mend it.
    const message = refusal.reason === "unknown_charset" ? refusal.message : undefined;
    const response = errorAnswer(refusal.code, refusal.retryAfterSeconds, message);
    if (refusal.code === "method_not_allowed") {
      response.headers.allow = (behind.methods ?? methods).join(", ");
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

function letIn(visit: Visit, behind: Destination): HttpResponse | Promise<HttpResponse> {
  const { request, endpoint } = visit;
  const methods = behind.methods ?? endpoint.methods;
  if (!endpoint.binding.enabled) throw new Refusal("endpoint_disabled", "The endpoint is off.");
  cors.checkOrigin(endpoint.binding, visit.foreignOrigin);
  if (cors.isPreflight(request)) return cors.preflightResponse(methods);
  checkMethod(methods, request.method);
  return behind.serve(visit);
}
