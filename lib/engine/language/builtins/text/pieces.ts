/** Making strings, and paying for them. */
import { LONG_TEXT, charge, chargeText, tick } from "../../runtime";

/** Pays for a string that is no more than a few times as long as one already held. */
export function made(text: string): string {
  chargeText(text.length);
  return text;
}

/** By UTF-16 offsets. */
export function piece(text: string, start: number, end: number): string {
  if (end - start === text.length) return text;
  chargeText(end - start);
  const part = text.slice(start, end);
  // V8's substring keeps its whole parent alive, which the memory walk could not see.
  const pinsParent =
    text.length > 4 * LONG_TEXT && part.length > 12 && part.length < text.length / 2;
  return pinsParent ? ` ${part}`.slice(1) : part;
}

export function repeated(fill: string, count: number): string {
  if (count <= 0) return "";
  charge(fill.length * count);
  return fill.repeat(count);
}

/** Joins parts once their total size is known to be within the limit. */
export function joined(parts: readonly string[], separator = ""): string {
  let size = separator.length * Math.max(parts.length - 1, 0);
  for (const part of parts) size += part.length;
  chargeText(size);
  // V8's join has a fixed cost that a few parts do not repay.
  const isFew = parts.length <= 8 && separator === "" && size < LONG_TEXT;
  return isFew ? parts.reduce((text, part) => text + part, "") : parts.join(separator);
}

/**
 * `text.replace(pattern, …)`, paying for each replacement as it is made. The pattern is global, and
 * matches no empty text.
 */
export function replaced(
  text: string,
  pattern: RegExp,
  replace: (found: string, offset: number) => string,
): string {
  // V8 would collect every match before the first call, so they are taken one at a time.
  const parts: string[] = [];
  let done = 0;
  for (;;) {
    // Set each time, since `replace` may use the same pattern.
    pattern.lastIndex = done;
    const found = pattern.exec(text);
    if (!found) break;
    const replacement = replace(found[0], found.index);
    charge(replacement.length + 32);
    tick();
    parts.push(text.slice(done, found.index), replacement);
    done = found.index + found[0].length;
  }
  if (parts.length === 0) return text;
  parts.push(text.slice(done));
  return joined(parts);
}
