/** What both engines are asked, and what they answer. */
import type { Outcome } from "../../runtime";

export const Anchor = { none: 0, start: 1, both: 2 } as const;
export type Anchor = (typeof Anchor)[keyof typeof Anchor];

/** The UTF-16 offsets at which each group starts and ends; -1 for one that took no part. */
export interface Spans extends Array<number> {
  /** The group that closed last, or 0, from an engine that knows. */
  lastGroup?: number;
}

/** Finds the first match from an offset on. `afterEmpty`: an empty match there was found already. */
export type Search = (from: number, afterEmpty: boolean) => Outcome<Spans | undefined>;

export function next(text: string, offset: number): number {
  return offset + (text.codePointAt(offset)! > 0xffff ? 2 : 1);
}
