// The embedded database has one writer, so a command goes to the running server if there is one,
// through the data directory's lock socket. Whoever can open that socket can read the data anyway.
import type { Socket } from "node:net";
import { json } from "node:stream/consumers";
import { messageOf, StartError } from "@/lib/kernel/base/errors";
import { connectToHolder } from "@/lib/kernel/db/embedded/data-directory";
import { type Application, openApplication } from "./application";
import { withCommandScope } from "./command-scope";
import {
  type CommandArguments,
  type CommandHost,
  type CommandName,
  type CommandResult,
  commands,
} from "./commands";
import type { Config } from "./config";
import { connectStorage } from "./storage";

interface Request {
  name: CommandName;
  args: unknown;
}

interface Answer {
  result?: unknown;
  error?: string;
}

function execute(host: CommandHost, { name, args }: Request): Promise<unknown> {
  return (commands[name] as (host: CommandHost, args: unknown) => Promise<unknown>)(host, args);
}

/** Reads until the other side has finished writing, and leaves this side open for an answer. */
function readMessage<Message>(socket: Socket): Promise<Message> {
  return json(socket.iterator({ destroyOnReturn: false })) as Promise<Message>;
}

export function answerCommands(config: Config, { storage, services }: Application): void {
  const host: CommandHost = {
    config,
    storage: async () => storage,
    services: async () => services,
    reload: () => services.core.revisions.reload(),
  };
  async function answer(socket: Socket): Promise<Answer> {
    try {
      return { result: await execute(host, await readMessage<Request>(socket)) };
    } catch (error) {
      return { error: messageOf(error) };
    }
  }
  storage.directory?.onVisitor((socket) => {
    void answer(socket).then((message) => socket.end(JSON.stringify(message)));
  });
}

async function askHolder(holder: Socket, request: Request): Promise<unknown> {
  holder.end(JSON.stringify(request));
  const { result, error } = await readMessage<Answer>(holder).catch((): Answer => {
    return { error: "The data directory is busy with a start, a stop or a command. Try again." };
  });
  if (error !== undefined) throw new StartError(error);
  return result;
}

function executeHere(config: Config, request: Request): Promise<unknown> {
  return withCommandScope((log, lifecycle) => {
    const host: CommandHost = {
      config,
      storage: () => connectStorage(config, log, lifecycle),
      async services() {
        const application = await openApplication({ ...config, logLevel: "error" });
        lifecycle.onStop(() => application.stop());
        return application.services;
      },
      reload: async () => {},
    };
    return execute(host, request);
  });
}

export async function runCommand<Name extends CommandName>(
  config: Config,
  name: Name,
  args: CommandArguments<Name>,
): Promise<CommandResult<Name>> {
  const holder = config.databaseUrl ? undefined : await connectToHolder(config.dataDir);
  const result = holder ? askHolder(holder, { name, args }) : executeHere(config, { name, args });
  return (await result) as CommandResult<Name>;
}
