/** `dumps` and `loads`, with CPython's options. */
import { expectText, flag, isGiven, optionalInt, type Optional } from "../../builtins/arguments";
import { decode } from "../../builtins/text/codecs";
import { repeated } from "../../builtins/text/pieces";
import { MAX_NESTING } from "../../limits";
import {
  Boxed,
  Bytes,
  Dict,
  EXCEPTIONS,
  Exception,
  Float,
  Instance,
  List,
  OBJECT,
  Obj,
  Struct,
  Tuple,
  Type,
  after,
  builtin,
  call,
  callWithKeywords,
  charge,
  defineException,
  defineMethods,
  finish,
  getAttribute,
  getOwn,
  hold,
  run,
  setOwn,
  textLength,
  toArray,
  toIndex,
  toOffset,
  typeError,
  typeName,
  unboxed,
  valueError,
} from "../../runtime";
import type { Outcome, Steps, Value } from "../../runtime";
import { Decimal } from "../decimal/number";
import { JsonFault, JsonReader, type ReaderOptions } from "./reader";
import { JsonWriter, notSerializable, tooDeep, type Style } from "./writer";

export const DECODE_ERROR = defineException(
  "JSONDecodeError",
  EXCEPTIONS.ValueError,
  "json.decoder",
);
export const ENCODER = new Type("JSONEncoder", {
  module: "json.encoder",
  doc: "A base class for dumps's cls: override default.",
});

const DUMP_OPTIONS =
  "skipkeys=False, ensure_ascii=True, check_circular=True, allow_nan=True, indent=None, separators=None, default=None, sort_keys=False";
const LOAD_OPTIONS =
  "object_hook=None, object_pairs_hook=None, parse_float=None, parse_int=None, parse_constant=None, strict=True";
const namesIn = (options: string): string[] =>
  options.split(", ").map((each) => each.split("=")[0]!);
const DUMP_NAMES = namesIn(DUMP_OPTIONS);
const LOAD_NAMES = namesIn(LOAD_OPTIONS);

function styleOf([
  skipKeys,
  asciiOnly,
  ,
  nonFinite,
  indent,
  separators,
  ,
  sortKeys,
]: readonly Optional[]): Style {
  const pair = isGiven(separators)
    ? finish(toArray(separators))
    : [isGiven(indent) ? "," : ", ", ": "];
  if (pair.length !== 2)
    throw valueError("separators must be a pair: (item_separator, key_separator)");
  return {
    starlark: false,
    sortKeys: flag(sortKeys),
    skipKeys: flag(skipKeys),
    asciiOnly: asciiOnly === undefined || flag(asciiOnly),
    nonFinite: nonFinite === undefined || flag(nonFinite),
    comma: expectText(pair[0]!, "dumps"),
    colon: expectText(pair[1]!, "dumps"),
    indent: !isGiven(indent)
      ? undefined
      : typeof indent === "string"
        ? indent
        : repeated(" ", optionalInt(indent, "dumps", 0)),
    prefix: "",
  };
}

/** A copy in which `fallback` has replaced whatever JSON has no form for. The writer cannot pause for it. */
function* withFallbacks(value: Value, fallback: Value, open: Value[]): Steps {
  if (value instanceof Boxed) return value.value;
  if (value instanceof Decimal) return value;
  if (!(value instanceof Obj) || value instanceof Float || value instanceof Struct) return value;
  if (open.length >= MAX_NESTING) throw tooDeep(open, value, false);
  open.push(value);
  charge(96);
  let copy: Value;
  if (value instanceof Dict) {
    copy = hold(new Dict());
    for (const [key, item] of value.entries())
      (copy as Dict).set(key, yield yield* withFallbacks(item, fallback, open));
  } else if (value instanceof List || value instanceof Tuple) {
    copy = hold(new List());
    for (const item of value.items)
      (copy as List).append(yield yield* withFallbacks(item, fallback, open));
  } else copy = yield* withFallbacks(yield call(fallback, [value]), fallback, open);
  open.pop();
  return copy;
}

