import { invalidField, messageOf } from "@/lib/kernel/base/errors";
import type { Data, DataRecord } from "@/lib/kernel/data/data";
import { type DataDict, dictEntries, dictGet, isDict, isList } from "@/lib/kernel/data/dict";
import { parseJson, stringifyJson } from "@/lib/kernel/data/json";
import { formFields } from "@/lib/kernel/http/charset";
import { assembleRequest, Fields, type Pairs, REQUEST_KEYS } from "./request";

const JSON_TYPE = /^[^;]*[/+]json\s*(;|$)/i;
const FORM_TYPE = "application/x-www-form-urlencoded";

type TextPairs = Pairs<string>;

/**
 * Makes a whole `req` from the parts that someone wrote by hand, as a real request with those parts
 * would have given it. Throws `invalid_input`.
 */
export function buildRequest(given: DataDict, defaultCaller: Data = null): DataRecord {
  for (const [key] of dictEntries(given)) {
    if (typeof key === "string" && REQUEST_KEYS.has(key)) continue;
    throw invalidField(`request.${text(key)}`, `Use one of ${[...REQUEST_KEYS.keys()].join(", ")}`);
  }
  const part = (key: string): Data | undefined => dictGet(given, key) ?? undefined;
  const [path = "", search = ""] = text(part("path") ?? "/").split(/\?(.*)/s);
  const headers = headersOf(given);
  const { body, json, form } = contentOf(given, headers);
  const caller = dictGet(given, "caller");
  return assembleRequest({
    method: text(part("method") ?? (body.length > 0 ? "POST" : "GET")).toUpperCase(),
    path,
    params: fieldsOf(given, "params") ?? [],
    query: fieldsOf(given, "query_all") ??
      fieldsOf(given, "query") ?? [...new URLSearchParams(search)],
    headers: [...headers],
    body,
    json,
    form: form && new Fields(form),
    files: pairsOf(part("files") ?? {}, "files"),
    caller: caller === undefined ? defaultCaller : caller,
  });
}

function contentOf(
  given: DataDict,
  headers: Map<string, string>,
): { body: Uint8Array; json: Data; form: TextPairs | undefined } {
  let json = dictGet(given, "json") ?? null;
  let form = fieldsOf(given, "form_all") ?? fieldsOf(given, "form");
  const impliedType = json !== null ? "application/json" : form && FORM_TYPE;
  if (impliedType && !headers.has("content-type")) headers.set("content-type", impliedType);

  const written = dictGet(given, "body") ?? json ?? (form ? encodeFields(form) : "");
  const asText = written === json ? stringifyJson(json, { lenient: true }) : text(written);
  const body = written instanceof Uint8Array ? written : new TextEncoder().encode(asText);
  const type = headers.get("content-type") ?? "";
  if (json === null && body.length > 0 && JSON_TYPE.test(type)) json = parseBody(body);
  if (type.toLowerCase().startsWith(FORM_TYPE)) form ??= [...formFields(body, type)];
  return { body, json, form };
}

function parseBody(body: Uint8Array): Data {
  try {
    return parseJson(text(body));
  } catch (error) {
    throw invalidField("request.body", `Its type says JSON, and it is not: ${messageOf(error)}`);
  }
}

function headersOf(given: DataDict): Map<string, string> {
  const headers = new Map<string, string>();
  for (const [name, value] of fieldsOf(given, "headers") ?? []) {
    const earlier = headers.get(name.toLowerCase());
    headers.set(name.toLowerCase(), earlier === undefined ? value : `${earlier},${value}`);
  }
  return headers;
}

/** A dict of values or of lists of values, or a string such as `a=1&b=2`. */
function fieldsOf(given: DataDict, key: string): TextPairs | undefined {
  const value = dictGet(given, key) ?? undefined;
  if (value === undefined) return undefined;
  if (typeof value === "string") return [...new URLSearchParams(value)];
  return pairsOf(value, key).map(([name, item]) => [name, text(item)]);
}

/** A list repeats its name. */
function pairsOf(value: Data, key: string): Pairs {
  if (!isDict(value)) throw invalidField(`request.${key}`, "Must map names to values");
  return dictEntries(value).flatMap(([name, items]) =>
    (isList(items) ? items : [items]).map((item) => [text(name), item] as const),
  );
}

function encodeFields(fields: TextPairs): string {
  return new URLSearchParams(fields.map((pair) => [...pair])).toString();
}

/** A request carries text, so `{"id": 42}` means `"42"`. */
function text(value: Data): string {
  if (value instanceof Uint8Array) return new TextDecoder().decode(value);
  return typeof value === "string" ? value : stringifyJson(value, { lenient: true });
}
