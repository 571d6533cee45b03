import { diff3Merge } from "node-diff3";

const DEFINITION = /^(\s*)(?:def|class)\s+([^\s(:]+)/;

/**
 * Each line after the name of the function that it is in. Functions often end alike, and a diff
 * of bare lines would take the end of one for the end of another.
 */
function placedLines(text: string): string[] {
  let outer = "";
  let inner = "";
  // A file that was saved from another system differs in every line's end, and in nothing else.
  return text.split(/\r?\n/).map((line) => {
    const [, indent, name] = DEFINITION.exec(line) ?? [];
    if (/^\w/.test(line)) [outer, inner] = [name ?? "", ""];
    else if (indent && name) inner = name;
    return `${outer}.${inner} ${line}`;
  });
}

/** Both people's changes to `base`, or undefined where they changed the same lines differently. */
export function mergeText(base: string, mine: string, theirs: string): string | undefined {
  const regions = diff3Merge(placedLines(mine), placedLines(base), placedLines(theirs));
  if (regions.some((region) => region.conflict)) return undefined;
  return regions
    .flatMap((region) => region.ok ?? [])
    .map((placed) => placed.slice(placed.indexOf(" ") + 1))
    .join(mine.includes("\r\n") ? "\r\n" : "\n");
}
