import { BlockList, isIP } from "node:net";
import { type Dispatcher, EnvHttpProxyAgent } from "undici";
import type { Environment } from "@/lib/kernel/base/environment";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { SettingsOf } from "../schemas";
import { CONNECT_TIMEOUT_MS, tlsOptions } from "../tls";

/** Like curl, it takes `proxy:3128` for an http address. */
function proxyAddress(given = ""): string {
  const address = given === "" || given.includes("://") ? given : `http://${given}`;
  if (address === "" || URL.canParse(address)) return address;
  // The parser's own error would put the proxy's password in the log.
  throw new PorticoError(
    "unavailable",
    "The server's HTTPS_PROXY or HTTP_PROXY is not an address.",
  );
}

/** undici reads names in `NO_PROXY`, but not ranges such as `10.0.0.0/8`. */
function isInListedRange(host: string, noProxy: string): boolean {
  const address = host.replace(/^\[|\]$/g, "");
  const version = isIP(address);
  const family = version === 6 ? "ipv6" : "ipv4";
  const ranges = new BlockList();
  for (const [, network = "", bits] of noProxy.matchAll(/([\da-f.:]+)\/(\d+)/gi)) {
    const fits = isIP(network) === version && Number(bits) <= (version === 6 ? 128 : 32);
    if (version && fits) ranges.addSubnet(network, Number(bits), family);
  }
  return ranges.check(address, family);
}

/** The sockets of one connection, which go through the proxy that the environment names. */
export function createAgent(settings: SettingsOf<"http">, env: Environment): Dispatcher {
  const { base_url, auth } = settings;
  const noProxy = (env.no_proxy ?? env.NO_PROXY ?? "").trim();
  const inRanges = [base_url, ...(auth.type === "oauth2" ? [auth.token_url] : [])]
    .map((address) => new URL(address).hostname)
    .filter((host) => isInListedRange(host, noProxy));
  return new EnvHttpProxyAgent({
    httpProxy: proxyAddress(env.http_proxy ?? env.HTTP_PROXY),
    httpsProxy: proxyAddress(env.https_proxy ?? env.HTTPS_PROXY),
    noProxy: [noProxy, ...inRanges].join(","),
    // Proxies commonly allow a tunnel only to port 443.
    proxyTunnel: false,
    connections: settings.pool_size,
    connect: { ...tlsOptions(settings.tls), timeout: CONNECT_TIMEOUT_MS },
    // Each call has a deadline of its own.
    headersTimeout: 0,
    bodyTimeout: 0,
  });
}
