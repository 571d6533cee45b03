// tools/call on a declared function, with a key and audit, against FastMCP with neither.
import assert from "node:assert";
import { alternate, printTable, target } from "../harness/compare.js";
import { startFastMcp } from "../harness/fastmcp.js";
import { load } from "../harness/load.js";
import { settle, startPortico } from "../harness/portico.js";

const MANY = 1000;
const FUNCTION = `def add(a: int, b: int) -> dict:
    return {"sum": a + b}
`;

function call(url, revision, key) {
  const isModern = revision === "2026-07-28";
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": revision,
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  const params = { name: "add", arguments: { a: 40, b: 2 }, ...(isModern && { _meta }) };
  return {
    url,
    method: "POST",
    headers: {
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
      "mcp-protocol-version": revision,
      ...(isModern && { "mcp-method": "tools/call", "mcp-name": "add" }),
      ...(key && { authorization: `Bearer ${key}` }),
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params }),
  };
}

async function measure(request) {
  const { result } = await (await fetch(request.url, request)).json();
  assert.deepEqual(result.structuredContent, { sum: 42 });
  return load(request);
}

/** Every schema differs, so that no compiled one is shared. `add` comes last. */
function declare(portico, count, readOnly) {
  const endpoints = Array.from({ length: count }, (_, n) => ({
    name: n === count - 1 ? "add" : `add_${n}`,
    project: "default",
    function: "sums.add",
    description: "Adds two integers",
    readOnly,
    inputSchema: {
      type: "object",
      properties: { a: { type: "integer", minimum: -n }, b: { type: "integer" } },
      required: ["a", "b"],
    },
  }));
  return portico.ok("PUT", "/admin/settings/mcp", {
    providers: { scripting: true },
    scripting: { endpoints },
  });
}

export default async function () {
  const peer = await startFastMcp(`@mcp.tool\nasync ${FUNCTION}`);
  const portico = await startPortico();
  await portico.ok("POST", "/portal/scripts", {
    name: "sums",
    language: "python",
    source: FUNCTION,
  });

  const ours =
    ({ count = 1, revision = "2025-11-25", readOnly = true }) =>
    async () => {
      await declare(portico, count, readOnly);
      const figures = await measure(call(`${portico.url}/mcp`, revision, portico.adminKey));
      await settle(portico);
      return figures;
    };
  const figures = await alternate({
    FastMCP: () => measure(call(peer, "2025-11-25")),
    Portico: ours({}),
    "Portico, 1,000 tools": ours({ count: MANY }),
    "Portico, 2026-07-28": ours({ revision: "2026-07-28" }),
    "Portico, mutating": ours({ readOnly: false }),
  });
  // A refused or failed call is a 200 too, which the load generator would count.
  const { items } = await portico.ok("GET", "/admin/audit?source=mcp&success=false&limit=1000");
  assert.deepEqual(
    items.filter(({ error }) => !error.includes("cancelled")),
    [],
  );

  printTable(figures);
  const ratio = (name, base = "FastMCP") => figures[name].rate / figures[base].rate;
  target("Portico / FastMCP", ratio("Portico"), { atLeast: 3 });
  target("Portico on 2026-07-28 / FastMCP", ratio("Portico, 2026-07-28"), { atLeast: 3 });
  target("A mutating tool / FastMCP", ratio("Portico, mutating"), { atLeast: 3 });
  target("1,000 tools / one tool", ratio("Portico, 1,000 tools", "Portico"), { atLeast: 0.8 });
}
