/**
 * Runs a simple pattern on a short ASCII text with JavaScript's own engine, which is several times
 * quicker than RE2 at checking a code or an address. That engine backtracks and cannot be stopped,
 * so it is used only where the worst case is known to be small.
 */
import { charge, tick } from "../../runtime";
import { Anchor, type Search } from "./search";
import { Flag, type CharacterSet, type Node, type Parsed, type Place } from "./syntax";

/** Characters that one search may have to look at: a fraction of a millisecond. */
const MAX_WORK = 100_000;
const MAX_SOURCE_LENGTH = 1000;

const PLACES: Partial<Record<Place, string>> = { start: "^", end: "$", lastLineEnd: "(?=\\n?$)" };
/** Python's `\s` has more members than JavaScript's, so it is left to RE2. */
const CLASSES = new Set(["d", "D", "w", "W"]);

const escaped = (code: number): string => `\\x${code.toString(16).padStart(2, "0")}`;

function writeSet({ items, negated, flags }: CharacterSet): string | undefined {
  if (flags & Flag.IGNORECASE) return undefined;
  if (items.length === 0) return "[^]";
  const members = items.map((item) => {
    if (typeof item === "string") return CLASSES.has(item) ? `\\${item}` : undefined;
    return item[1] < 128 ? `${escaped(item[0])}-${escaped(item[1])}` : undefined;
  });
  return members.includes(undefined) ? undefined : `[${negated ? "^" : ""}${members.join("")}]`;
}

/** One without groups or alternatives, in which only single characters repeat. */
export class SimplePattern {
  private readonly byAnchor: RegExp[] = [];

  private constructor(
    private readonly source: string,
    /** The repeats whose count can vary. Each multiplies the work by the text's length at most. */
    private readonly choices: number,
    private readonly itemCount: number,
  ) {}

  static of({ root }: Parsed): SimplePattern | undefined {
    const items = root.kind === "sequence" ? root.items : [root];
    const parts = items.map(writeItem);
    const source = parts.join("");
    if (parts.includes(undefined) || source.length > MAX_SOURCE_LENGTH) return undefined;
    const choices = items.filter((item) => item.kind === "repeat" && item.least !== item.most);
    return new SimplePattern(source, choices.length, items.length);
  }

  /** Gives nothing if the text is too long for the pattern. */
  matcher(text: string, anchor: Anchor): Search | undefined {
    // A search is tried at each offset, and is followed by others, so it stays with RE2.
    if (anchor === Anchor.none) return undefined;
    let work = text.length + this.itemCount;
    for (let i = 0; i < this.choices; i++) work *= text.length + 1;
    if (work > MAX_WORK) return undefined;
    const source = anchor === Anchor.both ? `${this.source}$` : this.source;
    const expression = (this.byAnchor[anchor] ??= new RegExp(source, "y"));
    return (from) => {
      tick(1 + (work >> 8));
      expression.lastIndex = from;
      if (!expression.test(text)) return undefined;
      charge(80);
      return [from, expression.lastIndex];
    };
  }
}

function writeItem(node: Node): string | undefined {
  if (node.kind === "set") return writeSet(node);
  if (node.kind === "place") return PLACES[node.place];
  if (node.kind !== "repeat" || node.body.kind !== "set") return undefined;
  const { body, least, most, lazy } = node;
  const set = writeSet(body);
  return set && `${set}{${least},${most === Infinity ? "" : most}}${lazy ? "?" : ""}`;
}
