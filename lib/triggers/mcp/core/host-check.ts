import { isIP } from "node:net";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { HttpRequest } from "@/lib/kernel/http/records";

/** A peer whose address is not known is taken to be the browser on this machine. */
export function isLoopbackPeer(address: string | undefined): boolean {
  return address === undefined || address === "::1" || /^(::ffff:)?127\./.test(address);
}

/** DNS rebinding needs a name that the attacker's DNS answers for. */
function cannotBeRebound(hostname: string): boolean {
  return hostname === "localhost" || isIP(hostname.replace(/^\[|\]$/g, "")) !== 0;
}

/**
 * Keeps other sites' pages out: by Origin when they call from their own address, and by Host when
 * they point their name at this server. With no `publicUrl`, callers on other machines may use
 * any name, since the server cannot know the ones that it goes by.
 */
export function checkHostAndOrigin(request: HttpRequest, publicUrl: URL | undefined): void {
  const { host = "", origin } = request.headers;
  const addressed = URL.parse(`http://${host}`);
  const isKnownName =
    addressed !== null &&
    (cannotBeRebound(addressed.hostname) ||
      (publicUrl
        ? addressed.hostname === publicUrl.hostname
        : !isLoopbackPeer(request.remoteAddress)));
  if (!isKnownName) {
    throw new PorticoError(
      "forbidden",
      "This server does not go by the name in the Host header. Behind a proxy, set " +
        "PORTICO_PUBLIC_URL and pass the Host header on.",
    );
  }
  if (origin === undefined || origin === publicUrl?.origin) return;
  if (URL.parse(origin)?.host === addressed.host) return;
  throw new PorticoError("forbidden", "Pages from another origin may not call this server.");
}
