import fs from "node:fs";
import path from "node:path";
import type { Environment } from "@/lib/base/environment";
import { messageOf, StartError } from "@/lib/base/errors";
import { Listener, type TlsFiles } from "@/lib/http/listener";
import { NodeRequest, sendResponse } from "@/lib/http/node-adapter";
import { Router } from "@/lib/http/router";
import { Catalog } from "@/lib/mcp/core/catalog";
import { discovery } from "@/lib/mcp/core/discovery";
import { openPolicy } from "@/lib/mcp/core/policy";
import type { ListName } from "@/lib/mcp/core/protocol-server";
import { serveMcpStdio } from "@/lib/mcp/core/stdio";
import { View } from "@/lib/mcp/core/view";
import { createLogger, type Logger, logDestination } from "@/lib/telemetry/logger";
import { executeScript } from "../built-ins";
import type { McpFlags } from "../flags";
import { ToolFolders } from "../folders";
import { accessFlags } from "../read-flags";
import { FileRunner } from "../runner";
import { resolveApp } from "./app";
import { HttpApp, type HttpAppOptions } from "./http-app";
import { serveJsonRpcStdio } from "./json-rpc";
import { SetupScript } from "./setup-script";

export interface Invocation {
  flags: McpFlags;
  script: string | undefined;
  /** What follows the script, or `--`. */
  extra: string[];
  env: Environment;
}

interface Transport {
  listChanged(list: ListName): void;
  finished: Promise<void>;
}

const STDERR = 2;

/** `:8000` is every interface, as it is for Scriptling. */
function parseAddress(address: string): { host: string | undefined; port: number } {
  const [, host, port] = /^(?:\[?(.*?)\]?:)?(\d{1,5})$/.exec(address) ?? [];
  if (port) return { host: host || undefined, port: Number(port) };
  throw new StartError(`--server: ${address} is not an address such as :8000 or 127.0.0.1:8000.`);
}

function readTls({ tlsCert, tlsKey }: McpFlags): TlsFiles | undefined {
  if (!tlsCert && !tlsKey) return undefined;
  if (!tlsCert || !tlsKey) throw new StartError("--tls-cert and --tls-key go together.");
  try {
    return { cert: fs.readFileSync(tlsCert), key: fs.readFileSync(tlsKey) };
  } catch (error) {
    throw new StartError(`--tls-cert, --tls-key: ${messageOf(error)}`);
  }
}

async function serveHttp(
  address: string,
  flags: McpFlags,
  options: HttpAppOptions,
  log: Logger,
): Promise<Transport> {
  const { host, port } = parseAddress(address);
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
  }, readTls(flags));
  const signalled = new Promise((resolve) =>
    process.once("SIGTERM", resolve).once("SIGINT", resolve),
  );
  log.info(`Portico is listening on ${await listener.listen(port, host)}`);
  return {
    listChanged: (list) => app.mcp.listChanged(list),
    finished: signalled.then(() => {
      app.mcp.drain();
      return listener.close();
    }),
  };
}

/** `portico mcp`. Resolves when stdin has ended and is answered, or an HTTP server has stopped. */
export async function serveToolFiles({ flags, script, extra, env }: Invocation): Promise<void> {
  const app = resolveApp(flags, script);
  const level = flags.logFormat === "null" ? "silent" : flags.logLevel;
  // On stdio, stdout belongs to the protocol.
  const log = createLogger(level, logDestination(STDERR, flags.logFormat === "console"));
  const onError = (err: unknown): void => log.error({ err }, "A request failed");
  const { libraryFolders } = app;
  const access = accessFlags(flags, env, script ? [script, ...extra] : extra);
  const runner = new FileRunner({
    ...access,
    libraryFolders,
    timeoutSeconds: flags.timeout,
    transport: flags.server ? "http" : "stdio",
    log,
  });
  const setupFolder = app.setup && path.isAbsolute(app.setup) ? [path.dirname(app.setup)] : [];
  const setupScript = new SetupScript(runner, [...setupFolder, ...libraryFolders]);

  const builtIn = {
    tools: [...discovery.tools, ...(flags.mcpExecScript ? [executeScript(runner)] : [])],
  };
  let catalog = new Catalog([builtIn]);
  let transport: Transport | undefined;
  const folders = new ToolFolders({
    ...{ paths: app.mcp ? app.folders : {}, libraryFolders, runner, log },
    isReserved: (name) => builtIn.tools.some((tool) => tool.name === name),
    publish(files) {
      catalog = new Catalog([builtIn, files]);
      setupScript.reload();
      for (const list of ["tools", "resources", "prompts"] as const) transport?.listChanged(list);
    },
  });
  for (const signal of ["SIGHUP", "SIGUSR1"]) process.on(signal, () => void folders.reload());

  try {
    const setup = await setupScript.run(app.setup);
    await folders.start();
    const { stdin: input, stdout: output } = process;
    if (flags.server) {
      const { bearerToken, mcpExecScript: executesCode = false } = flags;
      const publicUrl = env.PORTICO_PUBLIC_URL || undefined;
      const options = {
        app,
        setup,
        bearerToken,
        executesCode,
        publicUrl,
        onError,
        catalog: () => catalog,
      };
      transport = await serveHttp(flags.server, flags, options, log);
    } else if (app.jsonRpc) {
      transport = { listChanged: () => {}, finished: serveJsonRpcStdio(setup, input, output) };
    } else {
      transport = serveMcpStdio({
        input,
        output,
        onError,
        view: () => new View(catalog, openPolicy),
      });
    }
    await transport.finished;
  } finally {
    await folders.stop();
    await runner.close();
  }
}
