/** The methods of str that fill it out to a width. */
import { builtin, textLength, typeError, type Builtin, type Value } from "../../runtime";
import { optionalInt, optionalText, type Optional } from "../arguments";
import { joined, repeated, replaced } from "./pieces";

/** `before` says how much of the missing width goes on the left. */
export function pad(
  text: string,
  width: number,
  fill: string,
  before: (missing: number) => number,
): string {
  const missing = width - textLength(text);
  if (missing <= 0) return text;
  const left = before(missing);
  return joined([repeated(fill, left), text, repeated(fill, missing - left)]);
}

function justifier(
  name: string,
  doc: string,
  before: (missing: number, width: number) => number,
): Builtin {
  const justify = (text: string, width: Value, fillchar: Optional): string => {
    const fill = optionalText(fillchar, name, " ");
    if (textLength(fill) !== 1)
      throw typeError("The fill character must be exactly one character long");
    const size = optionalInt(width, name, 0);
    return pad(text, size, fill, (missing) => before(missing, size));
  };
  return builtin(`${name}(width, fillchar=" ", /)`, doc, justify, "python");
}

function zeroFill(text: string, width: Value): string {
  const sign = /^[+-]/.test(text) ? text.charAt(0) : "";
  const size = optionalInt(width, "zfill", 0) - sign.length;
  return sign + pad(text.slice(sign.length), size, "0", (missing) => missing);
}

function expandTabs(text: string, tabsize: Optional): string {
  const size = optionalInt(tabsize, "expandtabs", 8);
  if (!text.includes("\t")) return text;
  // Each run starts at a tab stop, so its own length says how far the next stop is.
  return replaced(text, /(?<![^\t\n\r])[^\t\n\r]*\t/g, (run) => {
    const before = run.slice(0, -1);
    return size > 0 ? before + repeated(" ", size - (textLength(before) % size)) : before;
  });
}

export const PADDING_METHODS = [
  justifier("ljust", "Filled on the right to a width.", () => 0),
  justifier("rjust", "Filled on the left to a width.", (missing) => missing),
  justifier("center", "Filled on both sides to a width.", (missing, width) =>
    width % 2 === 1 ? Math.ceil(missing / 2) : Math.floor(missing / 2),
  ),
  builtin("zfill(width, /)", "Filled with zeros on the left, after any sign.", zeroFill, "python"),
  builtin("expandtabs(tabsize=8)", "With spaces in place of tabs.", expandTabs, "python"),
];
