const LONGEST_NAME = 40;

function editDistance(a: string, b: string): number {
  let earlier: number[] = [];
  let previous = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const replace = previous[j - 1]! + (a[i - 1] === b[j - 1] ? 0 : 1);
      const swapped = j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      row.push(
        Math.min(
          swapped ? earlier[j - 2]! + 1 : replace,
          replace,
          previous[j]! + 1,
          row[j - 1]! + 1,
        ),
      );
    }
    [earlier, previous] = [previous, row];
  }
  return previous[b.length]!;
}

/** ` (did you mean x?)` when a candidate is close to the name, and otherwise nothing. */
export function didYouMean(name: string, candidates: Iterable<string>, prefix = ""): string {
  if (name.length > LONGEST_NAME) return "";
  const fold = (text: string): string => text.replaceAll("_", "").toLowerCase();
  let best: string | undefined;
  let bestDistance = Math.min(Math.ceil(name.length / 2), 3);
  for (const candidate of candidates) {
    if (candidate === name || Math.abs(candidate.length - name.length) > 3) continue;
    const distance = editDistance(fold(name), fold(candidate));
    if (distance < bestDistance) [best, bestDistance] = [candidate, distance];
  }
  return best === undefined ? "" : ` (did you mean ${prefix}${best}?)`;
}
