// Serves a declared resource or prompt. Like a tool's call, a read passes the gate.
import type { PromptArgument } from "@modelcontextprotocol/server";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Data, DataRecord } from "@/lib/kernel/data/data";
import type { Gate } from "@/lib/platform/gate";
import type { CallContext, PreparedCall } from "@/lib/platform/tool";
import type { RunError } from "@/lib/scripts/types";
import { decodeArguments, withIntsLikeDefaults } from "../core/arguments";
import { contentsFrom, promptFrom } from "../core/content-results";
import type { JsonSchema, RequestContext, ResourceTemplate, Source } from "../core/entries";
import { MAX_RESULT_BYTES } from "../core/results";
import { splitTemplate } from "../core/uri-template";
import { requireRunnable } from "./declared-tool";
import type { Accepted } from "./registration";
import { type FunctionRunner, runFunction } from "./run-function";
import { checkAgainstSignature } from "./signature";
import { targetOf } from "./status";

/** Gives undefined when there is no such thing, and throws when the value is not one. */
type Present<Result> = (value: Data) => Result | undefined;

function promptArguments(schema: JsonSchema): PromptArgument[] {
  const { properties = {}, required = [] } = schema as {
    properties?: Record<string, { description?: string }>;
    required?: string[];
  };
  return Object.entries(properties).map(([name, { description }]) => ({
    name,
    description,
    required: required.includes(name),
  }));
}

/** Clients show a prompt's arguments as a form, and send a field that was left empty as `""`. */
function withoutBlanks(args: Record<string, string>, takes: PromptArgument[]): DataRecord {
  const optional = takes.filter(({ required }) => !required).map(({ name }) => name);
  return Object.fromEntries(
    Object.entries(args).filter(([name, text]) => text !== "" || !optional.includes(name)),
  );
}

function unsendable(message: string): RunError {
  return { message, traceback: message, frames: [], deliberate: true };
}

export function declaredContent(
  declared: Accepted,
  schema: JsonSchema,
  gate: Gate,
  runner: FunctionRunner,
): Source<never> {
  const { name, description, providerId, project, kind, uri } = declared;
  const definition = { name, description, inputSchema: schema, acceptsUnlisted: true };

  async function call<Result>(
    sent: DataRecord,
    { caller }: RequestContext,
    present: Present<Result>,
  ): Promise<Result> {
    if (!caller) throw new Error(`${name} was read with no caller`);
    // The gate passes on script data alone, so the answer goes around it.
    let answer: Result | undefined;

    /** An answer that cannot be sent is the script's failure, and is kept as one. */
    function judge(_returned: Data, result: Data): number | RunError {
      try {
        answer = present(result);
      } catch (error) {
        if (!(error instanceof PorticoError)) throw error;
        return unsendable(error.message);
      }
      if (answer === undefined) return 404;
      const fits = Buffer.byteLength(JSON.stringify(answer)) <= MAX_RESULT_BYTES;
      return fits ? 200 : unsendable(`The answer of ${name} is larger than 10 MiB.`);
    }

    async function prepare(args: DataRecord, context: CallContext): Promise<PreparedCall> {
      const { version, signature } = await requireRunnable(declared, runner.scripts, context.actor);
      // Everything arrives as text, so a value that is not of its parameter's type is refused.
      const decoded = await decodeArguments(definition, args);
      const kwargs = withIntsLikeDefaults(decoded, signature.parameters);
      checkAgainstSignature(name, signature, kwargs);
      return {
        mutates: false,
        audit: {
          kind,
          uri,
          project,
          function: declared.function,
          version: version.number,
          arguments: Object.keys(kwargs),
        },
        async run() {
          await runFunction(runner, { tool: declared, version, kwargs, judge }, context);
          if (answer === undefined) throw new PorticoError("not_found", `${name} found nothing.`);
          return null;
        },
      };
    }

    const gated = {
      name,
      providerId,
      target: targetOf(declared),
      activeOnly: true,
      onRefused: () => runner.countRefused(declared),
      prepare,
    };
    await gate.call(gated, sent, caller);
    return answer as Result;
  }

  const described = { name, title: declared.title || undefined, description, providerId };
  if (!uri) {
    const takes = promptArguments(schema);
    const get = (args: Record<string, string>, request: RequestContext) =>
      call(withoutBlanks(args, takes), request, promptFrom);
    return { prompts: [{ ...described, arguments: takes, get }] };
  }
  const mimeType = declared.mimeType ?? undefined;
  const read: ResourceTemplate["read"] = (asked, variables, request) =>
    call(variables, request, (value) =>
      value === null ? undefined : contentsFrom(asked, value, mimeType),
    );
  return splitTemplate(uri).names.length > 0
    ? { resourceTemplates: [{ ...described, uriTemplate: uri, mimeType, read }] }
    : { resources: [{ ...described, uri, mimeType, read: (request) => read(uri, {}, request) }] };
}
