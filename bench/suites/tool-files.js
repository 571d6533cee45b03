// `portico mcp` against FastMCP, with the same 20 tools: the start on stdio, and calls over HTTP.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import { PORTICO_BIN } from "@/lib/testing/portico-process";
import { freePort } from "@/lib/testing/ports";
import { afterSuite } from "../harness/cleanup.js";
import { alternate, printTable, target } from "../harness/compare.js";
import { FASTMCP_ENV, installFastMcp, startFastMcp } from "../harness/fastmcp.js";
import { load } from "../harness/load.js";
import { startPeer } from "../harness/peers.js";

const NAMES = Array.from({ length: 20 }, (_, n) => `add_${n}`);
const define = (name) => `def ${name}(a: int, b: int) -> dict:
    """Adds two integers."""
    return {"sum": a + b}
`;
const PEER_TOOLS = NAMES.map((name) => `@mcp.tool\nasync ${define(name)}`).join("\n");

function writeToolFolder() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "portico-tools-"));
  afterSuite(() => fs.rmSync(folder, { recursive: true }));
  for (const name of NAMES) {
    const source = `import scriptling.runtime.mcp as mcp\n\n@mcp.tool\n${define(name)}`;
    fs.writeFileSync(path.join(folder, `${name}.py`), source);
  }
  return folder;
}

async function timeToFirstList(command, args, env) {
  const startedAt = performance.now();
  const child = spawn(command, args, {
    env: { ...process.env, ...env },
    stdio: ["pipe", "pipe", "inherit"],
  });
  const send = (message) =>
    child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const lines = readline.createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const clientInfo = { name: "bench", version: "1" };
  send({
    id: 1,
    method: "initialize",
    params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo },
  });
  await lines.next();
  send({ method: "notifications/initialized" });
  send({ id: 2, method: "tools/list" });
  const { result } = JSON.parse((await lines.next()).value);
  const ms = performance.now() - startedAt;
  child.stdin.end();
  await once(child, "exit");
  assert.equal(result.tools.length, NAMES.length);
  return { ms };
}

async function callRate(url) {
  const params = { name: NAMES[0], arguments: { a: 40, b: 2 } };
  const request = {
    url,
    method: "POST",
    headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params }),
  };
  assert.deepEqual((await (await fetch(url, request)).json()).result.structuredContent, {
    sum: 42,
  });
  return load(request);
}

export default async function toolFiles() {
  const ours = [PORTICO_BIN, "mcp", "--mcp-tools", writeToolFolder()];
  const theirs = `from fastmcp import FastMCP\nmcp = FastMCP("peer")\n${PEER_TOOLS}\nmcp.run(show_banner=False)`;
  const starts = await alternate({
    FastMCP: () => timeToFirstList(installFastMcp(), ["-c", theirs], FASTMCP_ENV),
    Portico: () => timeToFirstList(process.execPath, ours),
  });
  printTable(starts);
  target("Portico ÷ FastMCP, launch to tools/list", starts.Portico.ms / starts.FastMCP.ms, {
    atMost: 0.5,
  });

  const address = `127.0.0.1:${await freePort()}`;
  await startPeer(process.execPath, [...ours, "--server", address], {
    readyUrl: `http://${address}/health`,
  });
  const peerUrl = await startFastMcp(PEER_TOOLS);
  const calls = await alternate({
    FastMCP: () => callRate(peerUrl),
    Portico: () => callRate(`http://${address}/mcp`),
  });
  printTable(calls);
  target("Portico ÷ FastMCP, calls a second", calls.Portico.rate / calls.FastMCP.rate, {
    atLeast: 3,
  });
}
