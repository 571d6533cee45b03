import { PorticoError } from "@/lib/kernel/base/errors";
import type { HttpRequest, HttpResponse } from "@/lib/kernel/http/records";
import { errorResponse } from "@/lib/kernel/http/responses";
import type { Router } from "@/lib/kernel/http/router";
import { fromWebRequest, toWebResponse } from "@/lib/kernel/http/web-adapter";

/** The routes as Next.js's route handlers call them. */
export class WebRuntime {
  private readonly inFlight = new Set<Promise<unknown>>();
  private stopping = false;

  constructor(private readonly router: Router) {}

  async answer(webRequest: Request): Promise<Response> {
    const answering = this.route(fromWebRequest(webRequest));
    this.inFlight.add(answering);
    const response = toWebResponse(await answering.finally(() => this.inFlight.delete(answering)));
    // Next.js waits for every connection, and a busy caller would keep its own open for ever.
    if (this.stopping) response.headers.set("connection", "close");
    return response;
  }

  beginStop(): void {
    this.stopping = true;
  }

  /** Also waits for handlers whose callers have gone, which Next.js no longer knows of. */
  async idle(): Promise<void> {
    while (this.inFlight.size > 0) await Promise.allSettled(this.inFlight);
  }

  private async route(request: HttpRequest): Promise<HttpResponse> {
    const route = this.router.match(request.path);
    if (route) return this.router.answer(route, request);
    return errorResponse(new PorticoError("not_found", "There is nothing at this address."));
  }
}
