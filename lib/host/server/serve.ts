import type { IncomingMessage, ServerResponse } from "node:http";
import { Listener } from "@/lib/kernel/http/listener";
import { NodeRequest, sendResponse } from "@/lib/kernel/http/node-adapter";
import { type Application, type ApplicationOptions, openApplication } from "./application";
import { answerCommands } from "./command-channel";
import type { Config } from "./config";
import { PortalPages } from "./portal-pages";

export interface RunningServer {
  url: string;
  application: Application;
  /** Stops accepting, finishes what is in flight, and flushes. */
  stop(): Promise<void>;
}

/** Answers Portico's own routes directly, which is many times faster, and leaves pages to Next.js. */
export async function serve(config: Config, options?: ApplicationOptions): Promise<RunningServer> {
  const application = await openApplication(config, options);
  const { router } = application;
  const { log } = application.services.core;
  answerCommands(config, application);
  // The first administrator is made once the port is open, and early requests wait for that.
  let starting: Promise<void> | undefined;
  const pages = new PortalPages(config.publicUrl);

  async function answer(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    try {
      if (starting) await starting;
      const request = new NodeRequest(incoming, outgoing);
      const route = router.match(request.path);
      if (!route) return await pages.answer(incoming, outgoing);
      const response = await router.answer(route, request);
      listener.prepareAnswer(outgoing);
      sendResponse(outgoing, response);
    } catch (err) {
      log.error({ err }, "Could not send an answer");
      if (outgoing.headersSent) outgoing.destroy();
      else outgoing.writeHead(500, "Internal Server Error").end();
    }
  }

  const listener = new Listener((incoming, outgoing) => void answer(incoming, outgoing));

  async function stop(): Promise<void> {
    const closed = listener.close();
    application.drain();
    await closed;
    pages.stop();
    await application.stop();
  }

  try {
    const url = await listener.listen(config.port, config.host);
    log.info(`Portico is listening on ${url}`);
    await (starting = application.beginServing(url));
    starting = undefined;
    return { url, application, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
