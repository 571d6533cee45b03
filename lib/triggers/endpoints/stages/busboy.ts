// Busboy reads windows-1252 as Latin-1, and passes a charset that it does not know as if it were
// Latin-1 too. So a field in any charset but UTF-8 is taken from it as bytes, and decoded here.
import type { EventEmitter } from "node:events";
import type { Readable } from "node:stream";
import type { MIMEType } from "node:util";
import { Busboy as PlainBusboy, type BusboyConfig } from "@fastify/busboy";
import { decoderFor, mediaType } from "@/lib/kernel/http/charset";
import { Refusal } from "@/lib/scripts/activity/refusal";
import { messageOf } from "@/lib/kernel/base/errors";

type PartHeaders = Record<string, string[] | undefined>;

/** The types under which programs send a field that is not a file. */
const TEXT_TYPE =
  /^(text\/|application\/(.*[+-])?((nd)?json|xml|yaml|graphql|javascript|jwt|sql|text|urlencoded)$)/;

/** A part needs no file name to be a file: as text, an image's bytes would be lost. */
function isFile(type: MIMEType | undefined, fileName: string | undefined): boolean {
  return fileName !== undefined || (type !== undefined && !TEXT_TYPE.test(type.essence));
}

export class Busboy extends PlainBusboy {
  /** `formType` gives the charset of the parts' names, and of each field that names none. */
  constructor(config: BusboyConfig, formType: MIMEType | undefined) {
    const formDecoder = decoderFor(formType);
    let type: MIMEType | undefined;
    /** Set while the part is a field that is taken as bytes. */
    let encodedAs: MIMEType | undefined;
    super({
      ...config,
      isPartAFile(_name, _contentType, fileName) {
        encodedAs = undefined;
        if (isFile(type, fileName)) return true;
        const label = type?.params.get("charset");
        if (label ? label.toLowerCase() === "utf-8" : formDecoder.encoding === "utf-8")
          return false;
        encodedAs = label ? type : formType;
        return true;
      },
    });

    // Busboy has no public way to a part's own headers, whose bytes it reads as UTF-8.
    const asUtf8 = (header: string): string =>
      Buffer.from(formDecoder.decode(Buffer.from(header, "latin1"))).toString("latin1");
    const { parser } = (this as unknown as { _parser: { parser: EventEmitter } })._parser;
    parser.on("part", (part: EventEmitter) =>
      part.prependListener("header", (headers: PartHeaders) => {
        type = headers["content-type"] && mediaType(headers["content-type"][0]);
        headers["content-disposition"] &&= headers["content-disposition"].map(asUtf8);
      }),
    );

    const events = this as EventEmitter;
    const emit = events.emit.bind(events);
    events.emit = (event, ...args: unknown[]): boolean => {
      if (event !== "file" || !encodedAs) return emit(event, ...args);
      const [name, stream] = args as [string, Readable];
      const chunks: Buffer[] = [];
      stream.on("data", (chunk: Buffer) => chunks.push(chunk));
      stream.on("error", (error) => emit("error", error));
      try {
        const decoder = decoderFor(encodedAs);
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
