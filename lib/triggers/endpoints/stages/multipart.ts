import type { Writable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { Busboy } from "./busboy";
import { MAX_PARTS } from "./find-field";
import { mediaType, UnknownCharset } from "@/lib/kernel/http/charset";
import { Refusal } from "@/lib/scripts/activity/refusal";
import { messageOf } from "@/lib/kernel/base/errors";
import { inSlices, type Work } from "@/lib/kernel/data/slices";
import type { DataRecord } from "@/lib/kernel/data/data";
import { Fields } from "@/lib/scripts/sandbox/request";

/** Bytes between two chances to pause. */
const STRIDE = 64 * 1024;

export interface Form {
  fields: Fields;
  files: [name: string, file: DataRecord][];
}

interface Upload {
  name: string;
  filename: string;
  contentType: string;
  body: Promise<Buffer>;
}

function* feeding(parser: Writable, bytes: Buffer): Work<void> {
  for (let start = 0; start < bytes.length; start += STRIDE) {
    parser.write(bytes.subarray(start, start + STRIDE));
    yield;
  }
  parser.end();
}

function readParts(bytes: Buffer, type: string): Promise<[Fields, Upload[]]> {
  return new Promise((resolve, reject) => {
    const fields = new Fields();
    const uploads: Upload[] = [];
    const limits = { parts: MAX_PARTS, fieldSize: Infinity };
    const parser = new Busboy({ headers: { "content-type": type }, limits }, mediaType(type))
      .on("field", (name = "", value) => fields.add(name, value))
      .on("file", (name = "", stream, filename = "", _encoding, contentType) => {
        const body = buffer(stream);
        body.catch(reject);
        uploads.push({ name, filename, contentType, body });
      })
      .on("partsLimit", () =>
        reject(new Refusal("body_too_large", `The form has more than ${MAX_PARTS} parts.`)),
      )
      .on("error", reject)
      .on("finish", () => resolve([fields, uploads]));
    inSlices(feeding(parser, bytes)).catch(reject);
  });
}

export async function parseMultipart(bytes: Buffer, type: string): Promise<Form> {
  try {
    const [fields, uploads] = await readParts(bytes, type);
    const files: Form["files"] = [];
    for (const { name, filename, contentType, body: reading } of uploads) {
      const body = await reading;
      // A browser sends a file input that was left blank as a part with no file name and no bytes.
      if (filename === "" && body.length === 0) continue;
      files.push([name, { filename, content_type: contentType, body }]);
    }
    return { fields, files };
  } catch (error) {
    if (error instanceof Refusal || error instanceof UnknownCharset) throw error;
    throw new Refusal("malformed_body", `The body is not a multipart form: ${messageOf(error)}`);
  }
}