function serialize(value: Value, options: readonly Optional[], fallback: Optional): Outcome {
  const writer = new JsonWriter(styleOf(options));
  if (!isGiven(fallback)) return writer.document(value);
  return after(run(withFallbacks(value, fallback, []), [value, fallback]), (plain) =>
    writer.document(plain),
  );
}

function dumps(value: Value, cls: Optional, ...options: Optional[]): Outcome {
  if (!isGiven(cls)) return serialize(value, options, options[DUMP_NAMES.indexOf("default")]);
  const given = Dict.from(
    DUMP_NAMES.flatMap((name, i) =>
      options[i] === undefined ? [] : [[name, options[i]] as const],
    ),
  );
  return after(
    callWithKeywords(cls, [], given),
    (encoder) => callMethod(encoder, "encode", [value]),
    value,
  );
}

function callMethod(target: Value, name: string, args: Value[]): Outcome {
  return after(getAttribute(target, name), (method) => call(method, args), args);
}

function encodeWith(encoder: Obj, value: Value): Outcome {
  const options = DUMP_NAMES.map((name) => getOwn(encoder, name));
  return after(
    getAttribute(encoder, "default"),
    (fallback) => serialize(value, options, fallback),
    value,
  );
}

ENCODER.allocate = (type) => new Instance(type);
defineMethods(ENCODER, [
  builtin(`__init__(*, ${DUMP_OPTIONS})`, "", (encoder: Obj, ...options: Optional[]) => {
    DUMP_NAMES.forEach((name, i) => isGiven(options[i]) && setOwn(encoder, name, options[i]));
    return null;
  }),
  builtin(
    "default(o)",
    "Gives a stand-in for a value that JSON has no form for.",
    (_: Obj, value: Value) => {
      throw notSerializable(value);
    },
  ),
  builtin("iterencode(o)", "A value as JSON, in one piece.", (encoder: Obj, value: Value) =>
    after(encodeWith(encoder, value), (text) => new List([text])),
  ),
  builtin("encode(o)", "A value as JSON.", encodeWith),
]);

function decodeError(text: string, { offset, python }: JsonFault): Exception {
  let [line, lineStart] = [1, 0];
  for (let at; (at = text.indexOf("\n", lineStart)) >= 0 && at < offset; line++) lineStart = at + 1;
  const [pos, colno] = [
    textLength(text.slice(0, offset)),
    textLength(text.slice(lineStart, offset)) + 1,
  ];
  const exception = new Exception(DECODE_ERROR, [
    `${python}: line ${line} column ${colno} (char ${pos})`,
  ]);
  for (const [name, value] of Object.entries({ msg: python, doc: text, pos, lineno: line, colno }))
    setOwn(exception, name, value);
  return exception;
}

function parse(text: string, options: ReaderOptions): Value {
  try {
    return new JsonReader(text, options).document();
  } catch (thrown) {
    throw thrown instanceof JsonFault ? decodeError(text, thrown) : thrown;
  }
}

/** A hook's call, put off until the reader, which cannot pause, has finished. */
class Deferred extends Obj {
  constructor(
    readonly hook: Value,
    readonly argument: Value,
  ) {
    super(OBJECT);
  }
}

function* settled(value: Value): Steps {
  if (value instanceof Deferred) return yield call(value.hook, [yield* settled(value.argument)]);
  const items =
    value instanceof Dict
      ? value.valueAt
      : value instanceof List || value instanceof Tuple
        ? (value.items as Value[])
        : [];
  for (let i = 0; i < items.length; i++) items[i] = yield* settled(items[i]!);
  return value;
}

