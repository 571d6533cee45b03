import { structuredPatch } from "diff";

export interface DiffLine {
  number: number;
  text: string;
  changed: boolean;
}

/** A line of each side. A side is missing where the other has more lines. */
interface DiffRow {
  before?: DiffLine;
  after?: DiffLine;
}

/** Some rows to show, and how many unchanged lines are left out on either side of them. */
interface Hunk {
  rows: DiffRow[];
  omittedBefore: number;
  /** Only the last has any: the others' are the next one's `omittedBefore`. */
  omittedAfter: number;
}

/** The changed parts of two texts, side by side, each with a few lines around it. */
export function diffHunks(before: string, after: string): Hunk[] {
  const ended = (text: string): string =>
    text.replace(/\r?\n$/, "").replaceAll("\r\n", "\n") + "\n";
  const { hunks } = structuredPatch("", "", ended(before), ended(after), "", "", { context: 4 });
  const lineCount = ended(before).split("\n").length - 1;
  const ends = hunks.map(({ oldStart, oldLines }) => oldStart + oldLines - 1);
  return hunks.map(({ oldStart, newStart, lines }, index) => {
    const rows: DiffRow[] = [];
    let [oldNumber, newNumber] = [oldStart, newStart];
    // Added lines fill the rows of the removed lines that they follow.
    let unpaired = 0;
    for (const line of lines) {
      const text = line.slice(1);
      if (line.startsWith("-")) {
        rows.push({ before: { number: oldNumber++, text, changed: true } });
      } else if (line.startsWith("+")) {
        (rows[unpaired++] ??= {}).after = { number: newNumber++, text, changed: true };
      } else {
        unpaired = rows.push({
          before: { number: oldNumber++, text, changed: false },
          after: { number: newNumber++, text, changed: false },
        });
      }
    }
    return {
      rows,
      omittedBefore: oldStart - 1 - (ends[index - 1] ?? 0),
      omittedAfter: index === hunks.length - 1 ? lineCount - (oldNumber - 1) : 0,
    };
  });
}
