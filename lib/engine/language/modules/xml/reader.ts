/**
 * Turns XML into events, for xml.etree.ElementTree.py. That feeds it a few kilobytes at a time, so
 * a large document pauses and is measured like any loop.
 *
 * saxes checks that the document is well formed. It knows only the five predefined entities and
 * never opens anything. Namespaces are resolved here, because saxes searches every open element
 * for each name, which is quadratic in a deep document. Errors are worded as Expat's, which is what
 * CPython shows.
 */
import type { SaxesParser, SaxesTagPlain } from "saxes";
import { expectBytes, expectText, flag, isGiven } from "../../builtins/arguments";
import { made } from "../../builtins/text/pieces";
import { Bytes, Dict, List, Obj, Tuple, Type, builtin, charge, tick } from "../../runtime";
import { defineConstructor, defineMethods, defineModule, type Value } from "../../runtime";
import { onDemand } from "../on-demand";
import { decodingOf, type Decode } from "./decoding";

const saxes = onDemand<typeof import("saxes")>("saxes");

/** Expat's code and words. */
type Problem = readonly [code: number, message: string];

const SYNTAX: Problem = [2, "syntax error"];
const NO_ELEMENT: Problem = [3, "no element found"];
const INVALID: Problem = [4, "not well-formed (invalid token)"];
const MISMATCHED: Problem = [7, "mismatched tag"];
const DUPLICATE: Problem = [8, "duplicate attribute"];
const JUNK: Problem = [9, "junk after document element"];
const UNBOUND: Problem = [27, "unbound prefix"];
const DEFINITIONS: Problem = [11, "a DTD may not define entities or default attributes"];

const PROBLEMS: readonly (readonly [RegExp, Problem])[] = [
  [/must contain a root|unclosed tag/, NO_ELEMENT],
  [/unexpected end/, [5, "unclosed token"]],
  [/unexpected close tag/, MISMATCHED],
  [/duplicate attribute/, DUPLICATE],
  [/only one root|outside of root/, JUNK],
  [/undefined entity/, [11, "undefined entity"]],
  [/malformed character entity/, [14, "reference to invalid character number"]],
  [/at the start of the document/, [17, "XML or text declaration not at start of entity"]],
];

