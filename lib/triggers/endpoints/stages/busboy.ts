// Busboy reads windows-1252 as Latin-1, and passes a charset that it does not know as if it were
// Latin-1 too. So a field that names a charset is taken from it as bytes, and decoded here.
import type { EventEmitter } from "node:events";
import type { Readable } from "node:stream";
import type { MIMEType } from "node:util";
import { Busboy as PlainBusboy, type BusboyConfig } from "@fastify/busboy";
import { decoderFor, mediaType } from "@/lib/kernel/http/charset";
import { Refusal } from "@/lib/scripts/activity/refusal";
import { messageOf } from "@/lib/kernel/base/errors";

type PartHeaders = Record<string, string[] | undefined>;

function isFile(contentType: string | undefined, fileName: string | undefined): boolean {
  return contentType === "application/octet-stream" || fileName !== undefined;
}

export class Busboy extends PlainBusboy {
  constructor(config: BusboyConfig) {
    let type: MIMEType | undefined;
    let isEncodedField = false;
    super({
      ...config,
      isPartAFile(_name, contentType, fileName) {
        const charset = type?.params.get("charset") || "utf-8";
        isEncodedField = !isFile(contentType, fileName) && charset.toLowerCase() !== "utf-8";
        return isEncodedField || isFile(contentType, fileName);
      },
    });

    // Busboy has no public way to a part's own headers.
    const { parser } = (this as unknown as { _parser: { parser: EventEmitter } })._parser;
    parser.on("part", (part: EventEmitter) =>
      part.prependListener("header", (headers: PartHeaders) => {
        type = headers["content-type"] && mediaType(headers["content-type"][0]);
      }),
    );

    const events = this as EventEmitter;
    const emit = events.emit.bind(events);
    events.emit = (event, ...args: unknown[]): boolean => {
      if (event !== "file" || !isEncodedField) return emit(event, ...args);
      const [name, stream] = args as [string, Readable];
      const chunks: Buffer[] = [];
      stream.on("data", (chunk: Buffer) => chunks.push(chunk));
      stream.on("error", (error) => emit("error", error));
      try {
        const decoder = decoderFor(type);
        stream.prependListener("end", () =>
          emit("field", name, decoder.decode(Buffer.concat(chunks))),
        );
      } catch (error) {
        emit("error", new Refusal("unknown_charset", messageOf(error)));
      }
      return true;
    };
  }
}
