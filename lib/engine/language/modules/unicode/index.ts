/** unicodedata. Node has normalization and categories; properties.json has what it keeps to itself. */
import { expectText, type Optional } from "../../builtins/arguments";
import { joined, made } from "../../builtins/text/pieces";
import {
  Float,
  after,
  builtin,
  defineModule,
  error,
  hold,
  run,
  tick,
  typeError,
} from "../../runtime";
import { typeName, unboxed, valueError, type Builtin, type Steps, type Value } from "../../runtime";
import { onDemand } from "../on-demand";
import { codeOf, nameOf } from "./names";
import { digits, markOfClass, numerals } from "./properties.json";

const widths = onDemand<typeof import("get-east-asian-width")>("get-east-asian-width");

const WIDTHS = {
  fullwidth: "F",
  halfwidth: "H",
  wide: "W",
  narrow: "Na",
  neutral: "N",
  ambiguous: "A",
};
const CATEGORIES =
  "Ll Lu Lo Nd Zs Po Mn Lt Lm Mc Me Nl No Pc Pd Ps Pe Pi Pf Sm Sc Sk So Zl Zp Cc Cf Cs Co Cn";
let categories: (readonly [string, RegExp])[] | undefined;

function category(char: string): string {
  categories ??= CATEGORIES.split(" ").map((name) => [name, new RegExp(`\\p{${name}}`, "u")]);
  return categories.find(([, pattern]) => pattern.test(char))![0];
}

/** Normalization sorts marks by combining class, which tells a mark's class from known ones. */
function combining(char: string): number {
  if (!/\p{M}/u.test(char)) return 0;
  // These four are the only characters that have a class and also decompose.
  if (char.normalize("NFD") !== char) return "\u0340\u0341\u0343\u0344".includes(char) ? 230 : 0;
  const staysInOrder = (pair: string): boolean => pair.normalize("NFD") === pair;
  if (staysInOrder(`\u0345${char}`) && staysInOrder(`${char}\u0334`)) return 0;
  tick(50);
  const classes = Object.entries(markOfClass);
  return Number(classes.find(([, mark]) => staysInOrder(char + String.fromCodePoint(mark)))![0]);
}

/** Decimal digits come in runs of ten, from zero to nine. */
function decimal(char: string): number | undefined {
  const code = char.codePointAt(0)!;
  let count = 0;
  while (/\p{Nd}/u.test(String.fromCodePoint(code - count))) count++;
  return count > 0 ? (count - 1) % 10 : undefined;
}

function numeric(char: string): number | undefined {
  if (/\p{Cs}/u.test(char)) return undefined;
  const ratio = Object.entries(numerals).find(([, chars]) => chars.includes(char))?.[0];
  if (ratio === undefined) return decimal(char);
  const [numerator, denominator = 1] = ratio.split("/").map(Number);
  return numerator! / denominator;
}

const FORMS = ["NFC", "NFD", "NFKC", "NFKD"];
const PIECE = 4096;
/** ICU takes quadratic time to sort a run of marks, and cannot be stopped. */
const MAX_MARKS = 1000;
/** What may join the character before it, and the second half of a surrogate pair. */
const JOINS = /^[\p{M}\u1160-\u11ff\u{16d67}\udc00-\udfff]/u;

/** The first place from `offset` on at which the text can be normalized in two parts. */
function boundary(text: string, offset: number): number {
  for (let at = offset; at < text.length; at++) {
    if (!JOINS.test(String.fromCodePoint(text.codePointAt(at)!).normalize("NFKD"))) return at;
    if (at - offset > 2 * MAX_MARKS)
      throw valueError(`normalize: more than ${MAX_MARKS} combining characters in a row`);
  }
  return text.length;
}

function* normalize(form: Value, given: Value): Steps<string> {
  const [name, text] = [expectText(form, "normalize"), expectText(given, "normalize")];
  if (!FORMS.includes(name)) throw valueError("invalid normalization form");
  const parts: string[] = [];
  hold(parts);
  for (let at = 0; at < text.length;) {
    const part = text.slice(at, (at = boundary(text, at + PIECE)));
    parts.push(made(part.normalize(name)));
    tick(part.length >> 2);
    if (at < text.length) yield null;
  }
  return joined(parts);
}

function character(value: Value, caller: string): string {
  const text = unboxed(value);
  if (typeof text === "string" && /^.$/su.test(text)) return text;
  throw typeError(`${caller}() argument must be a unicode character, not ${typeName(value)}`);
}

function property(name: string, doc: string, read: (char: string) => Value): Builtin {
  return builtin(`${name}(chr, /)`, doc, (char: Value) => read(character(char, name)));
}

/** One that some characters lack. `lack` is the error's message when no default is given. */
function optional(
  name: string,
  doc: string,
  lack: string,
  read: (char: string) => Value | undefined,
): Builtin {
  return builtin(`${name}(chr, default=..., /)`, doc, (char: Value, absent: Optional) => {
    const value = read(character(char, name)) ?? absent;
    if (value === undefined) throw valueError(lack);
    return value;
  });
}

function lookup(given: Value) {
  const name = expectText(given, "lookup");
  return after(run(codeOf(name.toUpperCase()), []), (code) => {
    if (code === undefined) throw error("KeyError", `undefined character name '${name}'`);
    return String.fromCodePoint(code);
  });
}

export const UNICODEDATA_MODULE = defineModule({
  name: "unicodedata",
  doc: "Unicode's normal forms, and the names and properties of characters.",
  only: "python",
  functions: [
    builtin("normalize(form, unistr, /)", "The text in NFC, NFD, NFKC or NFKD.", normalize),
    builtin(
      "is_normalized(form, unistr, /)",
      "Whether the text is in a normal form already.",
      (form: Value, text: Value) =>
        after(run(normalize(form, text), [text]), (normal) => normal === unboxed(text)),
    ),
    builtin("lookup(name, /)", "The character with a name.", lookup),
    property("category", 'The general category, such as "Lu" or "Mn".', category),
    property("combining", "The combining class, which is 0 for all but marks.", combining),
    property("mirrored", "1 if right-to-left text mirrors the character, or else 0.", (char) =>
      Number(/\p{Bidi_Mirrored}/u.test(char)),
    ),
    property(
      "east_asian_width",
      'The width class, such as "W" for wide or "Na" for narrow.',
      (char) => WIDTHS[widths().eastAsianWidthType(char.codePointAt(0)!)],
    ),
    optional("name", "The character's name.", "no such name", (char) =>
      nameOf(char.codePointAt(0)!),
    ),
    optional("decimal", "The value of a decimal digit.", "not a decimal", decimal),
    optional("digit", "The value of a digit, such as ² or ①.", "not a digit", (char) =>
      digits.includes(char) ? numeric(char) : decimal(char),
    ),
    optional(
      "numeric",
      "The value of a numeral, as a float.",
      "not a numeric character",
      (char) => {
        const value = numeric(char);
        return value === undefined ? undefined : new Float(value);
      },
    ),
  ],
  values: { unidata_version: `${process.versions.unicode}.0` },
});
