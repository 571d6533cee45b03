// Plain JSON-RPC 2.0, with the set-up script's methods. It has nothing to do with MCP.
import type { Readable, Writable } from "node:stream";
import { messageOf, PorticoError } from "@/lib/kernel/base/errors";
import type { Data, DataRecord } from "@/lib/kernel/data/data";
import { dictGet, isDict, isList } from "@/lib/kernel/data/dict";
import { parseJson, stringifyJson } from "@/lib/kernel/data/json";
import { readLines } from "@/lib/triggers/mcp/core/lines";
import { utf8 } from "../read-files";
import type { Asker } from "../host/host-call";
import type { Setup } from "./setup-script";

export const MAX_MESSAGE_BYTES = 10 * 1024 * 1024;
const [PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, SERVER_ERROR] = [
  -32700, -32600, -32601, -32000,
];
const COMMA = ",".charCodeAt(0);
/** The key under which the `jsonrpc.error` of a script wraps its fields. */
const ERROR_MARK = "__jsonrpc_error__";

function refusal(id: Data, code: number, message: string): DataRecord {
  return { jsonrpc: "2.0", id, error: { code, message } };
}

async function answerOne(
  setup: Setup,
  message: Data,
  asker?: Asker,
): Promise<DataRecord | undefined> {
  const field = (name: string): Data | undefined =>
    isDict(message) ? dictGet(message, name) : undefined;
  const [id, method, params = null] = [field("id"), field("method"), field("params")];
  if (field("jsonrpc") !== "2.0" || typeof method !== "string") {
    return refusal(id ?? null, INVALID_REQUEST, 'A request needs "jsonrpc": "2.0" and a method.');
  }
  if (id === undefined) {
    // Its failure is in the log, and a notification has nobody to tell.
    await (setup.notification.get(method) ?? setup.method.get(method))?.(params, asker).catch(
      () => {},
    );
    return undefined;
  }
  const handler = setup.method.get(method);
  if (!handler) return refusal(id, METHOD_NOT_FOUND, `There is no method named ${method}.`);
  try {
    const result = await handler(params, asker);
    const error = isDict(result) ? dictGet(result, ERROR_MARK) : undefined;
    return error ? { jsonrpc: "2.0", id, error } : { jsonrpc: "2.0", id, result };
  } catch (error) {
    return refusal(
      id,
      SERVER_ERROR,
      error instanceof PorticoError ? error.message : "The method failed.",
    );
  }
}

async function answerAll(setup: Setup, bytes: Buffer, asker?: Asker): Promise<Data | undefined> {
  let message: Data;
  try {
    message = parseJson(utf8.decode(bytes));
  } catch (error) {
    return refusal(null, PARSE_ERROR, messageOf(error));
  }
  if (!isList(message) || message.length === 0) return answerOne(setup, message, asker);
  const answers: DataRecord[] = [];
  // One at a time, so that a large batch does not take every place.
  for (const item of message) {
    const answer = await answerOne(setup, item, asker);
    if (answer) answers.push(answer);
  }
  return answers.length > 0 ? answers : undefined;
}

/** The answer to a request or a batch, or undefined when it holds only notifications. */
export async function answerJsonRpc(
  setup: Setup,
  bytes: Buffer,
  asker?: Asker,
): Promise<string | undefined> {
  const answer = await answerAll(setup, bytes, asker);
  return answer === undefined ? undefined : stringifyJson(answer, { lenient: true });
}

/** A line that ends in a comma goes on in the next, as a batch that is typed by hand does. */
async function* readMessages(input: Readable): AsyncGenerator<Buffer | null> {
  let lines: Buffer[] = [];
  let size = 0;
  for await (const line of readLines(input, MAX_MESSAGE_BYTES)) {
    if (line) lines.push(line);
    size += line?.length ?? Infinity;
    const fits = size <= MAX_MESSAGE_BYTES;
    if (fits && line?.findLast((byte) => byte > 0x20) === COMMA) continue;
    yield fits ? Buffer.concat(lines) : null;
    [lines, size] = [[], 0];
  }
  if (lines.length > 0) yield Buffer.concat(lines);
}

/** One message to a line. Resolves when the input has ended and everything in it is answered. */
export async function serveJsonRpcStdio(
  setup: Setup,
  input: Readable,
  output: Writable,
): Promise<void> {
  const pending = new Set<Promise<unknown>>();
  const send = (text: string | undefined): Promise<unknown> | undefined =>
    text === undefined ? undefined : new Promise((resolve) => output.write(`${text}\n`, resolve));
  for await (const line of readMessages(input)) {
    if (!line) {
      await send(
        stringifyJson(refusal(null, INVALID_REQUEST, "The message is larger than 10 MiB.")),
      );
    } else if (line.some((byte) => byte > 0x20)) {
      const answering: Promise<unknown> = answerJsonRpc(setup, line)
        .then(send)
        .finally(() => pending.delete(answering));
      pending.add(answering);
    }
  }
  await Promise.all(pending);
}
