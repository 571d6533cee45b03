import { z } from "zod";
import { Refusal } from "@/lib/scripts/activity/refusal";
import { type Actor, isAdmin } from "@/lib/kernel/base/actor";
import { invalidField, PorticoError } from "@/lib/kernel/base/errors";
import type { DataRecord } from "@/lib/kernel/data/data";
import { decodeHeader, encodeHeader } from "@/lib/kernel/http/header-text";
import { madeRequest } from "@/lib/kernel/http/made-request";
import type { HttpResponse } from "@/lib/kernel/http/records";
import type { Invoker } from "@/lib/kernel/operations/invoker";
import {
  operation,
  type OperationContext,
  type OperationTable,
} from "@/lib/kernel/operations/operation";
import { callerOf } from "@/lib/scripts/running/caller";
import { checkScript, runDraft } from "@/lib/scripts/authoring/inputs";
import { type DraftRun, draftRun } from "@/lib/scripts/schemas";
import type { Script, Scripts } from "@/lib/scripts/types";
import type { ScriptOperations } from "@/lib/scripts/authoring/operations";
import { type Binding, bindingFields, HEADER_NAME } from "./binding";
import type { BindingStore } from "./binding-store";
import { PathTemplate } from "./path-template";
import type { Pipeline } from "./pipeline";
import { HANDLER, httpMethod } from "./route-settings";
import { type Routed, Router } from "./router";
import { errorAnswer, refusalAnswer } from "./stages/answers";
import { SIGNED_CALLER } from "./stages/authenticate";
import { parseBody, receiveBody } from "./stages/body";
import { bodyAsText } from "./stages/capture";
import { type Received, toHandlerRequest, toSent } from "./stages/handler-request";
import { InvalidResponse, toResponse } from "./stages/handler-response";
import { matchPath, MOUNT, splitPath } from "./stages/route";
import { withoutSecret } from "./webhooks/signatures";
import type { Webhooks } from "./webhooks/webhooks";

const bodyEncoding = z.enum(["text", "base64"]);