/** An `&` that starts no reference, with what follows it of a name. */
const BARE_AMPERSAND = /&[#\w:.\-\u0080-\uffff]*(?=[^;#\w:.\-\u0080-\uffff])/g;
/** The state of saxes 6 inside a reference. */
const IN_REFERENCE = 14;
/** saxes may add each character to its text separately, and V8 keeps a node for each addition. */
const BYTES_PER_CHARACTER = 32;

class Malformed {
  constructor(readonly event: Tuple) {}
}

/** A copy, since V8's substring would keep alive the whole piece that it was cut from. */
function kept(text: string): string {
  return made(text.length > 12 ? ` ${text}`.slice(1) : text);
}

const READER = new Type("Reader");

class Reader extends Obj {
  private readonly parser: SaxesParser = new (saxes().SaxesParser)({
    defaultXMLVersion: "1.0",
    forceXMLVersion: true,
  });
  private readonly events: Value[] = [];
  private decode: Decode | undefined;
  /** The first bytes, until there are enough to tell the encoding by. */
  private undecoded = Buffer.alloc(0);
  /** Each prefix's URIs, innermost last. */
  private readonly bindings = new Map([["xml", ["http://www.w3.org/XML/1998/namespace"]]]);
  /** The prefixes that each open element declared. */
  private readonly open: string[][] = [];
  private hasRoot = false;
  /** The text being parsed, and its offset in the document. */
  private piece = "";
  private pieceStart = 0;

  constructor(private readonly encoding: string | undefined) {
    super(READER);
    charge(2048);
    const { parser } = this;
    parser.on("opentag", (tag) => this.start(tag as SaxesTagPlain));
    parser.on("closetag", () => this.end());
    parser.on("text", (text) => this.open.length > 0 && this.emit("data", kept(text)));
    parser.on("cdata", (text) => this.emit("data", kept(text)));
    parser.on("comment", (text) => this.emit("comment", kept(text)));
    parser.on("processinginstruction", ({ target, body }) =>
      this.emit("pi", kept(target), kept(body)),
    );
    parser.on("doctype", (text) => {
      if (/<!ENTITY|<!ATTLIST[^<>]*["']/.test(text)) this.refuse(DEFINITIONS);
    });
    parser.on("error", ({ message }) => this.explain(message));
  }

  /** The events that this much more of the document completes. An error is the last of them. */
  feed(data: Value, isLast: boolean): List {
    const text = data instanceof Bytes ? this.decoded(data, isLast) : expectText(data, "feed");
    charge(BYTES_PER_CHARACTER * text.length);
    tick(text.length);
    try {
      this.write(text);
      if (isLast) this.parser.close();
    } catch (thrown) {
      if (!(thrown instanceof Malformed)) throw thrown;
      this.events.push(thrown.event);
    }
    return new List(this.events.splice(0));
  }

  private decoded(data: Bytes, isLast: boolean): string {
    let bytes = expectBytes(data, "feed");
    if (!this.decode) {
      bytes = this.undecoded = Buffer.concat([this.undecoded, bytes]);
      if (!isLast && bytes.length < 1024 && !bytes.includes(">")) return "";
      this.decode = decodingOf(bytes, this.encoding);
    }
    return this.decode(bytes, isLast);
  }

  /** saxes reads from an `&` to the next `;`, however far, and would blame the wrong place. */
  private write(text: string): void {
    this.pieceStart += this.piece.length;
    this.piece = text;
    let done = 0;
    for (const found of text.matchAll(BARE_AMPERSAND)) {
      this.parser.write(text.slice(done, (done = found.index + found[0].length)));
      if (Reflect.get(this.parser, "state") === IN_REFERENCE) this.refuse(INVALID);
    }
    this.parser.write(text.slice(done));
  }

  private emit(kind: string, first: Value, second: Value = null): void {
    charge(128);
    this.events.push(new Tuple([kind, first, second]));
  }

  private refuse([code, message]: Problem, column = this.parser.column): never {
    const place = new Tuple([this.parser.line, Math.max(column, 0)]);
    throw new Malformed(new Tuple(["error", new Tuple([code, message]), place]));
  }

  private explain(message: string): never {
    const problem = PROBLEMS.find(([words]) => words.test(message))?.[1] ?? INVALID;
    const { column } = this.parser;
    if (problem === JUNK && !this.hasRoot) this.refuse(SYNTAX, 0);
    if (problem === INVALID) this.refuse(problem, column - 1);
    if (problem === MISMATCHED) {
      // saxes has by now read the whole closing tag, and Expat points at its name.
      const read = this.piece.slice(0, this.parser.position - this.pieceStart);
      this.refuse(problem, column - (read.length - read.lastIndexOf("</") - 2));
    }
    this.refuse(problem);
  }

  private expanded(name: string, isElement: boolean): string {
    const colon = name.indexOf(":");
    if (colon < 0 && !isElement) return kept(name);
    const local = name.slice(colon + 1);
    if (colon === 0 || local === "" || local.includes(":")) this.refuse(INVALID);
    const uri = this.bindings.get(name.slice(0, Math.max(colon, 0)))?.at(-1);
    if (!uri && colon > 0) this.refuse(UNBOUND);
    return kept(uri ? `{${uri}}${local}` : local);
  }

  private start({ name, attributes }: SaxesTagPlain): void {
    const declared: string[] = [];
    const plain: [string, string][] = [];
    for (const [key, value] of Object.entries(attributes)) {
      if (key !== "xmlns" && !key.startsWith("xmlns:")) {
        plain.push([key, value]);
        continue;
      }
      const prefix = key.slice("xmlns:".length);
      if (prefix && !value) this.refuse([28, "must not undeclare prefix"]);
      if (!this.bindings.has(prefix)) this.bindings.set(prefix, []);
      this.bindings.get(prefix)!.push(value);
      declared.push(prefix);
      this.emit("start-ns", kept(prefix), kept(value));
    }
    const attrib = Dict.from(plain.map(([key, value]) => [this.expanded(key, false), kept(value)]));
    if (attrib.size < plain.length) this.refuse(DUPLICATE);
    this.open.push(declared);
    this.hasRoot = true;
    this.emit("start", this.expanded(name, true), attrib);
  }

  private end(): void {
    this.emit("end", null);
    for (const prefix of this.open.pop()!.toReversed()) {
      this.bindings.get(prefix)!.pop();
      this.emit("end-ns", prefix);
    }
  }
}

defineConstructor(
  READER,
  builtin(
    "Reader(encoding)",
    "",
    (encoding: Value) => new Reader(isGiven(encoding) ? expectText(encoding, "Reader") : undefined),
  ),
);

defineMethods(READER, [
  builtin("feed(data, is_last)", "", (reader: Reader, data: Value, isLast: Value) =>
    reader.feed(data, flag(isLast)),
  ),
]);

export const XML_READER_MODULE = defineModule({
  name: "_xml_reader",
  doc: "",
  only: "python",
  values: { Reader: READER },
});
