import {
  DEFAULT_NEGOTIATED_PROTOCOL_VERSION,
  PARSE_ERROR,
  ProtocolError,
  type RequestId,
} from "@modelcontextprotocol/server";
import { messageOf } from "@/lib/kernel/base/errors";
import type { Data, DataRecord } from "@/lib/kernel/data/data";
import { isList } from "@/lib/kernel/data/dict";
import { parseJson, toPlain } from "@/lib/kernel/data/json";
import { asRecord, isObject } from "./objects";

export const MAX_MESSAGE_BYTES = 10 * 1024 * 1024;

const EXACT_ARGUMENTS = "portico/exactArguments";

/**
 * The SDK works on plain JSON, which rounds big integers and loses `1.0`. A call's arguments
 * also pass through it in `_meta`, as an instance that no client can spell.
 */
class ExactArguments {
  constructor(readonly args: DataRecord) {}
}

export function exactArguments(meta: Record<string, unknown> | undefined): DataRecord {
  const carried = meta?.[EXACT_ARGUMENTS];
  return carried instanceof ExactArguments ? carried.args : {};
}

function prepareCall(params: Record<string, unknown>, exact: Data): void {
  params.arguments ??= {};
  params._meta ??= {};
  const args = asRecord(asRecord(asRecord(exact)?.params)?.arguments);
  if (args && isObject(params._meta)) params._meta[EXACT_ARGUMENTS] = new ExactArguments(args);
}

function prepare(exact: Data): unknown {
  const message = toPlain(exact);
  if (!isObject(message)) return message;
  if (message.method === "tools/call" && isObject(message.params)) {
    prepareCall(message.params, exact);
  } else if (message.method === "initialize") {
    // People type this one by hand, with nothing in it.
    message.params = {
      protocolVersion: DEFAULT_NEGOTIATED_PROTOCOL_VERSION,
      capabilities: {},
      clientInfo: { name: "unknown", version: "0" },
      ...(isObject(message.params) && message.params),
    };
  }
  return message;
}

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** Reads one message, or a batch, for the SDK to judge. Throws a parse error. */
export function parseMessage(bytes: Uint8Array): unknown {
  let exact: Data;
  try {
    exact = parseJson(utf8.decode(bytes));
  } catch (error) {
    throw new ProtocolError(PARSE_ERROR, `Parse error: ${messageOf(error)}`);
  }
  return isList(exact) ? exact.map(prepare) : prepare(exact);
}

/** The answer to something that could not be served, under its own id when it has one. */
export function errorMessage(
  { code, message, data }: { code: number; message: string; data?: unknown },
  answered?: unknown,
): {
  jsonrpc: "2.0";
  id: RequestId | null;
  error: { code: number; message: string; data?: unknown };
} {
  const id = isObject(answered) ? answered.id : null;
  return {
    jsonrpc: "2.0",
    id: typeof id === "string" || typeof id === "number" ? id : null,
    error: { code, message, data },
  };
}