const consoleInput = checkScript.extend({
  target: z.enum(["draft", "live"]).describe("`live` is for administrators"),
  method: httpMethod.default("GET"),
  path: z
    .string()
    .regex(/^(\/[^?#]*)?$/, "Give the part under the endpoint's name, such as /42, with no query")
    .default(""),
  query: z.string().default("").describe("Such as `a=1&b=2`"),
  headers: z.record(z.string().regex(HEADER_NAME), z.string()).default({}),
  body: z.string().default(""),
  body_encoding: bodyEncoding.default("text"),
  path_template: bindingFields.shape.path
    .unwrap()
    .optional()
    .describe("For a draft. Default: the binding's"),
  function: runDraft.shape.function,
  allow_writes: z.boolean().optional().describe("For a draft"),
});

const consoleOutput = draftRun
  .pick({ log: true, error: true, traceback: true, frames: true, calls: true, duration_ms: true })
  .extend({
    response: z.object({
      status: z.int(),
      headers: z.record(z.string(), z.string()),
      body: z.string(),
      body_encoding: bodyEncoding,
    }),
    refusal: z.string().nullable().describe("Precisely why it reached no handler, if it did not"),
    libraries: draftRun.shape.libraries.optional().describe("The versions that a draft ran with"),
    run_id: z.string().nullable().describe("A draft's recording, for `testing.replay`"),
  });

type ConsoleInput = z.output<typeof consoleInput>;
type ConsoleOutput = z.output<typeof consoleOutput>;
type Findings = Omit<ConsoleOutput, "response">;

const NOTHING_RAN: Findings = {
  log: "",
  error: null,
  traceback: null,
  frames: [],
  calls: [],
  duration_ms: 0,
  refusal: null,
  run_id: null,
};

function bodyOf({ body, body_encoding }: ConsoleInput): Buffer {
  return Buffer.from(body, body_encoding === "text" ? "utf8" : "base64");
}

function headOf(name: string, input: ConsoleInput): Received["request"] {
  const given = Object.entries(input.headers).map(([key, value]) => [
    key.toLowerCase(),
    encodeHeader(value),
  ]);
  return {
    method: input.method,
    path: `${MOUNT}/${name}${input.path}`,
    query: input.query.replace(/^\?/, ""),
    headers: Object.fromEntries(given) as Record<string, string>,
  };
}

function show(response: HttpResponse, method: string, findings: Findings): ConsoleOutput {
  const body = method === "HEAD" ? "" : ((response.body as string | Uint8Array | undefined) ?? "");
  const headers = Object.fromEntries(
    Object.entries(response.headers).map(([name, value]) => [name, decodeHeader(String(value))]),
  );
  return {
    response: { status: response.status, headers, ...bodyAsText(Buffer.from(body)) },
    ...findings,
  };
}

function draftCaller(binding: Binding | null, actor: Actor): DataRecord | null {
  if (binding?.auth_mode === "public") return null;
  return binding?.auth_mode === "signature" ? SIGNED_CALLER : callerOf(actor);
}

/** With a `path_template`, a draft can try a route that the binding does not have yet. */
function draftRoute(
  binding: Binding | null,
  { method, path_template }: ConsoleInput,
  rest: string,
): Partial<Routed> & Pick<Routed, "parameters"> {
  if (binding?.routes && path_template === undefined) return new Router(binding).find(method, rest);
  const template = path_template ?? binding?.path;
  return { parameters: template === undefined ? [] : matchPath(new PathTemplate(template), rest) };
}

function draftAnswer({ status, result, exports, ...run }: DraftRun): [HttpResponse, Findings] {
  const findings = { ...run, refusal: null };
  if (status === "failed") return [errorAnswer("internal"), findings];
  try {
    return [toResponse(result), findings];
  } catch (error) {
    if (!(error instanceof InvalidResponse)) throw error;
    return [errorAnswer("internal"), { ...findings, error: error.message }];
  }
}

interface Parts {
  scripts: Scripts;
  bindings: BindingStore;
  pipeline: Pipeline;
  webhooks: Webhooks;
  invoker: Invoker<ScriptOperations>;
}

/** The request console: one request to a script's live endpoint, or to its unsaved source. */
export function consoleOperations({ scripts, bindings, pipeline, webhooks, invoker }: Parts) {
  async function sendLive(input: ConsoleInput, actor: Actor): Promise<[HttpResponse, Findings]> {
    if (!isAdmin(actor) || actor.authType === "script") {
      const message = "Only an administrator can send to the live endpoint from the console.";
      throw new PorticoError("forbidden", message);
    }
    if (input.source !== undefined) {
      throw invalidField("source", "The live endpoint runs the saved version");
    }
    const { endpoint, signature } = await bindings.require(input.id);
    const [head, body] = [headOf(endpoint, input), bodyOf(input)];
    const signed = signature ? await webhooks.signed(signature, head, body) : head;
    const findings = { ...NOTHING_RAN };
    const response = await pipeline.answer(madeRequest(signed, body), {
      actor,
      onRefused: (refusal) => (findings.refusal = refusal.message),
      onExecuted({ log, recording, durationMs, error }) {
        Object.assign(findings, { log, calls: recording.calls, duration_ms: durationMs });
        if (!error) return;
        const { message, traceback, frames } = error;
        Object.assign(findings, { error: message, traceback, frames });
      },
    });
    return [response, findings];
  }

  async function sendToDraft(
    script: Script,
    input: ConsoleInput,
    actor: Actor,
    context: OperationContext,
  ): Promise<[HttpResponse, Findings]> {
    const binding = await bindings.ofScript(script.id);
    const head = headOf(binding?.endpoint ?? script.name, input);
    const headers = binding?.signature
      ? withoutSecret(binding.signature, head.headers)
      : head.headers;
    const request = madeRequest({ ...head, headers }, bodyOf(input));
    const { route, parameters } = draftRoute(binding, input, splitPath(request.path).rest);
    const limit = binding?.max_body_bytes ?? bindingFields.shape.max_body_bytes.parse(undefined);
    const content = await parseBody(await receiveBody(request, limit), request.headers, limit);
    const received = { request, parameters, content, caller: draftCaller(binding, actor) };
    await route?.schemas?.checkRequest(toSent(received));
    const { id, source, language, update_libraries, keep_libraries, allow_writes } = input;
    const draft = {
      id,
      source,
      language,
      update_libraries,
      keep_libraries,
      allow_writes,
      function: input.function ?? route?.function ?? HANDLER,
      request: toHandlerRequest(received),
    };
    const run = await invoker.invoke("POST /portal/scripts/{id}/dry-run", draft, actor, context);
    return draftAnswer(run);
  }

  return {
    "POST /portal/scripts/{id}/console": operation({
      summary: "Send a request to the live endpoint or to a draft, and see all that it did",
      permission: "scripts",
      input: consoleInput,
      audited: ["target", "allow_writes"],
      output: consoleOutput,
      run: async (input, actor, context) => {
        const script = await scripts.requireVisible(actor, input.id);
        try {
          const [response, findings] = await (input.target === "live"
            ? sendLive(input, actor)
            : sendToDraft(script, input, actor, context));
          return show(response, input.method, findings);
        } catch (error) {
          if (!(error instanceof Refusal)) throw error;
          const findings = { ...NOTHING_RAN, refusal: error.message };
          return show(refusalAnswer(error), input.method, findings);
        }
      },
    }),
  } satisfies OperationTable;
}
