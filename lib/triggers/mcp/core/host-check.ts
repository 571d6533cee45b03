import { isIP } from "node:net";
import { PorticoError } from "@/lib/kernel/base/errors";
import { isSameServer } from "@/lib/kernel/http/origins";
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
 * Keeps out a page that points its own name at this server. With no `publicUrl`, callers on other
 * machines may use any name, since the server cannot know the ones that it goes by.
 */
export function checkHost(request: HttpRequest, publicUrl: URL | undefined): void {
  const { host = "" } = request.headers;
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
}

/** Whether a browser's `Origin` names one of these servers. */
export function isAmong(origin: string, servers: readonly string[]): boolean {
  const page = URL.parse(origin);
  return servers.some((address) => {
    const server = URL.parse(address);
    return page && server && isSameServer(page, server);
  });
}

export function isOwnOrigin({ headers }: HttpRequest, publicUrl: URL | undefined): boolean {
  const { host = "", origin } = headers;
  // A proxy that ends TLS leaves the scheme unknown.
  const own = [`http://${host}`, `https://${host}`, publicUrl?.origin ?? ""];
  return origin === undefined || isAmong(origin, own);
}

/** Keeps all other sites' pages out. */
export function checkHostAndOrigin(request: HttpRequest, publicUrl: URL | undefined): void {
  checkHost(request, publicUrl);
  if (isOwnOrigin(request, publicUrl)) return;
  throw new PorticoError("forbidden", "Pages from another origin may not call this server.");
}
