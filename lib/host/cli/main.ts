// Each command loads its code when it runs, so that `run` and `mcp` start with no database code.
import { Command, InvalidArgumentError, Option } from "commander";
import { PorticoError, StartError } from "@/lib/kernel/base/errors";
import { porticoVersion } from "@/lib/kernel/base/paths";
import type { Flags } from "@/lib/host/server/config";
import type { FolderFlags } from "./folder-commands";
import { addMcpCommand, folderOptions } from "./mcp-command";

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("A port is a number from 0 to 65535.");
}

/** An empty one is refused too: a variable that CI did not set must not mean the local data. */
function parseUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !["http:", "https:"].includes(url.protocol))
    throw new InvalidArgumentError(
      "Give the portal's address, such as https://portico.example.com.",
    );
  // Commander's own refusal would repeat the password.
  if (url.username || url.password)
    throw new StartError("--url takes no user or password. Put a key in PORTICO_API_KEY.");
  return url.origin + url.pathname.replace(/(\/api\/v1)?\/*$/, "");
}

function urlOption(): Option {
  return new Option(
    "--url <url>",
    "a running server, with an administrator's key in PORTICO_API_KEY",
  )
    .argParser(parseUrl)
    .conflicts("dataDir");
}

const DATA_DIR = [
  "--data-dir <dir>",
  "where the embedded database lives (default: .portico)",
] as const;

const operator = () => import("./operator-commands");
const folders = () => import("./folder-commands");

const program = new Command("portico")
  .description("Write a function, publish it as an HTTP endpoint, an MCP tool or a schedule.")
  .version(porticoVersion);

const serve = program
  .command("serve")
  .description("serve the portal, the REST API, endpoints and MCP")
  .option("--port <port>", "the port to listen on (default: 3000)", parsePort)
  .option("--host <host>", "the address to listen on (default: 127.0.0.1)")
  .option(...DATA_DIR)
  .option("--standby", "refuse declared tools and every other mutating tool")
  .action(async (flags: Flags) => (await import("./serve")).serveUntilSignal(flags));
for (const option of folderOptions()) serve.addOption(option);

program
  .command("run")
  .description("run a Starlark (.star) or Python (.py) file, with no server")
  .argument("<file>")
  .action(async (file: string) => {
    process.exitCode = await (await import("./run")).runFile(file);
  });

addMcpCommand(program);

program
  .command("backup")
  .description("write everything that Portico stores to one file")
  .argument("<file>")
  .option(...DATA_DIR)
  .action(async (file: string, flags: Flags) => (await operator()).backUp(file, flags));

program
  .command("restore")
  .description("load a backup, into either kind of database")
  .argument("<file>")
  .option("--replace", "delete what the database holds now")
  .option(...DATA_DIR)
  .action(async (file: string, flags: Flags) => (await operator()).restore(file, flags));

program
  .command("export")
  .description("write scripts, with their endpoints, schedules and tools, as files for git")
  .argument("<dir>")
  .option(...DATA_DIR)
  .addOption(urlOption())
  .action(async (dir: string, flags: FolderFlags) => (await folders()).exportTo(dir, flags));

program
  .command("test")
  .description("check an exported folder and run its tests, with no server")
  .argument("<dir>")
  .action(async (dir: string) => {
    process.exitCode = await (await import("./test-command")).testFolder(dir);
  });

program
  .command("import")
  .description("check the files of an export, and apply what differs")
  .argument("<dir>")
  .option("--dry-run", "check and report, and change nothing")
  .option(
    "--as <email>",
    "whose roles saved code runs with (default: the key's user, or the first administrator)",
  )
  .option("--grant-roles", "let scripts run with roles that they did not have")
  .option("--prune", "delete the scripts and tools that the folder lacks")
  .option("--force", "overwrite changes on the server that the files have not seen")
  .option(...DATA_DIR)
  .addOption(urlOption())
  .action(async (dir: string, flags: FolderFlags) => (await folders()).importFrom(dir, flags));

const admin = program.command("admin").description("recover an account, or change the root key");

admin
  .command("reset-password")
  .description("give a user a new, random password, and print it")
  .argument("<email>")
  .option(...DATA_DIR)
  .action(async (email: string, flags: Flags) => (await operator()).resetPassword(email, flags));

admin
  .command("rotate-key")
  .description("encrypt everything under PORTICO_NEW_SECRET_KEY, with every replica stopped")
  .option(...DATA_DIR)
  .action(async (flags: Flags) => (await operator()).rotateKey(flags));

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof StartError || error instanceof PorticoError)) throw error;
  console.error(`portico: ${error.message}`);
  process.exit(1);
}
