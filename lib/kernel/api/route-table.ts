import { PorticoError } from "@/lib/kernel/base/errors";
import { pathParameters } from "@/lib/kernel/operations/invoker";
import type {
  OpenOperation,
  Operation,
  OperationTable,
  RouteKey,
} from "@/lib/kernel/operations/operation";

export const API_ROOT = "/api/v1";

export class MethodNotAllowed extends PorticoError {
  constructor(readonly allowed: string[]) {
    super("method_not_allowed", `This address answers ${allowed.join(", ")}.`);
  }
}

interface RouteMatch {
  route: RouteKey;
  operation: Operation | OpenOperation;
  params: Record<string, string>;
}

interface Entry extends Omit<RouteMatch, "params"> {
  method: string;
  segments: string[];
}

function decodeSegment(segment: string): string {
  try {
    const text = decodeURIComponent(segment);
    if (!text.includes("\0")) return text;
  } catch {
    // Refused below, like the NUL that no name or id can hold.
  }
  throw new PorticoError("invalid_input", "The path has a bad percent-escape.");
}

/** Finds the operation for a method and a path. */
export class RouteTable {
  private readonly entries: Entry[];

  constructor(operations: OperationTable) {
    this.entries = Object.entries(operations)
      .map(([route, operation]): Entry => {
        const [method = "", path = ""] = route.split(" ");
        const segments = (API_ROOT + path).split("/");
        return { route: route as RouteKey, operation, method, segments };
      })
      // A fixed segment wins over a parameter.
      .sort((a, b) => pathParameters(a.route).length - pathParameters(b.route).length);
  }

  match(method: string, path: string): RouteMatch {
    const sent = path.replace(/\/$/, "").split("/");
    const candidates = this.entries.filter(
      ({ segments }) =>
        segments.length === sent.length &&
        segments.every((part, at) => (part.startsWith("{") ? sent[at] : part === sent[at])),
    );
    if (candidates.length === 0) {
      const message = `There is no such route. ${API_ROOT}/openapi.json lists them all.`;
      throw new PorticoError("not_found", message);
    }
    const entry = candidates.find((it) => it.method === (method === "HEAD" ? "GET" : method));
    if (!entry) throw new MethodNotAllowed([...new Set(candidates.map((it) => it.method))]);
    const params = entry.segments.flatMap((part, at): [string, string][] =>
      part.startsWith("{") ? [[part.slice(1, -1), decodeSegment(sent[at] ?? "")]] : [],
    );
    return { route: entry.route, operation: entry.operation, params: Object.fromEntries(params) };
  }
}
