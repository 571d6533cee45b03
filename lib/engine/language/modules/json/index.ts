import { optionalText, wrongType, type Optional } from "../../builtins/arguments";
import { decode as decodeBytes } from "../../builtins/text/codecs";
import { joined, repeated } from "../../builtins/text/pieces";
import {
  Bytes,
  Exception,
  builtin,
  charge,
  defineModule,
  error,
  isException,
  tick,
  typeName,
  unboxed,
  type Value,
} from "../../runtime";
import { DECODE_ERROR, DECODER, ENCODER, PYTHON_FUNCTIONS } from "./python";
import { JsonFault, JsonReader } from "./reader";
import { JsonWriter, type Style } from "./writer";

const COMPACT: Style = {
  starlark: true,
  sortKeys: true,
  skipKeys: false,
  asciiOnly: false,
  nonFinite: false,
  comma: ",",
  colon: ":",
  indent: undefined,
  prefix: "",
};

function encode(value: Value, style: Style, caller: string): string {
  const writer = new JsonWriter(style);
  try {
    return writer.document(value);
  } catch (thrown) {
    if (!(thrown instanceof Exception) || typeof thrown.args[0] !== "string") throw thrown;
    throw error(thrown.type, `${caller}: ${writer.place()}${thrown.args[0]}`);
  }
}

function textOf(source: Value, caller: string): string {
  if (source instanceof Bytes) return decodeBytes(source);
  const text = unboxed(source);
  if (typeof text === "string") return text;
  throw wrongType(
    source,
    caller,
    "string",
    `${caller}() argument must be str or bytes, not ${typeName(source)}`,
  );
}

function decode(source: Value, fallback: Optional): Value {
  try {
    return new JsonReader(textOf(source, "json.decode"), { nonFinite: false }).document();
  } catch (thrown) {
    if (
      fallback !== undefined &&
      (thrown instanceof JsonFault || isException(thrown, "UnicodeError"))
    )
      return fallback;
    if (!(thrown instanceof JsonFault)) throw thrown;
    throw error(DECODE_ERROR, `json.decode: at offset ${thrown.offset}, ${thrown.starlark}`);
  }
}

/** Where the string that opens at `start` ends, in JSON that is known to be valid. */
function stringEnd(text: string, start: number): number {
  let at = start + 1;
  while (text[at] !== '"') at += text[at] === "\\" ? 2 : 1;
  return at + 1;
}

/** Works on the text, so that numbers, escapes and repeated keys stay as they were written. */
function reindent(text: string, prefix: string, indent: string): string {
  const parts: string[] = [];
  let depth = 0;
  const token = /[[{]\s*[\]}]|[-+.\w]+|\S/g;
  const lineBreak = (): string => `\n${prefix}${repeated(indent, depth)}`;
  for (let found; (found = token.exec(text));) {
    let part = found[0];
    if (part === '"')
      part = text.slice(found.index, (token.lastIndex = stringEnd(text, found.index)));
    else if (part === "[" || part === "{") part += (depth++, lineBreak());
    else if (part === "]" || part === "}") part = (depth--, lineBreak()) + part;
    else if (part === ",") part += lineBreak();
    else part = part === ":" ? ": " : part.replace(/\s/g, "");
    tick();
    charge(32);
    parts.push(part);
  }
  return joined(parts);
}

function indent(source: Value, prefix: Optional, indentation: Optional): string {
  const text = textOf(source, "json.indent");
  try {
    new JsonReader(text, { nonFinite: false }).document();
  } catch (thrown) {
    if (!(thrown instanceof JsonFault)) throw thrown;
    throw error(
      DECODE_ERROR,
      `json.indent: at offset ${thrown.offset}, ${thrown.starlark.replace("unexpected char", "invalid char")}`,
    );
  }
  return reindent(
    text,
    optionalText(prefix, "json.indent", ""),
    optionalText(indentation, "json.indent", "\t"),
  );
}

function encodeIndented(value: Value, prefix: Optional, indentation: Optional): string {
  const caller = "json.encode_indent";
  const layout = {
    colon: ": ",
    prefix: optionalText(prefix, caller, ""),
    indent: optionalText(indentation, caller, "\t"),
  };
  return encode(value, { ...COMPACT, ...layout }, caller);
}

/** Only for `except json.decoder.JSONDecodeError`, the name that tracebacks show. */
export const JSON_DECODER_MODULE = defineModule({
  name: "json.decoder",
  doc: "Where JSONDecoder and JSONDecodeError are defined.",
  only: "python",
  values: { JSONDecodeError: DECODE_ERROR, JSONDecoder: DECODER },
});

export const JSON_MODULE = defineModule({
  name: "json",
  doc: "Reads and writes JSON. Large ints, 1.0 and the order of keys are read exactly.",
  functions: [
    builtin("encode(x, /)", "A value as compact JSON, with its keys sorted.", (value: Value) =>
      encode(value, COMPACT, "json.encode"),
    ),
    builtin(
      'encode_indent(x, /, *, prefix="", indent="\\t")',
      "As encode, with each item on its own line.",
      encodeIndented,
    ),
    builtin(
      "decode(x, /, default=...)",
      "The value that JSON stands for, or the default if it is not valid.",
      decode,
    ),
    builtin(
      'indent(s, /, *, prefix="", indent="\\t")',
      "JSON text with each item on its own line.",
      indent,
    ),
    ...PYTHON_FUNCTIONS,
  ],
  values: {
    JSONDecodeError: DECODE_ERROR,
    JSONDecoder: DECODER,
    JSONEncoder: ENCODER,
    decoder: JSON_DECODER_MODULE,
  },
});
