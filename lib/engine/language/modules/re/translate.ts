/**
 * Writes a pattern's tree in RE2's syntax. Every literal is written as an escape, so nothing that
 * only RE2 understands gets through.
 */
import { Flag, type CharacterSet, type Node, type Place } from "./syntax";

export interface Translation {
  readonly source: string;
  /** Whether `$` matches before every line feed, or only before one that ends the text. */
  readonly dollarEndsLines: boolean;
}

const PLACES: Record<Place, string> = {
  start: "\\A",
  end: "\\z",
  lineStart: "(?m:^)",
  lineEnd: "(?m:$)",
  lastLineEnd: "(?m:$)",
  boundary: "\\b",
  inside: "\\B",
};

/** Each is the inside of a character class, so it can also stand within a larger one. */
const ASCII_CLASSES = new Map(
  Object.entries({ d: "\\d", D: "\\D", w: "\\w", W: "\\W", s: "[:space:]", S: "[:^space:]" }),
);
const ASCII_TEXT_CLASSES = new Map([
  ...ASCII_CLASSES,
  ["s", "\\t-\\r\\x1c-\\x20"],
  ["S", "\\x00-\\x08\\x0e-\\x1b\\x21-\\x7f"],
]);
const UNICODE_CLASSES = new Map(
  Object.entries({
    d: "\\p{Nd}",
    D: "\\P{Nd}",
    w: "\\pL\\pN_",
    W: "\\pM\\pS\\pZ\\pC\\p{Cn}\\p{Pd}\\p{Ps}\\p{Pe}\\p{Pi}\\p{Pf}\\p{Po}\\x{203f}\\x{2040}\\x{2054}\\x{fe33}\\x{fe34}\\x{fe4d}-\\x{fe4f}\\x{ff3f}",
    s: "\\t-\\r\\x1c-\\x1f\\x85\\pZ",
    S: "\\x00-\\x08\\x0e-\\x1b\\x7f-\\x84\\x86-\\x9f\\pL\\pM\\pN\\pP\\pS\\p{Cf}\\p{Co}\\p{Cs}\\p{Cn}",
  }),
);

const MAX_REPEAT = 1000;

function literal(codePoint: number): string {
  return `\\x{${codePoint.toString(16)}}`;
}

/**
 * Gives nothing for a pattern that RE2 cannot match. `asciiText` promises that only ASCII will be
 * searched, which allows much smaller classes.
 */
export function translate(root: Node, asciiText: boolean): Translation | undefined {
  const translator = new Translator(asciiText);
  const source = translator.write(root);
  const { fits, places } = translator;
  // RE2 has one `$`, whose meaning the reader of the text decides.
  if (!fits || (places.has("lineEnd") && places.has("lastLineEnd"))) return undefined;
  return { source, dollarEndsLines: places.has("lineEnd") };
}

class Translator {
  fits = true;
  readonly places = new Set<Place>();

  constructor(private readonly asciiText: boolean) {}

  /** What it gives can be repeated as it stands. */
  write(node: Node): string {
    switch (node.kind) {
      case "set":
        return node.flags & Flag.IGNORECASE ? `(?i:${this.set(node)})` : this.set(node);
      case "place":
        this.places.add(node.place);
        return `(?:${PLACES[node.place]})`;
      case "sequence":
        return `(?:${node.items.map((item) => this.write(item)).join("")})`;
      case "choice":
        return `(?:${node.options.map((option) => this.write(option)).join("|")})`;
      case "group":
        return `(${this.write(node.body)})`;
      case "repeat": {
        const { body, least, most, lazy } = node;
        if ((most === Infinity ? least : most) > MAX_REPEAT) break;
        return `(?:${this.write(body)}{${least},${most === Infinity ? "" : most}}${lazy ? "?" : ""})`;
      }
      case "look":
        if (node.behind) return `(?:(?<${node.negated ? "!" : "="}${this.write(node.body)}))`;
    }
    this.fits = false;
    return "";
  }

  private set({ items, negated, flags }: CharacterSet): string {
    if (items.length === 0) return "(?s:.)";
    const classes =
      flags & Flag.ASCII ? ASCII_CLASSES : this.asciiText ? ASCII_TEXT_CLASSES : UNICODE_CLASSES;
    const members = items.map((item) =>
      typeof item === "string" ? classes.get(item) : `${literal(item[0])}-${literal(item[1])}`,
    );
    return `[${negated ? "^" : ""}${members.join("")}]`;
  }
}
