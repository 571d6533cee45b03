/**
 * A handler's `req` straight from a `PlainRequest`, and its answer straight into text.
 *
 * The general way turns both into `Data`, which is weighed, copied and encoded on either side of the
 * channel. For a small handler that costs more than the handler does. Both ways must give the same
 * result, which handler-request.test.ts and handler-response.test.ts check.
 */
import type { Data } from "@/lib/kernel/data/data";
import { decodeData } from "@/lib/kernel/data/encoding";
import { decodeHeader } from "@/lib/kernel/http/header-text";
import { STATUSES_WITHOUT_BODY } from "@/lib/kernel/http/responses";
import { toResult } from "@/lib/engine/executor/task-execution";
import {
  after,
  Bytes,
  charge,
  DICT,
  Dict,
  fromData,
  fromJsonText,
  FROZEN,
  type Outcome,
  SMALL_TABLE,
  toShortJsonText,
  type Value,
} from "@/lib/engine/language";
import { FIRST_FIELD, type PlainRequest, type PlainResult } from "./plain-request";
import { Fields, REQUEST_KEYS } from "./request";

const AS_FROZEN = { frozen: true };
const KEYS = [...REQUEST_KEYS.keys()];
const NO_BYTES = new Uint8Array();
const CALLERS_KEPT = 1_000;
const DICT_BYTES = 128;

/** By their text. The same few callers come again and again. */
const callers = new Map<string, Data>();

function callerFrom(text: string): Data {
  let caller = callers.get(text);
  if (caller === undefined) {
    if (callers.size >= CALLERS_KEPT) callers.clear();
    // A copy, since a substring would keep alive all that arrived with it.
    callers.set(structuredClone(text), (caller = decodeData<Data>(text)));
  }
  return caller;
}

function frozen(dict: Dict): Dict {
  charge(DICT_BYTES);
  dict.locks = FROZEN;
  return dict;
}

/** The names are distinct. */
function fieldsBetween(
  request: PlainRequest,
  start: number,
  end: number,
  decode?: (value: string) => string,
): Dict {
  const names: string[] = [];
  const values: string[] = [];
  for (let at = start; at < end; at += 2) {
    const value = request[at + 1] as string;
    charge(value.length);
    names.push(request[at] as string);
    values.push(decode ? decode(value) : value);
  }
  if (names.length <= SMALL_TABLE) return frozen(new Dict(DICT, names, values));
  return frozen(Dict.from(names.map((name, at) => [name, values[at] as string])));
}

/** Call it inside the task. */
export function requestValue(request: PlainRequest): Value {
  const [method, path, search, body, caller, parameterCount] = request;
  const firstHeader = FIRST_FIELD + 2 * Number(parameterCount);
  const query = search === "" ? undefined : new Fields([...new URLSearchParams(search)]);
  charge(body.length);
  // In the order of `REQUEST_KEYS`.
  const values = [
    method,
    path,
    fieldsBetween(request, FIRST_FIELD, firstHeader),
    query ? fromData(query.first, AS_FROZEN) : frozen(new Dict()),
    query ? fromData(query.all, AS_FROZEN) : frozen(new Dict()),
    fieldsBetween(request, firstHeader, request.length, decodeHeader),
    // A copy, since a small Buffer shares its memory with others.
    new Bytes(body === "" ? NO_BYTES : new Uint8Array(Buffer.from(body))),
    body === "" ? null : fromJsonText(body, AS_FROZEN),
    null,
    null,
    frozen(new Dict()),
    fromData(callerFrom(caller), AS_FROZEN),
  ];
  return frozen(new Dict(DICT, KEYS, values));
}

/** Only for an answer that is sure to be valid. The server explains what is wrong with any other. */
function written(response: Value): string | undefined {
  if (!(response instanceof Dict)) return undefined;
  const json = response.get("json");
  const status = response.size === 1 ? 200 : response.get("status");
  if (json === undefined || response.size > 2 || typeof status !== "number") return undefined;
  if (status < 200 || status > 599 || STATUSES_WITHOUT_BODY.has(status)) return undefined;
  const text = toShortJsonText(json);
  return text && `${status}${text}`;
}

/** Call it inside the task, with what the handler returned. */
export function toPlainResult(response: Value): Outcome<PlainResult> {
  return written(response) ?? after(toResult(response), (data): PlainResult => [data]);
}
