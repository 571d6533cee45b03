import { isLoopbackName } from "@/lib/kernel/http/origins";

/** A browser handles these itself, and some would run in the portal's origin. */
const BROWSER_SCHEMES =
  /^(javascript|vbscript|data|blob|file|filesystem|about|view-source|ftp|wss?):$/;

function isLoopback(url: URL): boolean {
  return url.protocol === "http:" && isLoopbackName(url.hostname);
}

/** An https address, a port on the person's own machine, or an installed app's scheme. */
export function isAcceptableRedirect(uri: string): boolean {
  const url = URL.parse(uri);
  if (!url || !/^[!-~]+$/.test(uri) || uri.includes("#") || url.username || url.password) {
    return false;
  }
  return url.protocol === "http:" ? isLoopback(url) : !BROWSER_SCHEMES.test(url.protocol);
}

/** An app on the person's machine takes whichever port is free (RFC 8252, 7.3). */
function withoutLoopbackPort(uri: string): string {
  return isLoopback(new URL(uri)) ? uri.replace(/^(http:\/\/[^/?]+?):\d+(?=[/?]|$)/, "$1") : uri;
}

export function matchesRedirect(registered: readonly string[], uri: string): boolean {
  if (!isAcceptableRedirect(uri)) return false;
  return registered.map(withoutLoopbackPort).includes(withoutLoopbackPort(uri));
}

/** Where a code goes, in the few words that a person can judge. */
export function describeRedirect(uri: string): string {
  const url = new URL(uri);
  if (isLoopback(url)) return "a program on this computer";
  return url.protocol === "https:" ? url.host : `the app that opens ${url.protocol} links`;
}
