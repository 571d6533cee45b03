import { PassThrough } from "node:stream";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { expect, test, vi } from "vitest";
import { GENERATIONS, newClient, textOf, watchToolList } from "@/lib/testing/mcp-client";
import { openPolicy } from "./policy";
import { textResult } from "./results";
import { serveMcpStdio } from "./stdio";
import { sampleCatalog, tool } from "./testing/sample-catalog";
import { View } from "./view";

function start() {
  const state = { input: new PassThrough(), output: new PassThrough(), catalog: sampleCatalog() };
  const view = () => new View(state.catalog, openPolicy);
  return { state, stdio: serveMcpStdio({ ...state, view, onError: () => {} }) };
}

/** Sends the text, closes the input, and returns every answer by its id. */
async function pipe(text: string): Promise<Record<string, any>> {
  const { state, stdio } = start();
  const chunks = state.output.toArray();
  state.input.end(text);
  await stdio.finished;
  state.output.end();
  const lines = Buffer.concat(await chunks)
    .toString()
    .trim()
    .split("\n");
  return Object.fromEntries(
    lines.map((line) => JSON.parse(line)).map((answer) => [answer.id, answer]),
  );
}

const line = (id: number | undefined, method: string, params?: object) =>
  JSON.stringify({ jsonrpc: "2.0", id, method, params });

test("requests still running when the input ends are answered", async () => {
  const answers = await pipe(
    [
      line(1, "initialize", {}),
      "",
      line(2, "tools/list"),
      line(3, "tools/call", { name: "slow" }),
    ].join("\r\n"),
  );
  expect(answers[1].result.serverInfo.name).toBe("portico");
  expect(answers[2].result.tools.length).toBeGreaterThan(0);
  expect(textOf(answers[3].result)).toBe("late");
});

test("a cancelled request does not hold up the end", async () => {
  const cancel = line(undefined, "notifications/cancelled", { requestId: 1 });
  const answers = await pipe(
    [line(1, "tools/call", { name: "wait" }), cancel, line(2, "ping")].join("\n"),
  );
  expect(Object.keys(answers)).toEqual(["2"]);
});

test.each([
  ["broken JSON", "{", -32700],
  ["JSON that is no message", "[1]", -32600],
  ["an oversized line", "x".repeat(10 * 1024 * 1024 + 1), -32600],
])("%s gets an error, and the next line is served", async (_name, text, code) => {
  const answers = await pipe(`${text}\n${line(1, "ping")}\n`);
  expect([answers.null.error.code, answers[1].result]).toEqual([code, {}]);
});

test.each(GENERATIONS)("the official client on %s follows a reload", async (generation) => {
  const { state, stdio } = start();
  const client = newClient(generation);
  // The framing is the same in both directions, and this transport takes any pair of streams.
  await client.connect(new StdioServerTransport(state.output, state.input));
  const heard = await watchToolList(client, generation);

  state.catalog = sampleCatalog(tool("added", async () => textResult("new")));
  stdio.listChanged("tools");
  await vi.waitFor(() => expect(heard.count).toBe(1));
  expect(textOf(await client.callTool({ name: "added" }))).toBe("new");

  state.input.end();
  await stdio.finished;
  await client.close();
});
