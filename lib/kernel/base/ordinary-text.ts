const ONE_CASE_WORD = /^(?:\p{Lu}?\p{Ll}+|\p{Lu}+|\p{Lo}+)$/u;
const UNPRONOUNCEABLE = /[b-df-hj-np-tv-xz]{6}/i;
const LONGEST_WORD = 15;
/** Such as `api_token` and `read-only`. A longer one is a pass phrase. */
const SHORT_PHRASE = /^(?=.{0,9}$)[a-z]+[ _-][a-z]+$/i;
const SMALL_NUMBER = /^[\d.]{1,7}$/;
const SHORTEST_DISTINCTIVE = 5;

/**
 * Whether a credential, such as `X`, `admin` or `1234`, could as well be a word or number in
 * ordinary data. Finding one of those in a text says nothing, so it must not be searched for.
 */
export function isOrdinaryText(text: string): boolean {
  if (text.length < SHORTEST_DISTINCTIVE) return true;
  if (SMALL_NUMBER.test(text) || SHORT_PHRASE.test(text)) return true;
  return text.length <= LONGEST_WORD && ONE_CASE_WORD.test(text) && !UNPRONOUNCEABLE.test(text);
}

/** A pattern that matches this text and nothing else. */
export function literalPattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/** A pattern that matches only where it is no part of a longer word. An escape may precede it. */
export function wholeWordPattern(pattern: string): string {
  return `(?<=^|[^A-Za-z0-9]|%[0-9A-Fa-f]{2}|\\\\[nrt])(?:${pattern})(?![A-Za-z0-9])`;
}
