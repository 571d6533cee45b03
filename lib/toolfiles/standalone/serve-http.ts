import { StartError } from "@/lib/kernel/base/errors";
import { Listener } from "@/lib/kernel/http/listener";
import { NodeRequest, sendResponse } from "@/lib/kernel/http/node-adapter";
import { Router } from "@/lib/kernel/http/router";
import type { Logger } from "@/lib/kernel/telemetry/logger";
import type { McpFlags } from "../flags";
import { HttpApp, type HttpAppOptions } from "./http-app";
import type { Transport } from "./serve";
import { resolveTls } from "./tls";

/** `:8000` is every interface, as it is for Scriptling. */
function parseAddress(address: string): { host: string | undefined; port: number } {
  const [, host, port] = /^(?:\[?(.*?)\]?:)?(\d{1,5})$/.exec(address) ?? [];
  if (port) return { host: host || undefined, port: Number(port) };
  throw new StartError(`--server: ${address} is not an address such as :8000 or 127.0.0.1:8000.`);
}

/** Listens until SIGTERM or SIGINT. */
export async function serveHttp(
  address: string,
  flags: McpFlags,
  options: HttpAppOptions,
  log: Logger,
): Promise<Transport> {
  const { host, port } = parseAddress(address);
  const tls = await resolveTls(flags, host, log);
  const app = new HttpApp(options);
  const route = { path: "", handle: app.handle.bind(app) };
  const router = new Router([route], { onAnswered: () => {}, onError: options.onError });
  const listener: Listener = new Listener((incoming, outgoing) => {
    void router
      .answer(route, new NodeRequest(incoming, outgoing))
      .then((response) => {
        listener.prepareAnswer(outgoing);
        sendResponse(outgoing, response);
      })
      .catch(options.onError);
  }, tls);
  const signalled = new Promise((resolve) =>
    process.once("SIGTERM", resolve).once("SIGINT", resolve),
  );
  log.info(`Portico is listening on ${await listener.listen(port, host)}`);
  return {
    listChanged: (list) => app.mcp.listChanged(list),
    finished: signalled.then(async () => {
      app.mcp.drain();
      await listener.close();
      await app.mcp.finish();
    }),
  };
}
