/** Starlark's strings and bytes are not iterable; these views of them are. */
import {
  BYTES,
  Obj,
  STR,
  SequenceIter,
  Type,
  after,
  builtin,
  defineMethods,
  emit,
  iteratorType,
  lazy,
  length,
  nativeGetItem,
  quoteBytes,
  quoteText,
} from "../../runtime";
import type { Builtin, Bytes, Steps, Value } from "../../runtime";

import { expectSafeInt } from "../arguments";

class TextView extends Obj {
  constructor(
    type: Type,
    readonly text: string,
    readonly method: string,
  ) {
    super(type);
  }

  item(char: string): Value {
    return this.method.endsWith("ords") ? char.codePointAt(0)! : char;
  }

  *items(): Steps<void> {
    for (const char of this.text) yield emit(this.item(char));
  }
}

class BytesView extends Obj {
  constructor(readonly bytes: Bytes) {
    super(BYTE_ELEMENTS);
  }
}

const ELEMENTS = new Type("string.elems");
const CODE_POINTS = new Type("string.codepoints");
const BYTE_ELEMENTS = new Type("bytes.elems");
const VIEW_ITERATOR = iteratorType("string_iterator");

for (const type of [ELEMENTS, CODE_POINTS]) {
  defineMethods(type, [
    builtin("__iter__()", "", (view: TextView) => lazy(VIEW_ITERATOR, view.items(), [view])),
    builtin("__repr__()", "", (view: TextView) => `${quoteText(view.text)}.${view.method}()`),
  ]);
}

defineMethods(ELEMENTS, [
  builtin("__len__()", "", (view: TextView) => length(view.text)),
  builtin("__getitem__(index, /)", "", (view: TextView, index: Value) =>
    after(nativeGetItem(view.text, expectSafeInt(index, "index")), (char) =>
      view.item(char as string),
    ),
  ),
]);

defineMethods(BYTE_ELEMENTS, [
  builtin("__iter__()", "", (view: BytesView) => new SequenceIter({ items: view.bytes.data })),
  builtin("__repr__()", "", (view: BytesView) => `${quoteBytes(view.bytes.data)}.elems()`),
]);

function viewMethod(name: string, type: Type, doc: string): Builtin {
  return builtin(`${name}()`, doc, (text: string) => new TextView(type, text, name), "starlark");
}

defineMethods(STR, [
  viewMethod("elems", ELEMENTS, "Each character, for a loop."),
  viewMethod("elem_ords", ELEMENTS, "The number of each character, for a loop."),
  viewMethod("codepoints", CODE_POINTS, "Each code point as a string, for a loop."),
  viewMethod("codepoint_ords", CODE_POINTS, "Each code point as an int, for a loop."),
]);

defineMethods(BYTES, [
  builtin(
    "elems()",
    "Each byte as an int, for a loop.",
    (bytes: Bytes) => new BytesView(bytes),
    "starlark",
  ),
]);
