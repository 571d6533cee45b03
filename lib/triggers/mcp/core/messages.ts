import {
  DEFAULT_NEGOTIATED_PROTOCOL_VERSION,
  INVALID_REQUEST,
  PARSE_ERROR,
  ProtocolError,
  type RequestId,
} from "@modelcontextprotocol/server";
import { messageOf } from "@/lib/kernel/base/errors";
import type { Data, DataRecord } from "@/lib/kernel/data/data";
import { dictGet, dictOf, isDict, isList } from "@/lib/kernel/data/dict";
import { makingPlain, parsingJson, toPlain } from "@/lib/kernel/data/json";
import { inSlices, type Work } from "@/lib/kernel/data/slices";
import { asRecord, isObject } from "@/lib/kernel/data/objects";

export const MAX_MESSAGE_BYTES = 10 * 1024 * 1024;

export const MAX_ARGUMENTS = 1_000;

/** The SDK checks all of a message but a tool's arguments, and cannot pause while it does. */
const MAX_ENVELOPE_VALUES = 10_000;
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

function field(value: Data | undefined, name: string): Data | undefined {
  return isDict(value) ? dictGet(value, name) : undefined;
}

/** A tool call's arguments. Of too many, it gives just enough for the call to be refused. */
function argumentsOf(message: Data): DataRecord | undefined {
  if (field(message, "method") !== "tools/call") return undefined;
  const sent = field(field(message, "params"), "arguments");
  if (!(sent instanceof Map) || sent.size <= MAX_ARGUMENTS) return asRecord(sent);
  const entries = (sent as Map<Data, Data>).entries();
  const first = Array.from(
    { length: MAX_ARGUMENTS + 1 },
    () => entries.next().value as [Data, Data],
  );
  return asRecord(dictOf(first));
}

/** Empties a tool call's arguments, in a message that was parsed a moment ago. */
function takeArguments(message: Data): DataRecord | undefined {
  const args = argumentsOf(message);
  const params = field(message, "params");
  if (args && params instanceof Map) params.set("arguments", {});
  else if (args) (params as Record<string, Data>).arguments = {};
  return args;
}

/** What is left of `room` once the values in `value` are counted. It stops below zero. */
function roomAfter(value: Data, room: number): number {
  let left = room - 1;
  if (!isList(value) && !isDict(value)) return left;
  const items = isList(value)
    ? value
    : value instanceof Map
      ? value.values()
      : Object.values(value);
  for (const item of items as Iterable<Data>) if ((left = roomAfter(item, left)) < 0) break;
  return left;
}

function* prepareCall(params: Record<string, unknown>, args: DataRecord | undefined): Work<void> {
  if (args) params.arguments = yield* makingPlain(args);
  params.arguments ??= {};
  params._meta ??= {};
  if (args && isObject(params._meta)) params._meta[EXACT_ARGUMENTS] = new ExactArguments(args);
}

function* prepare(envelope: Data, args: DataRecord | undefined): Work<unknown> {
  const message = toPlain(envelope);
  if (!isObject(message)) return message;
  if (message.method === "tools/call" && isObject(message.params)) {
    yield* prepareCall(message.params, args);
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

function* reading(bytes: Uint8Array): Work<unknown> {
  let exact: Data;
  try {
    exact = yield* parsingJson(utf8.decode(bytes));
  } catch (error) {
    throw new ProtocolError(PARSE_ERROR, `Parse error: ${messageOf(error)}`);
  }
  const batch = isList(exact) ? exact : [exact];
  const args = batch.length > MAX_ENVELOPE_VALUES ? [] : batch.map(takeArguments);
  if (roomAfter(exact, MAX_ENVELOPE_VALUES) < 0) {
    const message = "A message holds at most 10,000 values, apart from a tool's arguments.";
    throw new ProtocolError(INVALID_REQUEST, message);
  }
  const messages: unknown[] = [];
  for (const [index, envelope] of batch.entries()) {
    messages.push(yield* prepare(envelope, args[index]));
    yield;
  }
  return isList(exact) ? messages : messages[0];
}

/** Reads one message, or a batch, for the SDK to judge. Throws a `ProtocolError`. */
export function parseMessage(bytes: Uint8Array): Promise<unknown> {
  return inSlices(reading(bytes));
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