function loads(source: Value, ...options: Optional[]): Outcome {
  const [objectHook, pairsHook, parseFloat, parseInt, parseConstant, strict] = options;
  const text = source instanceof Bytes ? decode(source) : unboxed(source);
  if (typeof text !== "string")
    throw typeError(`the JSON object must be str, bytes or bytearray, not ${typeName(source)}`);
  const plain = { nonFinite: true, rawControls: strict !== undefined && !flag(strict) };
  if (!options.slice(0, 5).some(isGiven)) return parse(text, plain);
  const through = (hook: Optional, argument: Value, otherwise = argument): Value =>
    isGiven(hook) ? new Deferred(hook, argument) : otherwise;
  const value = parse(text, {
    ...plain,
    number: (literal, number) =>
      through(
        /[NI]/.test(literal) ? parseConstant : number instanceof Float ? parseFloat : parseInt,
        literal,
        number,
      ),
    object(keys, values) {
      const pairs = keys.map((key, i) => [key, values[i]!] as const);
      charge(72 * pairs.length);
      return isGiven(pairsHook)
        ? through(pairsHook, new List(pairs.map((pair) => new Tuple(pair))))
        : through(objectHook, Dict.from(pairs));
    },
  });
  return run(settled(value), [value]);
}

export const DECODER = new Type("JSONDecoder", {
  module: "json.decoder",
  doc: "Reads JSON with one set of hooks. A subclass can be given to loads as cls.",
});
DECODER.allocate = (type) => new Instance(type);

function decodeWith(decoder: Obj, source: Value): Outcome {
  return loads(source, ...LOAD_NAMES.map((name) => getOwn(decoder, name)));
}

function decodeFirst(decoder: Obj, source: Value, index: Optional): Outcome {
  const text = expectText(source, "raw_decode");
  const start = toOffset(
    text,
    Math.min(Math.max(optionalInt(index, "raw_decode", 0), 0), textLength(text)),
  );
  let end: number;
  try {
    end = new JsonReader(text, { nonFinite: true, rawControls: true }).endOfValue(start);
  } catch (thrown) {
    throw thrown instanceof JsonFault ? decodeError(text, thrown) : thrown;
  }
  const value = decodeWith(decoder, text.slice(start, end));
  return after(value, (decoded) => new Tuple([decoded, toIndex(text, end)]));
}

defineMethods(DECODER, [
  builtin(`__init__(*, ${LOAD_OPTIONS})`, "", (decoder: Obj, ...options: Optional[]) => {
    LOAD_NAMES.forEach((name, at) =>
      setOwn(decoder, name, options[at] ?? (name === "strict" || null)),
    );
    return null;
  }),
  builtin("decode(s)", "The value that the whole text stands for.", decodeWith),
  builtin(
    "raw_decode(s, idx=0)",
    "The value that starts at idx, and the position after it.",
    decodeFirst,
  ),
]);

function loadsBy(source: Value, cls: Optional, ...options: Optional[]): Outcome {
  if (!isGiven(cls)) return loads(source, ...options);
  const given = LOAD_NAMES.flatMap((name, at) =>
    options[at] === undefined ? [] : [[name, options[at]] as const],
  );
  const text = source instanceof Bytes ? decode(source) : source;
  return after(
    callWithKeywords(cls, [], Dict.from(given)),
    (decoder) => callMethod(decoder, "decode", [text]),
    text,
  );
}

export const PYTHON_FUNCTIONS = [
  builtin(
    `dumps(obj, *, cls=None, ${DUMP_OPTIONS})`,
    "A value as JSON, with keys in their own order.",
    dumps,
  ),
  builtin(
    `loads(s, *, cls=None, ${LOAD_OPTIONS})`,
    "The value that a str or bytes of JSON stands for.",
    loadsBy,
  ),
  builtin(
    `dump(obj, fp, *, cls=None, ${DUMP_OPTIONS})`,
    "As dumps, but writes to a file.",
    (value: Value, file: Value, cls: Optional, ...options: Optional[]) =>
      after(
        after(dumps(value, cls, ...options), (text) => callMethod(file, "write", [text]), file),
        () => null,
      ),
    "python",
  ),
  builtin(
    `load(fp, *, cls=None, ${LOAD_OPTIONS})`,
    "As loads, but reads from a file.",
    (file: Value, cls: Optional, ...options: Optional[]) =>
      after(callMethod(file, "read", []), (text) => loadsBy(text, cls, ...options), options),
    "python",
  ),
];
