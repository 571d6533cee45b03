import { CookieJar } from "tough-cookie";

/** The cookies that redirects set during one call. No other call sees them. */
export class RedirectCookies {
  /** Each `Set-Cookie` header, as it came. */
  readonly received: string[] = [];
  private jar: CookieJar | undefined;

  take(setCookie: string | string[] | undefined, from: URL): void {
    for (const header of [setCookie ?? []].flat()) {
      this.received.push(header);
      (this.jar ??= new CookieJar()).setCookieSync(header, from.href, { ignoreError: true });
    }
  }

  /** A cookie that was set takes the place of one of that name in the request. */
  addTo(headers: Record<string, string>, url: URL): Record<string, string> {
    const cookies = this.jar?.getCookiesSync(url.href) ?? [];
    if (cookies.length === 0) return headers;
    const own = (headers.cookie?.split(/;\s*/) ?? []).filter(
      (pair) => pair && !cookies.some(({ key }) => pair.startsWith(`${key}=`)),
    );
    const cookie = [...own, ...cookies.map((each) => each.cookieString())].join("; ");
    return { ...headers, cookie };
  }
}
