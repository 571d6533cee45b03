/** The methods of str that change case or classify characters. */
import { builtin, isPython, tick, type Builtin } from "../../runtime";
import { made, replaced } from "./pieces";
import { isSpace } from "./splitting";

/** The digraphs Ǆ, Ǉ, Ǌ and Ǳ, which have a title case apart from their upper case. */
const DIGRAPH_TITLES = "ǅǈǋǲ";

function titleCase(char: string): string {
  const upper = char.toUpperCase();
  if (char < "\x80") return upper;
  const digraph = [...DIGRAPH_TITLES].find((title) => title.toUpperCase() === upper);
  if (digraph) return digraph;
  const [first = "", ...rest] = upper;
  return first + rest.join("").toLowerCase();
}

function capitalize(text: string): string {
  const [first = ""] = text;
  return titleCase(first) + text.toLowerCase().slice(first.toLowerCase().length);
}

function swapCase(run: string): string {
  return /^\p{Lowercase}/u.test(run) ? run.toUpperCase() : run.toLowerCase();
}

function conversion(name: string, doc: string, convert: (text: string) => string): Builtin {
  return builtin(`${name}()`, doc, (text: string) => made(convert(text)));
}

/** A test that holds when the text has what is `needed`, and nothing `forbidden`. */
function classifier(
  name: string,
  doc: string,
  forbidden: RegExp,
  needed = /[^]/,
  only?: "python",
): Builtin {
  const test = (text: string): boolean => {
    tick(text.length >> 4);
    return needed.test(text) && !forbidden.test(text);
  };
  return builtin(`${name}()`, doc, test, only);
}

const ANYTHING = /^/;
const NOT_A_DIGIT = /[^\p{Nd}²³¹⁰⁴-⁹₀-₉①-⑨⑴-⑼⒈-⒐⓪⓵-⓽⓿❶-❾➀-➈➊-➒፩-፱]/u;
const NOT_NUMERIC = /[^\p{N}〇一二三四五六七八九十百千万億兆零廿]/u;
const MISPLACED_CASE = /(?<!\p{Cased})\p{Lowercase}|\p{Cased}[\p{Uppercase}\p{Lt}]/u;

function isBlank(text: string): boolean {
  tick(text.length >> 4);
  for (let i = 0; i < text.length; i++) if (!isSpace(text.charCodeAt(i))) return false;
  return text !== "";
}

/** Those that bytes have too. */
export const LETTER_METHODS = [
  builtin("lower()", "In lower case.", (text: string) => made(text.toLowerCase())),
  builtin("upper()", "In upper case.", (text: string) => made(text.toUpperCase())),
  conversion(
    "capitalize",
    "With the first character in upper case and the rest in lower.",
    capitalize,
  ),
  builtin("title()", "With each word capitalized.", (text: string) =>
    replaced(text, /\p{Cased}+/gu, capitalize),
  ),
  builtin(
    "swapcase()",
    "With upper and lower case exchanged.",
    (text: string) => replaced(text, /\p{Lowercase}+|\p{Uppercase}+/gu, swapCase),
    "python",
  ),
  classifier("isalpha", "Whether it is all letters, and not empty.", /\P{L}/u),
  classifier("isalnum", "Whether it is all letters and digits, and not empty.", /[^\p{L}\p{N}]/u),
  builtin("isdigit()", "Whether it is all digits, and not empty.", (text: string) => {
    tick(text.length >> 4);
    return text !== "" && !(isPython() ? NOT_A_DIGIT : /\P{Nd}/u).test(text);
  }),
  classifier(
    "islower",
    "Whether it has letters, all in lower case.",
    /[\p{Uppercase}\p{Lt}]/u,
    /\p{Lowercase}/u,
  ),
  classifier(
    "isupper",
    "Whether it has letters, all in upper case.",
    /[\p{Lowercase}\p{Lt}]/u,
    /\p{Uppercase}/u,
  ),
  classifier("istitle", "Whether it has words, each capitalized.", MISPLACED_CASE, /\p{Cased}/u),
  builtin("isspace()", "Whether it is all white space, and not empty.", isBlank),
];

export const UNICODE_METHODS = [
  builtin(
    "casefold()",
    "In a form for comparing without regard to case.",
    (text: string) => made(text.toLowerCase().toUpperCase().toLowerCase().replaceAll("ς", "σ")),
    "python",
  ),
  classifier(
    "isdecimal",
    "Whether it is all decimal digits, and not empty.",
    /\P{Nd}/u,
    undefined,
    "python",
  ),
  classifier(
    "isnumeric",
    "Whether it is all numerals, and not empty.",
    NOT_NUMERIC,
    undefined,
    "python",
  ),
  classifier("isascii", "Whether it is all ASCII.", /\P{ASCII}/u, ANYTHING, "python"),
  classifier(
    "isprintable",
    "Whether repr would show every character as it is.",
    /\p{C}|[^\P{Z} ]/u,
    ANYTHING,
    "python",
  ),
  classifier(
    "isidentifier",
    "Whether it could be a name.",
    /\P{XID_Continue}/u,
    /^[\p{XID_Start}_]/u,
    "python",
  ),
];
