import { PorticoError } from "@/lib/kernel/base/errors";
import { explainOutage } from "@/lib/kernel/base/outage";
import type { HttpRequest, HttpResponse, Route } from "./records";
import { errorResponse } from "./responses";

interface RouterObserver {
  onAnswered(template: string, method: string, status: number, seconds: number): void;
  /** Called with an error that a route did not turn into an answer itself. */
  onError(error: unknown, template: string): void;
}

const SLASH = "/".charCodeAt(0);

/** Finds a request's route, and makes sure that it gets an answer and is measured. */
export class Router {
  private readonly routes: Route[];

  constructor(
    routes: readonly Route[],
    private readonly observer: RouterObserver,
  ) {
    this.routes = routes.toSorted((a, b) => b.path.length - a.path.length);
  }

  match(path: string): Route | undefined {
    return this.routes.find(
      (route) =>
        path.startsWith(route.path) &&
        (path.length === route.path.length || path.charCodeAt(route.path.length) === SLASH),
    );
  }

  async answer(route: Route, request: HttpRequest): Promise<HttpResponse> {
    const startedAt = performance.now();
    const template = route.template ?? route.path;
    let response: HttpResponse;
    try {
      response = await route.handle(request);
    } catch (thrown) {
      const error = explainOutage(thrown);
      if (!(error instanceof PorticoError)) this.observer.onError(error, template);
      response = errorResponse(
        error instanceof PorticoError ? error : new PorticoError("internal", "The request failed."),
      );
    }
    const seconds = (performance.now() - startedAt) / 1000;
    this.observer.onAnswered(template, request.method, response.status, seconds);
    return response;
  }
}
