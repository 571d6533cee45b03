/** Characters' names, and the way back from a name. */
import { tick, type Steps } from "../../runtime";
import { onDemand } from "../on-demand";

const names = onDemand<{ unicodeBaseName(code: number): string | undefined }>("unicode-name");

/** No plane after this one has names. */
const NAMED_END = 0xe0200;
const STEP = 256;
const NUMBERED = /^CJK UNIFIED IDEOGRAPH-([0-9A-F]{4,5})$/;
const UNLISTED = /[\p{Cn}\p{Co}\p{Unified_Ideograph}]/u;

export function nameOf(code: number): string | undefined {
  const name = names().unicodeBaseName(code);
  return name?.startsWith("TANGUT IDEOGRAPH") ? undefined : name;
}

/** Filled only as far as a search has had to go. It is bounded by Unicode, at about 50,000 names. */
const codes = new Map<string, number>();
let listed = 0;

export function* codeOf(name: string): Steps<number | undefined> {
  const numbered = parseInt(NUMBERED.exec(name)?.[1] ?? "", 16);
  if (numbered) return nameOf(numbered) === name ? numbered : undefined;
  while (!codes.has(name) && listed < NAMED_END) {
    for (const end = listed + STEP; listed < end; listed++) {
      const isCompatibility = listed >= 0xf900 && listed < 0xfa30;
      const skips = !isCompatibility && UNLISTED.test(String.fromCodePoint(listed));
      const found = skips ? undefined : nameOf(listed);
      if (found) codes.set(found, listed);
    }
    tick(STEP);
    yield null;
  }
  return codes.get(name);
}
