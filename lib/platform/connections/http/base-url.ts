import { PorticoError } from "@/lib/kernel/base/errors";

/** Servers differ in how many times they decode a path, and in what they take for a separator. */
const DOT_SEGMENT = /(^|[/\\])\.\.\s*($|[/\\;\0])/;
const DECODING_ROUNDS = 3;

function climbs(path: string): boolean {
  let decoded = path;
  for (let round = 0; round < DECODING_ROUNDS; round++) {
    decoded = decoded.replace(/%([0-7][\da-f])/gi, (_, hex: string) =>
      String.fromCharCode(parseInt(hex, 16)),
    );
  }
  return DOT_SEGMENT.test(decoded);
}

/** The addresses that an HTTP connection may reach: its base URL, and what is below it. */
export class BaseUrl {
  private readonly url: URL;
  /** With no trailing slash. */
  private readonly path: string;

  constructor(address: string) {
    this.url = new URL(address);
    this.path = this.url.pathname.replace(/\/+$/, "");
  }

  contains(url: URL): boolean {
    return (
      url.origin === this.url.origin &&
      !url.username &&
      !url.password &&
      `${url.pathname}/`.startsWith(`${this.path}/`) &&
      !climbs(url.pathname)
    );
  }

  /** `path` is relative to the base, or a whole address under it, as in a "next page" link. */
  resolve(path: string): URL {
    const [beforeQuery = ""] = path.split(/[?#]/, 1);
    const url = /^[/\\]{2}/.test(path) || climbs(beforeQuery) ? null : URL.parse(this.join(path));
    if (url && this.contains(url)) return url;
    throw new PorticoError("forbidden", "The path must stay under the connection's base URL.");
  }

  /** The part of an address's path that lies under the base. */
  restOf(url: URL): string {
    return url.pathname.slice(this.path.length + 1);
  }

  private join(path: string): string {
    if (/^[a-z][a-z\d+.-]*:[/\\]/i.test(path)) return path;
    if (path === "" || path.startsWith("?")) return this.url.href + path;
    return `${this.url.origin}${this.path}/${path.replace(/^\//, "")}`;
  }
}
