const PARAMETER = /^\{([A-Za-z_]\w*)\}$/;
const LITERAL = /^[^{}?#%\s\\\p{C}]+$/u;

/** `/a/b` and `/a/b/` both have the segments `a` and `b`: one trailing slash is ignored. */
function segmentsOf(path: string): string[] {
  const trimmed = path.endsWith("/") ? path.slice(0, -1) : path;
  return trimmed === "" ? [] : trimmed.slice(1).split("/");
}

/** Why `template` cannot be used, if it cannot. */
export function templateProblem(template: string): string | undefined {
  if (template !== "" && !template.startsWith("/")) return "Start the path with a slash: /{id}";
  const names = new Set<string>();
  for (const segment of segmentsOf(template)) {
    const name = PARAMETER.exec(segment)?.[1];
    if (name === undefined) {
      if (LITERAL.test(segment) && segment !== "." && segment !== "..") continue;
      return `Each segment is plain text or one {name}, and "${segment}" is neither`;
    }
    if (names.has(name)) return `{${name}} appears twice`;
    names.add(name);
  }
  return undefined;
}

type Segment = { parameter: string } | { literal: string };

function literalOf(segment: Segment | undefined): string | undefined {
  return segment && "literal" in segment ? segment.literal : undefined;
}

/** The part of a route under the endpoint's name, such as `/{id}/items/{n}`. */
export class PathTemplate {
  private readonly segments: Segment[];

  constructor(readonly text: string) {
    this.segments = segmentsOf(text).map((literal) => {
      const parameter = PARAMETER.exec(literal)?.[1];
      return parameter === undefined ? { literal } : { parameter };
    });
  }

  get parameters(): string[] {
    return this.segments.flatMap((segment) => ("parameter" in segment ? [segment.parameter] : []));
  }

  /** A path that fits both templates, if there is one. Its free segments are left as `{name}`. */
  overlap(other: PathTemplate): string | undefined {
    if (other.segments.length !== this.segments.length) return undefined;
    const shared: string[] = [];
    for (const [index, segment] of this.segments.entries()) {
      const [own, theirs] = [literalOf(segment), literalOf(other.segments[index])];
      if (own !== undefined && theirs !== undefined && own !== theirs) return undefined;
      shared.push("literal" in segment ? segment.literal : (theirs ?? `{${segment.parameter}}`));
    }
    return `/${shared.join("/")}`;
  }

  /** Whether every path that fits this template fits `other` too. */
  isWithin(other: PathTemplate): boolean {
    return (
      other.segments.length === this.segments.length &&
      other.segments.every(
        (segment, index) =>
          "parameter" in segment || segment.literal === literalOf(this.segments[index]),
      )
    );
  }

  /**
   * The parameters' values, or `undefined` when the path does not fit. Segments are decoded after
   * they are split, so that `%2F` stays inside its value. A bad escape throws `URIError`.
   */
  match(path: string): [name: string, value: string][] | undefined {
    const sent = segmentsOf(path);
    if (sent.length !== this.segments.length) return undefined;
    const values: [string, string][] = [];
    let index = 0;
    for (const segment of this.segments) {
      const raw = sent[index++] ?? "";
      const text = raw.includes("%") ? decodeURIComponent(raw) : raw;
      if ("literal" in segment ? text !== segment.literal : text === "") return undefined;
      if ("parameter" in segment) values.push([segment.parameter, text]);
    }
    return values;
  }
}
