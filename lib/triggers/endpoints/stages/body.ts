import { isUtf8 } from "node:buffer";
import type { IncomingHttpHeaders } from "node:http";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { Refusal } from "@/lib/scripts/activity/refusal";
import { messageOf, PorticoError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { parsingJson } from "@/lib/kernel/data/json";
import { parseNatively } from "@/lib/kernel/data/parse-json";
import { inSlices } from "@/lib/kernel/data/slices";
import { UnknownCharset } from "@/lib/kernel/http/charset";
import type { HttpRequest } from "@/lib/kernel/http/records";
import { essenceOf, MULTIPART, URL_ENCODED } from "./find-field";
import { readingForm, withFormCharset } from "./form";
import { type Form, parseMultipart } from "./multipart";

const JSON_ESSENCE = "application/json";
const SHORT_JSON_LENGTH = 8_192;

const inflate = promisify(gunzip);
const utf8 = new TextDecoder("utf-8", { fatal: true });

export interface Content {
  /** Inflated, and otherwise as it was sent. */
  bytes: Buffer;
  json: Data;
  form?: Form;
}

/** The exact bytes that were sent, which is what a signature covers. */
export function receiveBody(request: HttpRequest, limit: number): Promise<Buffer> {
  return request.readBody(limit).catch((error: unknown) => {
    if (!(error instanceof PorticoError)) throw error;
    const reason = error.code === "too_large" ? "body_too_large" : "malformed_body";
    throw new Refusal(reason, error.message);
  });
}

async function decode(sent: Buffer, encoding: string, limit: number): Promise<Buffer> {
  const name = encoding.toLowerCase();
  if (name === "identity") return sent;
  if (name !== "gzip" && name !== "x-gzip") {
    throw new Refusal("unsupported_encoding", `The body's encoding is ${encoding}, not gzip.`);
  }
  try {
    return await inflate(sent, { maxOutputLength: limit });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE") {
      throw new Refusal("body_too_large", `The body inflates to more than ${limit} bytes.`);
    }
    throw new Refusal("malformed_body", `The body is not gzip: ${messageOf(error)}.`);
  }
}

async function readJson(bytes: Buffer): Promise<Data> {
  try {
    return await inSlices(parsingJson(utf8.decode(bytes)));
  } catch (error) {
    throw new Refusal("malformed_body", `The body is not JSON in UTF-8: ${messageOf(error)}`);
  }
}

/** What `parseBody` would give with no pause: for no body at all, or a short and ordinary one of JSON. */
export function usualContent(sent: Buffer, headers: IncomingHttpHeaders): Content | undefined {
  const { "content-type": type, "content-encoding": encoding } = headers;
  if (sent.length === 0) return type === undefined ? { bytes: sent, json: null } : undefined;
  if (encoding || sent.length > SHORT_JSON_LENGTH || !isUtf8(sent)) return undefined;
  if (type !== JSON_ESSENCE && essenceOf(type ?? "") !== JSON_ESSENCE) return undefined;
  const json = parseNatively(sent.toString());
  return json === undefined ? undefined : { bytes: sent, json };
}

/** Reads the body as its content type says. A type that Portico does not know is left as bytes. */
export function parseBody(...body: Parameters<typeof parse>): Promise<Content> {
  return parse(...body).catch((error: unknown) => {
    throw error instanceof UnknownCharset ? new Refusal("unknown_charset", error.message) : error;
  });
}

async function parse(
  sent: Buffer,
  { "content-type": type = "", "content-encoding": encoding }: IncomingHttpHeaders,
  limit: number,
): Promise<Content> {
  const bytes = encoding && sent.length > 0 ? await decode(sent, encoding, limit) : sent;
  const mediaType = essenceOf(type);
  if (mediaType === URL_ENCODED) {
    const fields = await inSlices(readingForm(bytes, withFormCharset(bytes, type)));
    return { bytes, json: null, form: { fields, files: [] } };
  }
  if (bytes.length === 0) return { bytes, json: null };
  if (mediaType === MULTIPART) {
    return { bytes, json: null, form: await parseMultipart(bytes, withFormCharset(bytes, type)) };
  }
  const isJson = mediaType === JSON_ESSENCE || mediaType.endsWith("+json");
  return { bytes, json: isJson ? await readJson(bytes) : null };
}
