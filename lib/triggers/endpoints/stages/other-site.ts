import { sameToken } from "@/lib/access/identity/sessions";
import type { HttpRequest } from "@/lib/kernel/http/records";

/**
 * Whether another site may have led the browser to send this request with its session.
 *
 * A followed link has no `Origin`. Browsers say where it came from in `Sec-Fetch-Site`, but only to
 * an https address or to localhost. Elsewhere the `Referer` must vouch for it, since a page can have
 * its own left out. No page can make a browser stop calling itself Mozilla, so a program that sends
 * a session's cookie needs neither.
 */
export function mayComeFromOtherSite({ headers }: HttpRequest, csrfToken: string): boolean {
  const { "x-csrf-token": sent, "sec-fetch-site": site, referer, host } = headers;
  if (typeof sent === "string" && sameToken(sent, csrfToken)) return false;
  // `none` is a typed address or a bookmark. `same-site` may be anyone's subdomain.
  if (site !== undefined) return site !== "same-origin" && site !== "none";
  if (referer !== undefined) return URL.parse(referer)?.host !== host;
  return headers["user-agent"]?.startsWith("Mozilla/") ?? false;
}
