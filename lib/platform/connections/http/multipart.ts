import { lookup } from "mrmime";
import { invalidField } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { type DataDict, dictEntries, dictGet, isDict, isList } from "@/lib/kernel/data/dict";

const MAX_PARTS = 1000;
const SHAPE =
  'Give each file as {"filename", "content_type", "body"}, with text or bytes as its body';

function toFile(field: string, item: Data): File {
  if (!isDict(item)) throw invalidField("files", SHAPE);
  const filename = dictGet(item, "filename") ?? field;
  const body = dictGet(item, "body");
  if (typeof filename !== "string" || !(typeof body === "string" || body instanceof Uint8Array)) {
    throw invalidField("files", SHAPE);
  }
  const type = dictGet(item, "content_type") ?? lookup(filename) ?? "";
  if (typeof type !== "string" || /[^\x20-\x7e]/.test(type)) {
    throw invalidField("files", "A content_type is one line of ASCII");
  }
  return new File([body as string | Uint8Array<ArrayBuffer>], filename, { type });
}

/** `files` is shaped like `req["files"]`. The fields come first, as S3 and others require. */
export async function toMultipart(
  fields: [string, string][],
  files: DataDict,
): Promise<{ bodyType: string; body: Uint8Array }> {
  const uploads = dictEntries(files).flatMap(([field, items]) => {
    if (typeof field !== "string") throw invalidField("files", "Each key is a field's name");
    return (isList(items) ? items : [items]).map((item) => [field, item] as const);
  });
  if (fields.length + uploads.length > MAX_PARTS) {
    throw invalidField("files", `A form may have up to ${MAX_PARTS} parts`);
  }
  const form = new FormData();
  for (const [name, value] of fields) form.append(name, value);
  for (const [field, item] of uploads) if (item !== null) form.append(field, toFile(field, item));
  const encoded = new Response(form);
  const bodyType = String(encoded.headers.get("content-type"));
  return { bodyType, body: new Uint8Array(await encoded.arrayBuffer()) };
}
