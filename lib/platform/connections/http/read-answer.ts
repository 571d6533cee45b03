import { isUtf8 } from "node:buffer";
import { type MIMEType, promisify } from "node:util";
import zlib from "node:zlib";
import type { Dispatcher } from "undici";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { dictOf } from "@/lib/kernel/data/dict";
import { parsingJson, stringifyingJson, stringifyJson } from "@/lib/kernel/data/json";
import { convertInPieces } from "@/lib/kernel/data/pieces";
import { inSlices, type Work } from "@/lib/kernel/data/slices";
import { decoderFor, mediaType, UnknownCharset } from "@/lib/kernel/http/charset";
import { decodeHeader } from "@/lib/kernel/http/header-text";
import type { HttpAnswer } from "../driver";
import type { SecretMask } from "../masking";

const MAX_BODY_BYTES = 10 * 1024 * 1024;
/** Also `application/x-amz-json-1.1` and `application/json-rpc`. */
const JSON_TYPE = /[/+.-]json(-rpc|-[\d.]+)?$/;
const TEXT_TYPE = /^text\/|[/+](x-)?(ndjson|jsonl|xml|yaml|javascript|www-form-urlencoded)$/;

const unzip = promisify(zlib.unzip);
const INFLATERS = new Map([
  ["gzip", unzip],
  ["x-gzip", unzip],
  ["deflate", unzip],
  ["br", promisify(zlib.brotliDecompress)],
]);

function tooLarge(): PorticoError {
  return new PorticoError("too_large", "The answer's body is larger than 10 MiB.");
}

/** A body is always inflated, since a secret could not be masked in a compressed one. */
export async function readBody({ body, headers }: Dispatcher.ResponseData): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MAX_BODY_BYTES) throw tooLarge();
    chunks.push(chunk);
  }
  const encoding = String(headers["content-encoding"] ?? "identity").toLowerCase();
  if (encoding === "identity" || size === 0) return Buffer.concat(chunks);
  const inflate = INFLATERS.get(encoding);
  if (!inflate) throw new Error(`The answer has the unsupported content encoding "${encoding}"`);
  return inflate(Buffer.concat(chunks), { maxOutputLength: MAX_BODY_BYTES }).catch((error) => {
    throw error instanceof RangeError ? tooLarge() : error;
  });
}

function* jsonOf(text: string): Work<Data> {
  try {
    return yield* parsingJson(text);
  } catch {
    // The script still has the status and the body, which say more than a parser's error would.
    return null;
  }
}

function* toContent(
  bytes: Buffer,
  type: MIMEType | undefined,
  mask: SecretMask,
): Work<Pick<HttpAnswer, "body" | "json" | "content">> {
  const isJson = type !== undefined && JSON_TYPE.test(type.essence);
  const isText = type ? isJson || TEXT_TYPE.test(type.essence) : isUtf8(bytes);
  if (!isText) return { body: mask.bytes(bytes), json: null };
  const text = bytes.length > 0 ? decoderFor(type).decode(bytes) : "";
  const parsed = isJson ? yield* jsonOf(text) : null;
  // JSON can spell a secret in more ways than a pattern knows, so it is masked after parsing.
  let wasMasked = false;
  const masked = (part: Data): Data => {
    const result = mask.data(part);
    if (result === part || stringifyJson(result) === stringifyJson(part)) return part;
    wasMasked = true;
    return result;
  };
  const json = (yield* convertInPieces(parsed, masked, masked)) as Data;
  const body = mask.text(wasMasked ? yield* stringifyingJson(json) : text);
  if (bytes.equals(Buffer.from(text))) return { body, json };
  // Where masking the bytes misses what masking the text found, as in UTF-16, they are withheld.
  const content = mask.bytes(bytes);
  return decoderFor(type).decode(content) === body ? { body, json, content } : { body, json };
}

export async function readAnswer(
  response: Dispatcher.ResponseData,
  mask: SecretMask,
): Promise<HttpAnswer> {
  const bytes = await readBody(response);
  const headers = Object.entries(response.headers).map(([name, value]): [string, string] => [
    mask.text(name),
    mask.text(decodeHeader([value].flat().join(", "))),
  ]);
  const { statusCode: status } = response;
  try {
    const content = await inSlices(
      toContent(bytes, mediaType(response.headers["content-type"]), mask),
    );
    return { status, headers: dictOf(headers), ...content };
  } catch (error) {
    if (!(error instanceof UnknownCharset)) throw error;
    // The request was made, and whoever reads this must know how it went.
    const problem = `The answer, with status ${status}, cannot be read. ${error.message}`;
    throw new PorticoError(error.code, problem);
  }
}
