import fs from "node:fs";
import path from "node:path";
import { Readable } from "node:stream";
import { lookup } from "mrmime";
import type { HttpRequest, HttpResponse } from "@/lib/kernel/http/records";
import { fileWithin } from "../read-files";
import { decodePath } from "./script-routes";

/** A file of `directory`, mounted at `prefix`. Hidden files, such as `.env`, are never served. */
export function staticFile(
  request: HttpRequest,
  prefix: string,
  directory: string,
): HttpResponse | undefined {
  const base = prefix.replace(/\/?$/, "/");
  if (!["GET", "HEAD"].includes(request.method) || !`${request.path}/`.startsWith(base))
    return undefined;
  const relative = decodePath(request.path.slice(base.length));
  if (relative.split("/").some((part) => part.startsWith("."))) return undefined;
  const wanted = path.join(directory, relative);
  const file =
    fileWithin(directory, wanted) ?? fileWithin(directory, path.join(wanted, "index.html"));
  if (!file) return undefined;
  const type = lookup(file) ?? "application/octet-stream";
  return {
    status: 200,
    headers: {
      "content-type": type.startsWith("text/") ? `${type}; charset=utf-8` : type,
      "x-content-type-options": "nosniff",
    },
    body: Readable.toWeb(fs.createReadStream(file)) as ReadableStream<Uint8Array>,
  };
}
