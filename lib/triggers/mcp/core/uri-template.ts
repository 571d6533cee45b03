import { RE2JS } from "re2js";

/** The variables of `uri`, or `undefined` when it does not fit the template. */
export function matchUriTemplate(
  template: string,
  uri: string,
): Record<string, string> | undefined {
  // Splitting on a captured group leaves the literal parts at even places and the names at odd ones.
  const parts = template.split(/\{([^{}]+)\}/);
  const names = parts.filter((_, place) => place % 2 === 1);
  const pattern = parts.map((part, place) => (place % 2 === 1 ? "(.+)" : RE2JS.quote(part)));
  const matcher = RE2JS.compile(pattern.join("")).matcher(uri);
  if (!matcher.matches()) return undefined;
  try {
    return Object.fromEntries(
      names.map((name, place) => [name, decodeURIComponent(matcher.group(place + 1) ?? "")]),
    );
  } catch {
    // A broken percent escape names nothing.
    return undefined;
  }
}
