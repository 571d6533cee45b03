import { PorticoError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { type DataDict, dictGet } from "@/lib/kernel/data/dict";
import { stringifyJson } from "@/lib/kernel/data/json";
import { codesOf, PLATFORM_ERROR } from "@/lib/engine/executor/platform-error";
import {
  after,
  builtin,
  defineModule,
  type Dict,
  Exception,
  fromData,
  type Outcome,
  str,
  Struct,
  toData,
  typeError,
  type Value,
  valueError,
} from "@/lib/engine/language";
import { ask, requireString } from "./arguments";
import { buildRequest } from "./build-request";
import type { Circumstances } from "./contract";
import { surroundings } from "./surroundings";

function adoptRecording(answer: Data): Value {
  surroundings().adopt(answer as Circumstances);
  return null;
}

function outputsFrom(answer: Data): Value {
  const fields = { result: surroundings().result ?? null, ...(answer as Record<string, Data>) };
  return new Struct(new Map(Object.entries(fields).map(([name, data]) => [name, fromData(data)])));
}

function request(method: Value | undefined, path: Value | undefined, parts: Dict): Value {
  if (method !== undefined) parts.set("method", method);
  if (path !== undefined) parts.set("path", path);
  try {
    return fromData(buildRequest(toData(parts) as DataDict), { frozen: true });
  } catch (error) {
    throw error instanceof PorticoError ? valueError(`testing.${error.message}`) : error;
  }
}

function response(value: Value): Outcome {
  const read = (problem: Data): Value => {
    if (typeof problem === "string") throw valueError(problem);
    return value;
  };
  return ask("response", [toData(value)], { read });
}

function body(value: Value): Outcome {
  return after(response(value), () => {
    const sent = toData(value) as DataDict;
    const json = dictGet(sent, "json");
    const written = json === undefined ? "" : stringifyJson(json, { nanAsNull: true });
    return fromData(dictGet(sent, "body") ?? written);
  });
}

function stub(tool: Value, result: Value): Outcome {
  const name = requireString(tool, "tool");
  if (result instanceof Exception && result.type === PLATFORM_ERROR) {
    const codes = codesOf(result, "internal");
    return after(str(result), (message) => ask("stub", [name, null, { message, ...codes }]));
  }
  if (result instanceof Exception || result === PLATFORM_ERROR) {
    throw typeError('To make a call fail, stub it with PlatformError("its message")');
  }
  return ask("stub", [name, toData(result), null]);
}

export const TESTING = defineModule({
  name: "testing",
  doc: "Stands in for the platform in test_* functions, which a save runs.",
  functions: [
    builtin(
      "replay(run_id)",
      "Answers platform calls from a draft's recording, and brings back its run.params, clock and random numbers.",
      (runId: Value) => ask("replay", [requireString(runId, "run_id")], { read: adoptRecording }),
    ),
    builtin(
      "stub(tool, result)",
      'Answers the calls of a tool, such as "sql_query", with result, or raises it if it is a PlatformError. Several stubs answer in turn.',
      stub,
    ),
    builtin(
      'request(method="GET", path="/", **parts)',
      "Builds a req from any of params, query, headers, json, body, form, files and caller.",
      request,
    ),
    builtin(
      "response(value)",
      "Gives back what handle returned, and fails if an endpoint could not send it.",
      response,
    ),
    builtin(
      "body(value)",
      "The body that an endpoint would send for what handle returned, with any JSON as text.",
      body,
    ),
    builtin(
      "outputs()",
      "What the test has produced so far: .result (of platform.result), .exports and .calls.",
      () => ask("outputs", [], { read: outputsFrom }),
    ),
  ],
});
