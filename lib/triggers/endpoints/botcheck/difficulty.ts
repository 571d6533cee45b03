import type { BotCheckSettings } from "./settings";

type Scale = Pick<BotCheckSettings, "difficulty" | "max_difficulty" | "rate_threshold">;

/** One more bit past the threshold, another past twice that, and so on up to the maximum. */
export function difficultyAt(answersLastMinute: number, scale: Scale): number {
  const doublings = Math.ceil(Math.log2(answersLastMinute / scale.rate_threshold));
  return Math.min(scale.max_difficulty, scale.difficulty + Math.max(0, doublings));
}

/** The rate past which the difficulty rises no further, and so need not be counted. */
export function saturatingRate(scale: Scale): number {
  return scale.rate_threshold * 2 ** (scale.max_difficulty - scale.difficulty);
}
