import type { IncomingMessage, ServerResponse } from "node:http";
import { packageRoot } from "@/lib/base/paths";

type PageHandler = (incoming: IncomingMessage, outgoing: ServerResponse) => Promise<void>;

/** The part of Next.js's custom-server interface that Portico uses. */
interface NextServer {
  prepare(): Promise<void>;
  getRequestHandler(): PageHandler;
}

async function loadNext(url: URL): Promise<PageHandler> {
  process.env.NEXT_TELEMETRY_DISABLED = "1";
  Object.assign(process.env, { NODE_ENV: "production" });
  const { default: next } = await import("next");
  const options = { dir: packageRoot, hostname: url.hostname, port: Number(url.port), quiet: true };
  const app: NextServer = next({ ...options, dev: false });
  await app.prepare();
  return app.getRequestHandler();
}

/** Next.js loads when the first page is asked for: a replica that serves none is spared its memory. */
export function portalPages(listeningUrl: () => string): PageHandler {
  let loading: Promise<PageHandler> | undefined;
  return async (incoming, outgoing) => {
    const handle = await (loading ??= loadNext(new URL(listeningUrl())));
    await handle(incoming, outgoing);
  };
}
