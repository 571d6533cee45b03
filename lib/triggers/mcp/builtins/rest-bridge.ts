import { isUtf8 } from "node:buffer";
import { Readable } from "node:stream";
import type { ReadableStream as NodeReadableStream } from "node:stream/web";
import { readInput } from "@/lib/kernel/api/read-input";
import { API_ROOT, RouteTable } from "@/lib/kernel/api/route-table";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Data, DataRecord } from "@/lib/kernel/data/data";
import { stringifyJson } from "@/lib/kernel/data/json";
import { madeRequest } from "@/lib/kernel/http/made-request";
import { readBody } from "@/lib/kernel/http/read-body";
import type { HttpRequest } from "@/lib/kernel/http/records";
import type { Invoker } from "@/lib/kernel/operations/invoker";
import { Download } from "@/lib/kernel/operations/operation";
import { builtIn, type CallContext, type BuiltInTool } from "@/lib/platform/tool";
import { asRecord } from "@/lib/kernel/data/objects";
import { toData } from "./to-data";

export const REST_BRIDGE = "rest_api_call";

const MAX_DOWNLOAD_BYTES = 10 * 1024 * 1024;

/** The request that these arguments stand for, so that the REST API's own rules read it. */
function toRequest(args: DataRecord): HttpRequest {
  const [, path = "", written = ""] = /^\/?([^?]*)\??(.*)$/s.exec(args.path as string) ?? [];
  const query = new URLSearchParams(written);
  for (const [name, value] of Object.entries(asRecord(args.query) ?? {})) {
    if (value !== null) query.set(name, typeof value === "string" ? value : stringifyJson(value));
  }
  const body = args.body === undefined ? "" : stringifyJson(args.body);
  const head = {
    method: (args.method as string | undefined) ?? "GET",
    path: `/${path}`.startsWith(`${API_ROOT}/`) ? `/${path}` : `${API_ROOT}/${path}`,
    query: query.toString(),
    headers: {},
  };
  return madeRequest(head, Buffer.from(body));
}

function textOrBase64(bytes: Buffer): Data {
  return isUtf8(bytes) ? bytes.toString() : { base64: bytes.toString("base64") };
}

async function contentOf({ body }: Download): Promise<Data> {
  if (!(body instanceof ReadableStream)) return textOrBase64(Buffer.from(body));
  const stream = Readable.fromWeb(body as NodeReadableStream<Uint8Array>);
  try {
    return textOrBase64(await readBody(stream, undefined, MAX_DOWNLOAD_BYTES));
  } catch (cause) {
    throw new PorticoError("too_large", "The file could not be read within 10 MiB.", { cause });
  } finally {
    stream.destroy();
  }
}

export function restBridge(invoker: Invoker, baseUrl: () => string): BuiltInTool {
  let routes: RouteTable | undefined;

  async function send(request: HttpRequest, { actor, sessionId }: CallContext): Promise<Data> {
    if (request.method === "GET" && request.path === `${API_ROOT}/`) {
      const summaries = Object.entries(invoker.table).map(([route, { summary }]) => [
        route,
        summary,
      ]);
      return { status: 200, body: toData(Object.fromEntries(summaries)) };
    }
    try {
      // The table is whole only once every feature has been built.
      routes ??= new RouteTable(invoker.table);
      const { route, operation, params } = routes.match(request.method, request.path);
      const input = { ...(await readInput(request, operation)), ...params };
      const answer = await invoker.invoke(route, input, actor, {
        requestId: sessionId,
        baseUrl: baseUrl(),
      });
      return {
        status: operation.status ?? 200,
        body: answer instanceof Download ? await contentOf(answer) : toData(answer),
      };
    } catch (error) {
      if (!(error instanceof PorticoError)) throw error;
      throw new PorticoError(error.code, `${error.status} ${error.code}: ${error.message}`);
    }
  }

  return {
    ...builtIn(REST_BRIDGE),
    description:
      "Call Portico's REST API as you. Returns {status, body}. GET / lists every route. Any method " +
      "but GET counts as a mutation.",
    inputSchema: {
      type: "object",
      properties: {
        method: { type: "string", enum: ["GET", "POST", "PUT", "PATCH", "DELETE"], default: "GET" },
        path: {
          type: "string",
          description: `Such as /portal/scripts, with or without ${API_ROOT}`,
        },
        query: { type: "object", description: "Query parameters" },
        body: { type: "object", description: "The JSON body" },
      },
      required: ["path"],
    },
    readOnly: false,
    prepare(args, context) {
      const request = toRequest(args);
      const { method, path } = request;
      return {
        mutates: method !== "GET",
        audit: { method, path },
        run: () => send(request, context),
      };
    },
  };
}
