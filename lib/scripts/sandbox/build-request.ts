import { invalidField, messageOf } from "@/lib/kernel/base/errors";
import type { Data, DataRecord } from "@/lib/kernel/data/data";
import {
  type DataDict,
  dictEntries,
  dictGet,
  dictOf,
  isDict,
  isList,
} from "@/lib/kernel/data/dict";
import { parseJson, stringifyJson } from "@/lib/kernel/data/json";
import { formFields } from "@/lib/kernel/http/charset";

export const REQUEST_KEYS: ReadonlyMap<string, string> = new Map([
  ["method", "The HTTP method."],
  ["path", "The request's path."],
  ["params", "The values of the path's template."],
  ["query", "Each query parameter's first value."],
  ["query_all", "Every value of each query parameter, as lists."],
  ["headers", "The headers, with names in lower case and without the caller's credentials."],
  ["body", "The body, as bytes."],
  ["json", "The parsed body when its content type is JSON, else None."],
  ["form", "Each form field's first value, or None when the body is not a form."],
  ["form_all", "Every value of each form field, as lists, or None."],
  ["files", "Each file field's uploads, as lists of {filename, content_type, body}."],
  ["caller", "Who is calling, as {user_id, email, auth_type}. None on a public endpoint."],
]);

const CREDENTIAL_HEADERS = ["authorization", "cookie", "x-api-key", "proxy-authorization"];
const JSON_TYPE = /^[^;]*[/+]json\s*(;|$)/i;
const FORM_TYPE = "application/x-www-form-urlencoded";

type Fields = Map<string, string[]>;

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
  const query =
    fieldsOf(given, "query_all") ??
    fieldsOf(given, "query") ??
    groupFields(new URLSearchParams(search));
  const headers = headersOf(given);
  const { body, json, form } = contentOf(given, headers);
  const caller = dictGet(given, "caller");
  return {
    method: text(part("method") ?? (body.length > 0 ? "POST" : "GET")).toUpperCase(),
    path,
    params: firstValues(fieldsOf(given, "params") ?? new Map<string, string[]>()),
    query: firstValues(query),
    query_all: dictOf(query),
    headers: dictOf(headers),
    body,
    json,
    form: form ? firstValues(form) : null,
    form_all: form ? dictOf(form) : null,
    files: part("files") ?? {},
    caller: caller === undefined ? defaultCaller : caller,
  };
}

function contentOf(
  given: DataDict,
  headers: Map<string, string>,
): { body: Uint8Array; json: Data; form: Fields | undefined } {
  let json = dictGet(given, "json") ?? null;
  let form = fieldsOf(given, "form_all") ?? fieldsOf(given, "form");
  const impliedType = json !== null ? "application/json" : form && FORM_TYPE;
  if (impliedType && !headers.has("content-type")) headers.set("content-type", impliedType);

  const written = dictGet(given, "body") ?? json ?? (form ? encodeFields(form) : "");
  const asText = written === json ? stringifyJson(json, { lenient: true }) : text(written);
  const body = written instanceof Uint8Array ? written : new TextEncoder().encode(asText);
  const type = headers.get("content-type") ?? "";
  if (json === null && body.length > 0 && JSON_TYPE.test(type)) json = parseBody(body);
  if (type.toLowerCase().startsWith(FORM_TYPE)) form ??= groupFields(formFields(body, type));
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
  for (const [name, values] of fieldsOf(given, "headers") ?? []) {
    const lower = name.toLowerCase();
    if (!CREDENTIAL_HEADERS.includes(lower)) headers.set(lower, values.join(","));
  }
  return headers;
}

/** A dict of values or of lists of values, or a string such as `a=1&b=2`. */
function fieldsOf(given: DataDict, key: string): Fields | undefined {
  const value = dictGet(given, key) ?? undefined;
  if (value === undefined) return undefined;
  if (typeof value === "string") return groupFields(new URLSearchParams(value));
  if (!isDict(value)) throw invalidField(`request.${key}`, "Must map names to values");
  return new Map(
    dictEntries(value).map(([name, item]) => [
      text(name),
      (isList(item) ? item : [item]).map(text),
    ]),
  );
}

function groupFields(pairs: Iterable<[string, string]>): Fields {
  const fields: Fields = new Map();
  for (const [name, value] of pairs) {
    fields.get(name)?.push(value);
    if (!fields.has(name)) fields.set(name, [value]);
  }
  return fields;
}

function encodeFields(fields: Fields): string {
  const pairs = [...fields].flatMap(([name, values]) => values.map((value) => [name, value]));
  return new URLSearchParams(pairs).toString();
}

function firstValues(fields: Fields): DataDict {
  return dictOf([...fields].map(([name, values]) => [name, values[0] ?? ""]));
}

/** A request carries text, so `{"id": 42}` means `"42"`. */
function text(value: Data): string {
  if (value instanceof Uint8Array) return new TextDecoder().decode(value);
  return typeof value === "string" ? value : stringifyJson(value, { lenient: true });
}
