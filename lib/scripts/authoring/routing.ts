// Which function a draft's or a kept request calls, and with which `params`.
import { invalidField } from "@/lib/kernel/base/errors";
import type { DataRecord } from "@/lib/kernel/data/data";
import { type DataDict, dictGet, isDict } from "@/lib/kernel/data/dict";
import { ENDPOINT_SOURCE } from "../activity/schemas";
import { buildRequest } from "../sandbox/build-request";
import type { Handlers, KeptCall } from "../types";

/** The whole `req` for the parts that someone wrote. */
export function requestFrom(
  given: DataDict,
  handlers: Handlers | undefined,
  caller: DataRecord,
): DataRecord {
  const request = buildRequest(given, caller);
  const params = handlers?.routeOf(request)?.params;
  return params && dictGet(given, "params") == null ? { ...request, params } : request;
}

/** Throws `invalid_input` for a request that the endpoint's routes or schemas would refuse. */
export async function routedFunction(
  request: DataRecord,
  handlers: Handlers | undefined,
): Promise<string> {
  const refusal = await handlers?.whyRefused(request);
  if (refusal) throw invalidField("request", refusal);
  return handlers?.routeOf(request)?.function ?? "handle";
}

/** A route may have been given another function since its request was kept. */
export function functionNow(call: KeptCall, handlers: Handlers | undefined): string {
  const [request] = call.args ?? [];
  if (call.source !== ENDPOINT_SOURCE || !isDict(request)) return call.function;
  return handlers?.routeOf(request)?.function ?? call.function;
}
