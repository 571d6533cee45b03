import path from "node:path";
import type { Environment } from "@/lib/kernel/base/environment";
import { Catalog } from "@/lib/triggers/mcp/core/catalog";
import { discovery } from "@/lib/triggers/mcp/core/discovery";
import type { ListName } from "@/lib/triggers/mcp/core/protocol-server";
import { createLogger, logDestination } from "@/lib/kernel/telemetry/logger";
import { executeScript } from "../built-ins";
import type { McpFlags } from "../flags";
import { ToolFolders } from "../folders";
import { accessFlags } from "../read-flags";
import { FileRunner } from "../runner";
import { resolveApp } from "./app";
import { serveJsonRpcStdio } from "./json-rpc";
import { SetupScript } from "./setup-script";

interface Invocation {
  flags: McpFlags;
  script: string | undefined;
  /** What follows the script, or `--`. */
  extra: string[];
  env: Environment;
}

export interface Transport {
  listChanged(list: ListName): void;
  finished: Promise<void>;
}

const STDERR = 2;

/** `portico mcp`. Resolves when stdin has ended and is answered, or an HTTP server has stopped. */
export async function serveToolFiles({ flags, script, extra, env }: Invocation): Promise<void> {
  const app = await resolveApp(flags, script);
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
    paths: app.mcp ? app.folders : {},
    libraryFolders,
    runner,
    log,
    isReserved: (name) => builtIn.tools.some((tool) => tool.name === name),
    publish(files) {
      catalog = new Catalog([builtIn, files]);
      setupScript.reload();
      for (const list of ["tools", "resources", "prompts"] as const) transport?.listChanged(list);
    },
  });
  for (const signal of ["SIGHUP", "SIGUSR1"]) process.on(signal, () => void folders.reload());

  try {
    // A child starts on another core while this one loads the protocol's code.
    void runner.prepareToInspect();
    const setup = await setupScript.run(app.setup);
    const [{ serveStdio }] = await Promise.all([import("./serve-stdio"), folders.start()]);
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
      const { serveHttp } = await import("./serve-http");
      transport = await serveHttp(flags.server, flags, options, log);
    } else if (app.jsonRpc) {
      const finished = serveJsonRpcStdio(setup, process.stdin, process.stdout);
      transport = { listChanged: () => {}, finished };
    } else {
      transport = serveStdio(() => catalog, onError);
    }
    await transport.finished;
  } finally {
    await folders.stop();
    await runner.close();
  }
}
