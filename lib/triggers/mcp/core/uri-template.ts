import { unescape } from "node:querystring";
import { RE2JS } from "re2js";

/** The characters that are syntax in a URI. Every other means the same with or without an escape. */
const RESERVED = /([:/?#@!$&'()*+,;=])/;

/** macOS and browsers differ on whether `é` is one character or two. */
export function plainUri(uri: string): string {
  return unescape(uri).normalize();
}

function eitherSpelling(character: string): string {
  const escaped = Buffer.from(character).toString("hex").replace(/../g, "%$&");
  return `(?:(?i:${escaped})|${RE2JS.quote(character)})`;
}

function literalPattern(literal: string): string {
  const pattern = (text: string): string =>
    [...new Set([text.normalize("NFC"), text.normalize("NFD")])]
      .map((form) => Array.from(form, eitherSpelling).join(""))
      .join("|");
  return literal
    .split(RESERVED)
    .map((part, place) => (place % 2 === 1 ? RE2JS.quote(part) : `(?:${pattern(unescape(part))})`))
    .join("");
}

/** The literal parts are at the even places of `parts`, and the variables' names at the odd ones. */
export function splitTemplate(template: string): { parts: string[]; names: string[] } {
  const parts = template.split(/\{([^{}]+)\}/);
  return { parts, names: parts.filter((_, place) => place % 2 === 1) };
}

/** Equal for two URIs or templates that differ only in their escapes and their variables' names. */
export function uriShape(template: string): string {
  return plainUri(template.replace(/\{[^{}]+\}/g, "{}"));
}

/** The variables of `uri`, or `undefined` when it does not fit the template. */
export function matchUriTemplate(
  template: string,
  uri: string,
): Record<string, string> | undefined {
  const { parts, names } = splitTemplate(template);
  const pattern = parts.map((part, place) => (place % 2 === 1 ? "(.+)" : literalPattern(part)));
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
