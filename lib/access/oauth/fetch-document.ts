import { lookup } from "node:dns";
import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import https from "node:https";
import { isIP, type LookupFunction } from "node:net";
import { readBody } from "@/lib/kernel/http/read-body";
import { isPublicAddress } from "./public-address";

const MAX_DOCUMENT_BYTES = 32 * 1024;
const DEADLINE_MS = 5_000;
const NOT_PUBLIC = "its host is not a public address";

interface Network {
  mayConnect(address: string): boolean;
  /** Trusted in place of the system's certificate authorities. */
  ca?: string;
}

/** The socket connects to the very addresses that were checked, so DNS cannot swap them after. */
function checkedLookup({ mayConnect }: Network): LookupFunction {
  return (hostname, options, done) =>
    lookup(hostname, { ...options, all: true }, (error, addresses) => {
      const first = error ? undefined : addresses[0];
      if (!first || !addresses.every(({ address }) => mayConnect(address))) {
        return done(new Error(NOT_PUBLIC), []);
      }
      return options.all ? done(null, addresses) : done(null, first.address, first.family);
    });
}

/** Fetches JSON from an address that a stranger chose: public, over TLS, small, with no redirect. */
export async function fetchDocument(
  url: URL,
  network: Network = { mayConnect: isPublicAddress },
): Promise<unknown> {
  // A literal address is never looked up.
  const host = url.hostname.replace(/^\[|\]$/g, "");
  if (isIP(host) && !network.mayConnect(host)) throw new Error(NOT_PUBLIC);
  const request = https.get(url, {
    agent: false,
    ca: network.ca,
    lookup: checkedLookup(network),
    headers: { accept: "application/json", "user-agent": "Portico" },
    signal: AbortSignal.timeout(DEADLINE_MS),
  });
  // After the response has begun, a failure shows on the response.
  request.on("error", () => {});
  try {
    const [response] = (await once(request, "response")) as [IncomingMessage];
    if (response.statusCode !== 200) throw new Error(`it answered ${response.statusCode}`);
    const body = await readBody(response, response.headers["content-length"], MAX_DOCUMENT_BYTES);
    return JSON.parse(new TextDecoder().decode(body));
  } finally {
    request.destroy();
  }
}
