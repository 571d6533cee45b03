// Replaces the credentials in data that Portico keeps, in such a way that it still replays.
//
// A credential gets one stand-in, wherever and however it is written. A replayed script is handed
// the stand-in where it once got a token, and so sends the stand-in where it once sent the token.
// A stand-in is a serial number, which says nothing about the credential.
//
// That does not work for a credential that the script's source spells out, since the script goes on
// using the real one. Its stand-in is a length and a short hash, by which a replay finds it in the
// source again. The hash tells nothing to anyone who cannot read the source's literal anyway.
//
// What a script derives from a credential, such as a signature, is left to `loose-match.ts`.
import { hash } from "node:crypto";
import { isOrdinaryText, literalPattern, wholeWordPattern } from "@/lib/kernel/base/ordinary-text";
import type { Data } from "@/lib/kernel/data/data";
import { encodeData } from "@/lib/kernel/data/encoding";
import { rewriteCredentials } from "./find-credentials";

/** Kept data and saved tests depend on this form, which no usual encoding changes. */
export const STAND_IN = /stand-in-(?:\d{6}|s[\da-f]{12})/g;

/** More are replaced only under their names, which bounds the work that a request can cause. */
const MAX_SEARCHED = 500;
const MAX_FROM_SOURCE = 16;
const MAX_LENGTH_IN_SOURCE = 0xffff;
const SHORTEST_SEARCHED = 3;
const HEAD_LENGTH = 16;
/** Without these characters, a value reads the same in any string literal. */
const NEEDS_ESCAPING = /["'\\\r\n{}]/;
const ALPHANUMERIC = /[A-Za-z0-9]/;

/** What scripts commonly make of a credential before they send it. */
const SPELLINGS: ((text: string) => string)[] = [
  (text) => text,
  (text) => encodeURIComponent(text.toWellFormed()),
  (text) => new URLSearchParams({ "": text }).toString().slice(1),
  (text) => JSON.stringify(text).slice(1, -1),
  (text) => JSON.stringify(text).slice(1, -1).replaceAll("/", "\\/"),
  (text) => Buffer.from(text).toString("base64"),
  (text) => hash("sha256", text),
];

function standInsIn(value: Data | object): string[] {
  return [...new Set(encodeData(value).match(STAND_IN))];
}

function sourceStandIn(value: string): string {
  const length = value.length.toString(16).padStart(4, "0");
  return `stand-in-s${length}${hash("sha256", value).slice(0, 8)}`;
}

function standsAlone(source: string, start: number, length: number): boolean {
  return !ALPHANUMERIC.test(source.charAt(start - 1) + source.charAt(start + length));
}

function isSpelledOut(value: string, source: string): boolean {
  if (value.length > MAX_LENGTH_IN_SOURCE || NEEDS_ESCAPING.test(value)) return false;
  for (let at = source.indexOf(value); at >= 0; at = source.indexOf(value, at + 1)) {
    if (standsAlone(source, at, value.length)) return true;
  }
  return false;
}

/** Replaces many texts in one pass. The pattern holds only their heads, since one may be very long. */
function replacerOf(replacements: ReadonlyMap<string, string>): (text: string) => string {
  if (replacements.size === 0) return (text) => text;
  const longestFirst = [...replacements].sort(([a], [b]) => b.length - a.length);
  const heads = new Set(longestFirst.map(([form]) => literalPattern(form.slice(0, HEAD_LENGTH))));
  const pattern = new RegExp([...heads].join("|"), "g");
  return (text) => {
    let replaced = "";
    let done = 0;
    for (let head; (head = pattern.exec(text));) {
      const { index } = head;
      const found = longestFirst.find(([form]) => text.startsWith(form, index));
      if (found) {
        replaced += text.slice(done, index) + found[1];
        done = index + found[0].length;
      }
      pattern.lastIndex = Math.max(done, index + 1);
    }
    return replaced + text.slice(done);
  };
}

/** The stand-ins of one call of a script. Let it `learn` from every part before any is replaced. */
export class StandIns {
  private readonly byCredential = new Map<string, string>();
  /** Includes those that the data already had. */
  private readonly taken = new Set<string>();
  private serial = 0;
  private fromSource = 0;
  private searchFor: ((text: string) => string) | undefined;

  /** `source` is the text of the script and its libraries. */
  constructor(private readonly source: string) {}

  get count(): number {
    return this.byCredential.size;
  }

  /** Finds the credentials in these values, each with the name that it stands under. */
  learn(values: readonly (readonly [value: Data, name?: Data])[]): void {
    for (const standIn of standInsIn(values.map(([value]) => value))) this.taken.add(standIn);
    const credential = (value: string): string => {
      this.standInFor(value);
      return value;
    };
    for (const [value, name] of values)
      rewriteCredentials(value, { credential, text: String }, name);
  }

  /** Data that has its stand-ins already comes back as it is. */
  replace<Value extends Data>(value: Value, name?: Data): Value {
    const credential = (found: string): string => this.standInFor(found);
    const text = (found: string): string =>
      (found.length >= SHORTEST_SEARCHED && this.byCredential.get(found)) || this.search(found);
    return rewriteCredentials(value, { credential, text }, name) as Value;
  }

  /** For a log or a message. No replay reads those, so a password that is a plain word goes too. */
  replaceInProse(text: string): string {
    const words = this.searched()
      .filter(([value]) => isOrdinaryText(value) && !isSpelledOut(value, this.source))
      .map(([value]) => literalPattern(value));
    const replaced = this.replace(text);
    if (words.length === 0) return replaced;
    const pattern = new RegExp(`${STAND_IN.source}|${wholeWordPattern(words.join("|"))}`, "g");
    return replaced.replace(pattern, (word) => this.byCredential.get(word) ?? word);
  }

  private standInFor(value: string): string {
    if (value.search(STAND_IN) >= 0) return value;
    let standIn = this.byCredential.get(value);
    if (standIn) return standIn;
    const mayLook = this.fromSource < MAX_FROM_SOURCE && this.count < MAX_SEARCHED;
    if (mayLook && isSpelledOut(value, this.source)) {
      standIn = sourceStandIn(value);
      this.fromSource += 1;
    } else {
      do standIn = `stand-in-${String(++this.serial).padStart(6, "0")}`;
      while (this.taken.has(standIn));
    }
    this.byCredential.set(value, standIn);
    if (this.count <= MAX_SEARCHED) this.searchFor = undefined;
    return standIn;
  }

  private searched(): [value: string, standIn: string][] {
    return [...this.byCredential]
      .slice(0, MAX_SEARCHED)
      .filter(([value]) => value.length >= SHORTEST_SEARCHED);
  }

  private search(text: string): string {
    this.searchFor ??= replacerOf(
      new Map(
        this.searched().flatMap(([value, standIn]) =>
          SPELLINGS.map((spell) => [spell(value), spell(standIn)] as const).filter(
            ([form]) => !isOrdinaryText(form),
          ),
        ),
      ),
    );
    return this.searchFor(text);
  }
}

function findInSource(standIn: string, source: string): string | undefined {
  const length = parseInt(standIn.slice(-12, -8), 16);
  for (let start = 0; start + length <= source.length; start++) {
    if (!standsAlone(source, start, length)) continue;
    const candidate = source.slice(start, start + length);
    if (!NEEDS_ESCAPING.test(candidate) && sourceStandIn(candidate) === standIn) return candidate;
  }
  return undefined;
}

/** For a replay: puts back the credentials that `source` spells out, and no others. */
export function restoreFromSource<Value extends Data | object>(
  value: Value,
  source: string,
): Value {
  const originals = new Map<string, string>();
  const wanted = standInsIn(value).filter((standIn) => standIn.startsWith("stand-in-s"));
  for (const standIn of wanted.slice(0, MAX_FROM_SOURCE)) {
    const original = findInSource(standIn, source);
    // The plain spelling comes last, and so wins where a stand-in's spellings are all alike.
    if (original)
      for (const spell of SPELLINGS.toReversed()) originals.set(spell(standIn), spell(original));
  }
  if (originals.size === 0) return value;
  const rewriter = { credential: String, text: replacerOf(originals) };
  return rewriteCredentials(value as Data, rewriter) as Value;
}
