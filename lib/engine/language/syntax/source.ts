import type { Position } from "../api";

/** A fault in the source, at an offset into its text. */
export class SourceError extends Error {
  constructor(
    readonly offset: number,
    message: string,
  ) {
    super(message);
  }
}

/** A file's text without what editors add to it: the byte order mark and CR line ends. */
export class Source {
  readonly text: string;
  private lineStarts: number[] | undefined;

  constructor(
    readonly filename: string,
    text: string,
    /** Part of the language itself, so tracebacks leave it out. */
    readonly standard = false,
    /** Its `__name__`. */
    readonly moduleName = "__main__",
  ) {
    this.text = text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
  }

  position(offset: number): Position {
    const starts = this.starts();
    let [low, high] = [0, starts.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (starts[middle]! <= offset) low = middle;
      else high = middle - 1;
    }
    const pairs = this.text.slice(starts[low], offset).match(/[\ud800-\udbff]/g)?.length ?? 0;
    return { line: low + 1, column: offset - starts[low]! - pairs + 1 };
  }

  line(number: number): string {
    const starts = this.starts();
    return this.text.slice(starts[number - 1], (starts[number] ?? Infinity) - 1);
  }

  private starts(): number[] {
    return (this.lineStarts ??= [0, ...[...this.text.matchAll(/\n/g)].map((end) => end.index + 1)]);
  }
}
