import { Refusal } from "@/lib/scripts/activity/refusal";
import type { Data } from "@/lib/kernel/data/data";
import { type DataDict, dictEntries, dictGet, dictOf, isDict } from "@/lib/kernel/data/dict";
import type { Handlers, Routing, ScriptHooks } from "@/lib/scripts/types";
import type { BindingFields } from "./binding";
import type { BindingStore } from "./binding-store";
import type { Sent } from "./route-schemas";
import { type Route, type Routed, Router } from "./router";
import { InvalidResponse, toResponse } from "./stages/handler-response";
import { matchPath, MOUNT } from "./stages/route";

export function whyNotResponse(value: Data): string | undefined {
  try {
    toResponse(value);
    return undefined;
  } catch (error) {
    if (error instanceof InvalidResponse) return error.message;
    throw error;
  }
}

function sentIn(request: DataDict): Sent {
  return {
    query: dictEntries(dictGet(request, "query_all") as DataDict) as [string, string[]][],
    json: dictGet(request, "json") ?? null,
    hasBody: (dictGet(request, "body") as Uint8Array).length > 0,
  };
}

/** Treats a `req` that came from no caller as a binding treats those that do. */
export class BindingHandlers implements Handlers {
  readonly limits: Handlers["limits"];
  readonly withResponseSchema: string[];
  private readonly router: Router;

  constructor(private readonly binding: BindingFields) {
    this.limits = {
      timeoutMs: binding.timeout_seconds * 1000,
      memoryBytes: binding.max_memory_bytes,
    };
    this.router = new Router(binding);
    const checked = this.router.routes.filter(({ schemas }) => schemas?.checksAnswers);
    this.withResponseSchema = [...new Set(checked.map((route) => route.function))];
  }

  routeOf(request: DataDict): Routing | undefined {
    const found = this.find(request);
    if (found instanceof Refusal) return undefined;
    return { function: found.route.function, params: dictOf(found.parameters) };
  }

  async whyRefused(request: DataDict): Promise<string | undefined> {
    // There is one handler, so a draft may give it `params` and leave the path out.
    if (this.router.only) return undefined;
    const found = this.find(request);
    if (found instanceof Refusal) return found.message;
    try {
      await found.route.schemas?.checkRequest(sentIn(request));
      return undefined;
    } catch (error) {
      if (error instanceof Refusal) return error.message;
      throw error;
    }
  }

  async whyNotAnswer(name: string, request: Data, value: Data): Promise<string | undefined> {
    if (!this.withResponseSchema.includes(name)) return undefined;
    const invalid = whyNotResponse(value);
    if (invalid) return invalid;
    const response = toResponse(value);
    const problems = await Promise.all(
      this.routesMeant(name, request).map(async ({ schemas }) => schemas?.whyNotAnswer(response)),
    );
    return problems.every(Boolean) ? problems[0] : undefined;
  }

  /** A test's request often has no path. It may then stand for any route that has the function. */
  private routesMeant(name: string, request: Data): Route[] {
    const found = isDict(request) ? this.find(request) : undefined;
    if (found && !(found instanceof Refusal) && found.route.function === name) {
      const params = dictGet(request as DataDict, "params");
      const given = isDict(params) ? dictEntries(params).length : 0;
      if (given <= found.parameters.length) return [found.route];
    }
    return this.router.routes.filter((route) => route.function === name);
  }

  private find(request: DataDict): Routed | Refusal {
    const [method, path] = ["method", "path"].map((key) => {
      const value = dictGet(request, key);
      return typeof value === "string" ? value : "";
    }) as [string, string];
    // An endpoint's name holds nothing that is special in a pattern.
    const rest = path.replace(new RegExp(`^${MOUNT}/${this.binding.endpoint}(?=/|$)`), "");
    const { only } = this.router;
    try {
      if (only) return { route: only, parameters: matchPath(only.template, rest) };
      return this.router.find(method, rest);
    } catch (error) {
      if (error instanceof Refusal) return error;
      throw error;
    }
  }
}

/** What saves, drafts and tests need to know, to treat a handler as its endpoint would. */
export function endpointHooks(bindings: BindingStore): ScriptHooks {
  return {
    async handlers(scriptId) {
      const binding = await bindings.ofScript(scriptId);
      return binding ? new BindingHandlers(binding) : undefined;
    },
    whyNotResponse,
  };
}
