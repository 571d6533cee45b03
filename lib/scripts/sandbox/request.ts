import type { Data, DataRecord } from "@/lib/kernel/data/data";
import { type DataDict, DictBuilder, dictGet, dictOf } from "@/lib/kernel/data/dict";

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

const CREDENTIAL_HEADERS = new Set([
  "authorization",
  "cookie",
  "proxy-authorization",
  "x-api-key",
  "x-csrf-token",
]);

export type Pairs<Value = Data> = readonly (readonly [string, Value])[];

/** A request that really came, or one that someone wrote for a draft or a test. */
export interface RequestParts {
  method: string;
  path: string;
  params: Pairs;
  query: Pairs;
  /** With names in lower case. */
  headers: Pairs;
  body: Uint8Array;
  json: Data;
  /** Absent when the body is not a form. */
  form?: Fields;
  files: Pairs;
  caller: Data;
}

export function isCredential(header: string): boolean {
  return CREDENTIAL_HEADERS.has(header);
}

export function withoutCredentials<Value>(headers: Pairs<Value>): Pairs<Value> {
  return headers.filter(([name]) => !isCredential(name));
}

/** The fields of a query or a form, in which a name may come more than once. */
export class Fields {
  private readonly firstValues = new DictBuilder();
  private readonly allValues = new DictBuilder();

  constructor(pairs: Pairs = []) {
    for (const [name, value] of pairs) this.add(name, value);
  }

  /** Each name's first value. */
  get first(): DataDict {
    return this.firstValues.dict;
  }

  /** Each name's list of all its values. */
  get all(): DataDict {
    return this.allValues.dict;
  }

  add(name: string, value: Data): void {
    const values = dictGet(this.all, name) as Data[] | undefined;
    if (values) return void values.push(value);
    this.firstValues.set(name, value);
    this.allValues.set(name, [value]);
  }
}

/** The `req` of `handle(req)`. */
export function assembleRequest(parts: RequestParts): DataRecord {
  const query = new Fields(parts.query);
  const { form } = parts;
  return {
    method: parts.method,
    path: parts.path,
    params: dictOf(parts.params),
    query: query.first,
    query_all: query.all,
    headers: dictOf(withoutCredentials(parts.headers)),
    body: parts.body,
    json: parts.json,
    form: form?.first ?? null,
    form_all: form?.all ?? null,
    files: new Fields(parts.files).all,
    caller: parts.caller,
  };
}
