// Decides whether a replayed call is a recorded one, in a recording that has stand-ins.
//
// The two can differ though the script is the same. It may build a Basic header or a signature from
// a credential, and builds another from the stand-in. So a stand-in or a digest in the recorded call
// matches any text, unless an earlier call gave it to the script, which can then be expected to send
// that very one.
import type { Data } from "@/lib/kernel/data/data";
import { dictEntries, isDict, isList } from "@/lib/kernel/data/dict";
import { fingerprint, sameData } from "@/lib/kernel/data/equal";
import { STAND_IN } from "./stand-ins";

const DIGEST = /\b[\da-f]{32,}\b|(?<![\w+/%-])(?=[\w+/%-]*[A-Z])[\w+/%-]{27,}={0,2}/;
const OPAQUE = new RegExp(`${STAND_IN.source}|${DIGEST.source}`, "g");

/** The parts of `text` between the gaps that match anything. */
function fixedParts(text: string, gaps: RegExp, isFixed: (gap: string) => boolean): string[] {
  const parts: string[] = [];
  let done = 0;
  for (const { 0: gap, index } of text.matchAll(gaps)) {
    if (isFixed(gap)) continue;
    parts.push(text.slice(done, index));
    done = index + gap.length;
  }
  return [...parts, text.slice(done)];
}

function fits([first = "", ...rest]: string[], text: string): boolean {
  const last = rest.pop();
  if (last === undefined) return text === first;
  let done = first.length;
  for (const part of rest) {
    const at = text.indexOf(part, done + 1);
    if (at < 0) return false;
    done = at + part.length;
  }
  return text.startsWith(first) && text.endsWith(last) && done < text.length - last.length;
}

function textOf(value: Data): string | undefined {
  if (value instanceof Uint8Array) return Buffer.from(value).toString("latin1");
  return typeof value === "string" ? value : undefined;
}

/** `wasGiven` tells whether the results of earlier calls hold a text. */
export function looselyMatches(
  recorded: Data,
  asked: Data,
  wasGiven: (text: string) => boolean,
): boolean {
  const [was, is] = [textOf(recorded), textOf(asked)];
  if (was !== undefined && is !== undefined) {
    if (was === is || fits(fixedParts(was, OPAQUE, wasGiven), is)) return true;
    // A password that is a plain word stays in a longer text, where the script now puts its stand-in.
    return (
      was.search(STAND_IN) < 0 &&
      fits(
        fixedParts(is, STAND_IN, () => false),
        was,
      )
    );
  }
  if (isList(recorded) && isList(asked)) {
    return (
      recorded.length === asked.length &&
      recorded.every((item, index) => looselyMatches(item, asked[index] ?? null, wasGiven))
    );
  }
  if (isDict(recorded) && isDict(asked)) {
    const others = new Map(dictEntries(asked).map(([key, item]) => [fingerprint(key), item]));
    const entries = dictEntries(recorded);
    return (
      entries.length === others.size &&
      entries.every(([key, item]) => {
        const other = others.get(fingerprint(key));
        return other !== undefined && looselyMatches(item, other, wasGiven);
      })
    );
  }
  // A credential that was a number.
  if (typeof asked === "number" && was !== undefined)
    return was.replace(STAND_IN, "") === "" && was !== "";
  return sameData(recorded, asked);
}
