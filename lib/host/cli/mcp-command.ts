import fs from "node:fs";
import { type Command, InvalidArgumentError, Option } from "commander";
import { messageOf, StartError } from "@/lib/kernel/base/errors";
import { DEFAULT_TIMEOUT_SECONDS, type McpFlags, splitList } from "@/lib/toolfiles/flags";

/** A flag with the variable that Scriptling gives it: `--mcp-tools` has `SCRIPTLING_MCP_TOOLS`. */
function flag(usage: string, description: string, variable?: string): Option {
  const option = new Option(usage, description);
  return option.env(variable ?? `SCRIPTLING_${option.name().toUpperCase().replaceAll("-", "_")}`);
}

function repeatable(option: Option): Option {
  return option.argParser((text, earlier: string[] = []) => [...earlier, ...splitList(text)]);
}

function parseSeconds(text: string): number {
  if (Number(text) > 0 && Number(text) <= 86_400) return Number(text);
  throw new InvalidArgumentError("Give a number of seconds, up to a day.");
}

/** The flags that `portico serve` takes too. */
export function folderOptions(): Option[] {
  return [
    flag("--mcp-tools <dir>", "a folder of tools"),
    flag("--mcp-resources <dir>", "a folder of resources and resource templates"),
    flag("--mcp-prompts <dir>", "a folder of prompts"),
    flag("--allowed-paths <dirs>", "the only folders that scripts may use, with commas between"),
    repeatable(flag("--disable-lib <name>", "a module that no script may import")),
    repeatable(flag("-L, --libpath <dir>", "another folder to import from")),
  ];
}

const SWITCHES = {
  mcpExecScript: "SCRIPTLING_MCP_EXEC_SCRIPT",
  jsonRpc: "SCRIPTLING_JSONRPC",
  tlsGenerate: "SCRIPTLING_TLS_GENERATE",
};

function ownOptions(): Option[] {
  return [
    flag("--mcp-exec-script", "offer the execute_script tool"),
    repeatable(flag("--enable-lib <name>", "give execute_script os, sys, subprocess or requests")),
    flag("-S, --server <address>", "serve HTTP, as :8000 or 127.0.0.1:8000, and not stdio"),
    flag("--bearer-token <token>", "require this token on every HTTP request"),
    flag("--json-rpc", "serve the set-up script's JSON-RPC methods", SWITCHES.jsonRpc),
    repeatable(
      new Option("-p, --package <path>", "an app bundle or a library, as a folder or a .zip"),
    ),
    flag("--web-root <dir>", "a folder of static files"),
    flag("--tls-cert <file>", "serve HTTPS with this certificate"),
    flag("--tls-key <file>", "the certificate's key"),
    flag("--tls-generate", "serve HTTPS with a self-signed certificate, made at each start"),
    flag("--timeout <seconds>", "how long a tool may run")
      .argParser(parseSeconds)
      .default(DEFAULT_TIMEOUT_SECONDS),
    flag("--log-level <level>", "the least that is logged")
      .choices(["trace", "debug", "info", "warn", "error"])
      .default("info"),
    flag("--log-format <format>", "how stderr is written")
      .choices(["console", "json", "null"])
      .default("console"),
  ];
}

/** Variables that are already set win over the file's. */
async function loadDotEnv(): Promise<void> {
  if (!fs.statSync(".env", { throwIfNoEntry: false })?.isFile()) return;
  const { parse } = await import("dotenv");
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(fs.readFileSync(".env"));
    for (const [name, value] of Object.entries(parse(text))) process.env[name] ??= value;
  } catch (error) {
    throw new StartError(`.env: cannot be read as UTF-8 text: ${messageOf(error)}`);
  }
}

/** Commander takes any variable that exists for "on" or for a value, even "false" and "". */
function dropUnsetVariables(): void {
  for (const [name, value = ""] of Object.entries(process.env)) {
    const isSwitch = Object.values(SWITCHES).includes(name);
    const isOff = isSwitch ? !/^(1|t|true|yes|on)$/i.test(value.trim()) : value === "";
    if (name.startsWith("SCRIPTLING_") && isOff) delete process.env[name];
  }
}

export function addMcpCommand(program: Command): void {
  program.hook("preSubcommand", async (_, command) => {
    if (command.name() === "mcp") await loadDotEnv();
    dropUnsetVariables();
  });
  const command = program
    .command("mcp")
    .description("serve tools, resources and prompts from folders, with no database")
    .argument("[setup.py]", "a script that registers routes, middleware and methods")
    .argument("[args...]", "for sys.argv; put flags after --");
  for (const option of [...folderOptions(), ...ownOptions()]) command.addOption(option);
  command.action(async (_script, _args, flags: McpFlags) => {
    // With no script, what follows `--` must not be taken for one.
    const dashes = process.argv.indexOf("--");
    const afterDashes = dashes < 0 ? [] : process.argv.slice(dashes + 1);
    const [script, ...others] = command.args.slice(0, command.args.length - afterDashes.length);
    const { serveToolFiles } = await import("@/lib/toolfiles/standalone/serve");
    await serveToolFiles({ flags, script, extra: [...others, ...afterDashes], env: process.env });
    process.exit(0);
  });
}
