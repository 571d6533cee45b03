import { randomUUID } from "node:crypto";
import { unescape } from "node:querystring";
import { API_ROOT } from "@/lib/kernel/api/route-table";
import type { Actor } from "@/lib/kernel/base/actor";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { HttpRequest, HttpResponse, Route } from "@/lib/kernel/http/records";
import { errorResponse, textResponse } from "@/lib/kernel/http/responses";
import type { Invoker } from "@/lib/kernel/operations/invoker";
import { DOWNLOAD_ROUTE, type outputOperations } from "./operations";
import { FILE_TYPES } from "./output-file";

/** A page may draw its data with its own scripts. It has no origin, and can load or post nothing. */
const SANDBOX = [
  "sandbox allow-scripts",
  "default-src 'none'",
  "script-src 'unsafe-inline'",
  "style-src 'unsafe-inline'",
  "img-src data:",
  "font-src data:",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'self'",
].join("; ");

const PATH = /^\/outputs\/([\w-]+)\/((?:[^/%]|%(?!00))+)$/;

interface ViewParts {
  invoker: Invoker<ReturnType<typeof outputOperations>>;
  identify(request: HttpRequest): Promise<Actor | null>;
  baseUrl(request: HttpRequest): string;
}

/** Shows an output in the browser, to whoever may download it. */
export function outputViewRoute({ invoker, identify, baseUrl }: ViewParts): Route {
  async function show(request: HttpRequest): Promise<HttpResponse> {
    const [, id, name] = PATH.exec(request.path) ?? [];
    if (!id || !name || !["GET", "HEAD"].includes(request.method)) {
      throw new PorticoError("not_found", "There is no such output.");
    }
    const version = new URLSearchParams(request.query).get("version") ?? undefined;
    const input = { id, name: unescape(name), version };
    const context = { requestId: randomUUID(), baseUrl: baseUrl(request) };
    const file = await invoker.invoke(DOWNLOAD_ROUTE, input, await identify(request), context);
    if (!file.contentType.endsWith("; charset=utf-8")) {
      // A workbook or raw bytes, which are no text to show.
      const location = `${API_ROOT}/portal/scripts/${id}/outputs/${name}?${request.query}`;
      if (file.body instanceof ReadableStream) await file.body.cancel();
      return { status: 302, headers: { location }, body: "" };
    }
    const isPage = file.contentType === FILE_TYPES.html.contentType;
    const { headers } = textResponse(200, FILE_TYPES[isPage ? "html" : "text"].contentType, "");
    headers["content-security-policy"] = SANDBOX;
    headers["referrer-policy"] = "no-referrer";
    return { status: 200, headers, body: file.body };
  }

  return {
    path: "/outputs",
    template: "/outputs/{id}/{name}",
    handle: (request) =>
      show(request).catch((error: unknown) => {
        if (error instanceof PorticoError) return errorResponse(error);
        throw error;
      }),
  };
}
