import path from "node:path";
import { expect, test } from "vitest";
import { postRpc, textOf } from "@/lib/testing/mcp-client";
import { startPortico } from "@/lib/testing/portico";
import { createScript } from "@/lib/testing/scripts";
import { EXAMPLE, makeFolder, rpc, toolCall, toolFile, writeFiles } from "./testing/launch";

const READ_ONLY =
  'import scriptling.runtime.mcp as mcp\n@mcp.tool("R", read_only=True)\ndef reads():\n    return 1';
const mcpTools = makeFolder({
  "reads.py": READ_ONLY,
  "variables.py": `import os\n${toolFile("variables", "list(os.environ)")}`,
  "clash.py": toolFile("manage_script", "1"),
});
const portico = await startPortico({
  env: { FOR_TOOLS: "1" },
  flags: {
    mcpTools,
    mcpResources: path.join(EXAMPLE, "resources"),
    mcpPrompts: path.join(EXAMPLE, "prompts"),
  },
});
const email = "caller@example.com";
await portico.ok("POST", "/admin/users", { email, roles: ["caller"] });
const { key } = await portico.ok("POST", "/admin/api-keys", { name: "agent", user_email: email });

const send = async (message: object, as = portico.adminKey) =>
  (await postRpc(portico.url, message, { authorization: `Bearer ${as}` })).body;
const readSource = rpc(1, "resources/read", { uri: "scriptling://script/reads" });

test("a file tool is audited, and sees none of Portico's own variables", async () => {
  expect(textOf((await send(toolCall(1, "variables"))).result)).toBe('["FOR_TOOLS"]');
  const { items } = await portico.ok("GET", "/admin/audit?tool_name=variables");
  expect(items).toMatchObject([{ source: "mcp", success: true }]);
  expect(portico.logs.join("")).toMatch(/manage_script is taken by a built-in tool/);
});

test("personas govern tools, resources and prompts, and source is for administrators", async () => {
  const counts = async () => [
    (await send(rpc(1, "tools/list"), key)).result.tools.length,
    (await send(rpc(1, "resources/list"), key)).result.resources.length,
    (await send(rpc(1, "prompts/list"), key)).result.prompts.length,
  ];
  expect(await counts()).toEqual([0, 0, 0]);
  expect((await send(toolCall(1, "reads"), key)).result.isError).toBe(true);
  await portico.ok("PUT", "/admin/personas/files", {
    roles: ["caller"],
    tools: { allow: ["files:*"] },
  });
  expect(await counts()).toEqual([2, 1, 3]);
  expect((await send(readSource, key)).error.message).toMatch(/not found/i);
  expect((await send(readSource)).result.contents[0].text).toBe(READ_ONLY);
});

test("a file tool counts as mutating unless it says that it is read-only", async () => {
  await portico.ok("PUT", "/admin/settings/mcp", { readOnly: true });
  expect(textOf((await send(toolCall(1, "reads"))).result)).toBe("1");
  expect(textOf((await send(toolCall(1, "variables"))).result)).toMatch(/read-only/);
});

test("a managed script has no open(), though the server runs tool files", async () => {
  const source = 'def main():\n    return open("notes.txt").read()';
  await expect(createScript(portico, source, { language: "python" })).rejects.toThrow(
    "open is not supported in scripts",
  );
});

test("a new file is served with no restart", async () => {
  writeFiles(mcpTools, { "later.py": READ_ONLY.replace("reads", "later") });
  await expect
    .poll(async () => (await send(toolCall(1, "later"))).result?.content)
    .toEqual([{ type: "text", text: "1" }]);
});
