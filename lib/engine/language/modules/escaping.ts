/** Escaping for HTML and for URLs. */
import { expectBytes, expectText, flag, type Optional } from "../builtins/arguments";
import { bytesOf, bytesOrText } from "../builtins/text/codecs";
import { made, replaced } from "../builtins/text/pieces";
import { builtin, defineModule, tick, type Value } from "../runtime";
import { onDemand } from "./on-demand";

const entities = onDemand<typeof import("entities/decode")>("entities/decode");

const HTML_ESCAPES = new Map(
  Object.entries({ "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#x27;" }),
);

function escapeHtml(text: Value, quote: Optional): string {
  const special = quote === undefined || flag(quote) ? /[&<>"']/g : /[&<>]/g;
  return replaced(expectText(text, "escape"), special, (char) => HTML_ESCAPES.get(char)!);
}

function unescapeHtml(text: Value): string {
  const source = expectText(text, "unescape");
  tick(source.length >> 3);
  return source.includes("&") ? made(entities().decodeHTML(source)) : source;
}

export const HTML_MODULE = defineModule({
  name: "html",
  doc: "Puts text into HTML, and takes it out.",
  only: "python",
  functions: [
    builtin(
      "escape(s, quote=True)",
      "Text with &, < and >, and by default quotes, as character references.",
      escapeHtml,
    ),
    builtin(
      "unescape(s)",
      "Text with its character references replaced by the characters.",
      unescapeHtml,
    ),
  ],
});

function percentEncode(data: Value, safe: Value): string {
  const kept = bytesOrText(safe, "quote");
  return replaced(expectBytes(data, "quote").toString("latin1"), /[^\w.~-]/g, (char) => {
    const byte = char.charCodeAt(0);
    return byte < 0x80 && kept.includes(byte)
      ? char
      : `%${byte.toString(16).toUpperCase().padStart(2, "0")}`;
  });
}

function percentDecode(text: Value): Value {
  const encoded = bytesOrText(text, "unquote").toString("latin1");
  const decoded = replaced(encoded, /%[\da-f]{2}/gi, (escape) =>
    String.fromCharCode(parseInt(escape.slice(1), 16)),
  );
  return bytesOf(Buffer.from(decoded, "latin1"));
}

/** For urllib.parse. */
export const PERCENT_MODULE = defineModule({
  name: "_percent",
  doc: "",
  only: "python",
  functions: [
    builtin("encode(data, safe)", "", percentEncode),
    builtin("decode(text)", "", percentDecode),
  ],
});
