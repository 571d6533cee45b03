import { expect, test, vi } from "vitest";
import {
  bareCaller,
  connectClient,
  GENERATIONS,
  postRpc,
  watchToolList,
} from "@/lib/testing/mcp-client";
import { startPortico } from "@/lib/testing/portico";

const SOURCE = `
def one():
    return 1

def spin():
    platform.kv.set("spinning", True)
    while True:
        pass

def spinning():
    return platform.kv.get("spinning")
`;

const active = await startPortico();
const standby = await active.replica({ flags: { standby: true } });
await active.ok("POST", "/portal/scripts", { name: "tools", source: SOURCE });

function declare(...names: string[]) {
  const endpoints = names.map((name) => ({
    name,
    project: "default",
    function: `tools.${name}`,
    description: name,
    readOnly: name !== "spin",
  }));
  return active.ok("PUT", "/admin/settings/mcp", {
    providers: { scripting: true },
    scripting: { endpoints },
  });
}

test.each(GENERATIONS)("a save reaches a client on %s of another replica", async (generation) => {
  await declare();
  const client = await connectClient(standby.url, generation, active.adminKey);
  const heard = await watchToolList(client, generation);
  await client.listTools();
  const before = heard.count;
  await declare("one");
  await vi.waitFor(() => expect(heard.count).toBeGreaterThan(before), 5_000);
  expect((await client.listTools()).tools.map(({ name }) => name)).toContain("one");
  await client.close();
});

test("a standby refuses declared tools and mutations, and says why", async () => {
  await declare("one");
  const agent = bareCaller(standby.url, active.adminKey);
  expect(await agent.refusal("one")).toContain("standby");
  expect(await agent.refusal("manage_script", { command: "delete", name: "tools" })).toContain(
    "standby",
  );
  expect((await agent.json("manage_script", { command: "list" })).items).toHaveLength(1);
  expect((await agent.json("mcp_status")).standby).toBe(true);
});

test("a cancellation that arrives at another replica stops the function", async () => {
  await declare("spin", "spinning");
  const headers = { authorization: `Bearer ${active.adminKey}`, "mcp-session-id": "a" };
  const calling = postRpc(active.url, { method: "tools/call", params: { name: "spin" } }, headers);
  await vi.waitFor(
    async () => expect(await bareCaller(active.url, active.adminKey).json("spinning")).toBe(true),
    5_000,
  );
  const cancel = '{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}';
  await postRpc(standby.url, cancel, headers);
  expect((await calling).body.error.message).toContain("cancelled");
  // The row gets its outcome only when the function has ended.
  await vi.waitFor(async () => {
    const { items } = await active.ok("GET", "/admin/audit?tool_name=spin");
    expect(items).toMatchObject([{ success: false, error: "The call was cancelled." }]);
  }, 5_000);
});
