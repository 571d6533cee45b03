import {
  Bytes,
  Dict,
  STR,
  builtin,
  defineConstructor,
  defineMethods,
  defineStatics,
  finish,
  getItem,
  isException,
  str,
  textLength,
  typeError,
  typeName,
  unboxed,
  valueError,
} from "../runtime";
import type { Outcome, Value } from "../runtime";
import { asBuffer, expectText, type Optional } from "./arguments";
import { formatFields } from "./format/fields";
import { percentFormat } from "./format/percent";
import { formatText } from "./format/spec";
import { decode, encode } from "./text/codecs";
import "./text/elements";
import { LETTER_METHODS, UNICODE_METHODS } from "./text/letters";
import { PADDING_METHODS } from "./text/padding";
import { made, replaced } from "./text/pieces";
import { FINDING_METHODS, SUBSTRING_METHODS } from "./text/searching";
import { JOIN, SPLIT_LINES, SPLITTING_METHODS } from "./text/splitting";

function translation(table: Value, code: number): Optional {
  if (table instanceof Dict && !table.type.scripted) return table.get(code);
  try {
    return finish(getItem(table, code));
  } catch (thrown) {
    if (!isException(thrown, "LookupError")) throw thrown;
  }
}

function translate(text: string, table: Value): string {
  return replaced(text, /./gsu, (char) => {
    const target = unboxed(translation(table, char.codePointAt(0)!));
    if (target === undefined) return char;
    if (target === null || typeof target === "string") return target ?? "";
    if (typeof target !== "number")
      throw typeError("character mapping must return integer, None or str");
    if (target < 0 || target > 0x10ffff)
      throw valueError("character mapping must be in range(0x110000)");
    return String.fromCodePoint(target);
  });
}

function tableKey(given: Value): Value {
  const key = unboxed(given);
  if (typeof key !== "string") return key;
  if (textLength(key) !== 1) throw valueError("string keys in translate table must be of length 1");
  return key.codePointAt(0)!;
}

function makeTable(from: Value, to: Optional, dropped: Optional): Dict {
  if (to === undefined) {
    if (from instanceof Dict)
      return Dict.from(from.entries().map(([key, value]) => [tableKey(key), value]));
    throw typeError("if you give only one argument to maketrans it must be a dict");
  }
  const [sources, targets] = [expectText(from, "maketrans"), expectText(to, "maketrans")];
  if (textLength(sources) !== textLength(targets)) {
    throw valueError("the first two maketrans arguments must have equal length");
  }
  const table = new Dict();
  const target = targets[Symbol.iterator]();
  for (const char of sources) table.set(tableKey(char), tableKey(target.next().value!));
  for (const char of expectText(dropped ?? "", "maketrans")) table.set(tableKey(char), null);
  return table;
}

function pythonStr(object: Optional, encoding: Optional, errors: Optional): Outcome {
  if (object === undefined) return "";
  if (encoding === undefined && errors === undefined) return str(object);
  if (object instanceof Bytes) return decode(object, encoding, errors);
  throw typeError(`decoding to str: need a bytes-like object, ${typeName(object)} found`);
}

defineConstructor(
  STR,
  builtin(
    "str(x, /)",
    "A value as text. Bytes are read as UTF-8.",
    (value: Value) => (value instanceof Bytes ? made(asBuffer(value.data).toString()) : str(value)),
    "starlark",
  ),
  builtin(
    'str(object="", encoding=None, errors=None)',
    "A value as text, or bytes decoded.",
    pythonStr,
    "python",
  ),
);

defineMethods(STR, [
  ...FINDING_METHODS,
  ...SUBSTRING_METHODS,
  ...SPLITTING_METHODS,
  ...LETTER_METHODS,
  ...UNICODE_METHODS,
  ...PADDING_METHODS,
  SPLIT_LINES,
  JOIN,
  builtin(
    "format(*args, **kwargs)",
    "Fills each {} field with an argument, by position or by name.",
    formatFields,
  ),
  builtin(
    "format_map(mapping, /)",
    "Fills each {name} field from a mapping.",
    (template: string, mapping: Value) => formatFields(template, [], mapping),
    "python",
  ),
  builtin('encode(encoding="utf-8", errors="strict")', "As bytes.", encode, "python"),
  builtin(
    "translate(table, /)",
    "Maps each character through a table from maketrans.",
    translate,
    "python",
  ),
  builtin("__mod__(values, /)", "", (template: string, values: Value) =>
    percentFormat(template, values),
  ),
  builtin("__format__(spec, /)", "", (text: string, spec: Value) =>
    formatText(text, expectText(spec, "format")),
  ),
]);

defineStatics(STR, [
  builtin(
    "maketrans(x, y=None, z=None, /)",
    "A table for translate that maps x to y and drops z.",
    makeTable,
    "python",
  ),
]);
