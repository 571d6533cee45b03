/** What Python's `re` takes a character to be: a digit, a space, part of a word, or of some case. */
import { isSpace } from "../../builtins/text/splitting";
import { tick } from "../../runtime";
import { Flag, type CharacterSet } from "./syntax";

const UNICODE_WORD = /[\p{L}\p{N}]/u;
const UNICODE_DIGIT = /\p{Nd}/u;

function isWord(code: number, ascii: boolean): boolean {
  if (code >= 0x80) return !ascii && UNICODE_WORD.test(String.fromCodePoint(code));
  return (
    code === 0x5f ||
    (code >= 0x30 && code <= 0x39) ||
    ((code | 0x20) >= 0x61 && (code | 0x20) <= 0x7a)
  );
}

/** The offset at which the character before this offset starts. */
export function previous(text: string, offset: number): number {
  return offset > 1 && text.codePointAt(offset - 2)! > 0xffff ? offset - 2 : offset - 1;
}

/** For `\b`. */
export function isBoundary(text: string, offset: number, flags: number): boolean {
  const ascii = (flags & Flag.ASCII) !== 0;
  const before = offset > 0 && isWord(text.codePointAt(previous(text, offset))!, ascii);
  return before !== (offset < text.length && isWord(text.codePointAt(offset)!, ascii));
}

function isInClass(letter: string, code: number, ascii: boolean): boolean {
  if (letter === "w") return isWord(code, ascii);
  if (letter === "d")
    return ascii ? code >= 0x30 && code <= 0x39 : UNICODE_DIGIT.test(String.fromCodePoint(code));
  if (letter !== "s") return !isInClass(letter.toLowerCase(), code, ascii);
  if (code <= 0x20) return code === 0x20 || (code >= 9 && code <= 13) || (code >= 0x1c && !ascii);
  return !ascii && code <= 0xffff && isSpace(code);
}

function upper(code: number): number {
  const text = String.fromCodePoint(code).toUpperCase();
  // `ß` has no capital of one character.
  return [...text].length === 1 ? text.codePointAt(0)! : code;
}

/** The same for characters that the flags take as equal. */
export function folded(code: number, flags: number): number {
  if (!(flags & Flag.IGNORECASE)) return code;
  if (code < 0x80) return code >= 0x41 && code <= 0x5a ? code | 0x20 : code;
  return flags & Flag.ASCII
    ? code
    : String.fromCodePoint(upper(code)).toLowerCase().codePointAt(0)!;
}

/** Tests characters against a set. Tasks share it, and it remembers only its answers for ASCII. */
export class CharacterTest {
  private answers: (boolean | undefined)[] | undefined;

  constructor(private readonly set: CharacterSet) {}

  accepts(code: number): boolean {
    if (code >= 0x80) return this.decide(code);
    return ((this.answers ??= new Array<undefined>(0x80))[code] ??= this.decide(code));
  }

  private decide(code: number): boolean {
    const { items, negated, flags } = this.set;
    tick(1 + (items.length >> 2));
    const small = folded(code, flags);
    const hasCase = flags & Flag.IGNORECASE && (small < 0x80 || !(flags & Flag.ASCII));
    const forms = hasCase ? [code, small, upper(small)] : [code];
    const found = items.some((item) => {
      if (typeof item === "string") return isInClass(item, code, (flags & Flag.ASCII) !== 0);
      const [low, high] = item;
      return low === high
        ? folded(low, flags) === small
        : forms.some((form) => form >= low && form <= high);
    });
    return found !== negated;
  }
}
