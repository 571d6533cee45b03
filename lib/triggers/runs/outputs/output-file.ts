import { buffer } from "node:stream/consumers";
import { CSV_TYPE, withByteOrderMark } from "@/lib/kernel/base/csv";
import { typeOfFile, XLSX_TYPE } from "@/lib/kernel/base/file-type";
import type { OutputFile } from "@/lib/platform/tool";
import type { OutputFormat } from "../schemas";

export const FILE_TYPES = {
  csv: { extension: ".csv", contentType: CSV_TYPE },
  xlsx: { extension: ".xlsx", contentType: XLSX_TYPE },
  json: { extension: ".json", contentType: "application/json; charset=utf-8" },
  markdown: { extension: ".md", contentType: "text/markdown; charset=utf-8" },
  text: { extension: ".txt", contentType: "text/plain; charset=utf-8" },
  html: { extension: ".html", contentType: "text/html; charset=utf-8" },
} satisfies Record<Exclude<OutputFormat, "bytes">, object>;

interface Named {
  name: string;
  format: string;
}

/** What an output is called as a file, and its type. Of raw bytes, only the name can tell. */
export function fileOf({ name, format }: Named): Pick<OutputFile, "filename" | "contentType"> {
  if (format === "bytes") return { filename: name, contentType: typeOfFile(name) };
  const { extension, contentType } = FILE_TYPES[format as keyof typeof FILE_TYPES];
  const filename = name.toLowerCase().endsWith(extension) ? name : name + extension;
  return { filename, contentType };
}

/** An output as it is mailed to a person. */
export function attachable(
  output: Named & { size: number },
  content: () => Uint8Array | ReadableStream<Uint8Array>,
): OutputFile {
  async function read(): Promise<Uint8Array> {
    const body = output.format === "csv" ? withByteOrderMark(content()) : content();
    return body instanceof Uint8Array ? body : buffer(body);
  }
  return { ...fileOf(output), size: output.size, read };
}
