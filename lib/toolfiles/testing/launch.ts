import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { vi } from "vitest";
import { afterFile } from "@/lib/testing/cleanups";
import { packageRoot } from "@/lib/kernel/base/paths";
import { type Generation, newClient } from "@/lib/testing/mcp-client";
import { PORTICO_BIN } from "@/lib/testing/portico-process";

export const EXAMPLE = path.join(packageRoot, "examples/tool-files");
export const EXAMPLE_FLAGS = ["tools", "resources", "prompts"].flatMap((kind) => [
  `--mcp-${kind}`,
  path.join(EXAMPLE, kind),
]);

export function writeFiles(folder: string, files: Record<string, string | Uint8Array>): void {
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), content);
  }
}

export function makeFolder(files: Record<string, string | Uint8Array> = {}): string {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "portico-tools-")));
  afterFile(() => fs.rmSync(folder, { recursive: true }));
  writeFiles(folder, files);
  return folder;
}

/** A file with one decorated tool that returns `expression`. */
export function toolFile(name: string, expression: string, parameters = ""): string {
  const header = 'import scriptling.runtime.mcp as mcp\n\n@mcp.tool("A tool")';
  return `${header}\ndef ${name}(${parameters}):\n    return ${expression}\n`;
}

interface Launch {
  cwd?: string;
  env?: Record<string, string>;
}

function spawnMcp(args: string[], { cwd = os.tmpdir(), env }: Launch) {
  const child = spawn(process.execPath, [PORTICO_BIN, "mcp", ...args], {
    cwd,
    env: { PATH: process.env.PATH, ...env } as any,
  });
  const output = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
  return { child, output, closed: once(child, "close") };
}

/** Pipes messages in, as a shell would. Every line that comes out must be JSON. */
export async function pipeThrough(args: string[], messages: unknown[], launch: Launch = {}) {
  const { child, output, closed } = spawnMcp(args, launch);
  const lines = messages.map((it) => (typeof it === "string" ? it : JSON.stringify(it)));
  child.stdin.on("error", () => {}).end(lines.map((line) => `${line}\n`).join(""));
  const [code] = await closed;
  const answers = output.stdout
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  return {
    code,
    stderr: output.stderr,
    answers,
    byId: (id: unknown) => answers.find((it) => it.id === id),
  };
}

/** The official client, which launches `portico mcp` itself. */
export async function launchStdio(
  args: string[],
  launch: Launch = {},
  generation: Generation = "2025",
) {
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [PORTICO_BIN, "mcp", ...args],
    stderr: "pipe",
    cwd: os.tmpdir(),
    ...launch,
  });
  const log = { text: "" };
  transport.stderr?.on("data", (chunk) => (log.text += chunk));
  const client = newClient(generation);
  await client.connect(transport);
  afterFile(() => client.close());
  const toolNames = async () => (await client.listTools()).tools.map((tool) => tool.name);
  return { client, log, toolNames, pid: transport.pid! };
}

export async function launchHttp(args: string[], launch: Launch = {}, address = "127.0.0.1:0") {
  const { child, output, closed } = spawnMcp(["--server", address, ...args], launch);
  afterFile(() => (child.kill(), closed));
  const url = await vi.waitFor(
    () => {
      const found = /listening on (https?):\/\/[^\s"]+:(\d+)/.exec(output.stderr);
      if (!found) throw new Error(`It is not listening:\n${output.stderr}`);
      return `${found[1]}://127.0.0.1:${found[2]}`;
    },
    { timeout: 30_000, interval: 20 },
  );
  return { url, output, child };
}

export const rpc = (id: number, method: string, params?: unknown) => ({
  jsonrpc: "2.0",
  id,
  method,
  params,
});
export const toolCall = (id: number, name: string, args: object = {}) =>
  rpc(id, "tools/call", { name, arguments: args });
