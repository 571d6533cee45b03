// Costly requests, and a tiny endpoint to call beside them: for the drill and for its quick form.
import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import type { ApiCaller } from "./api-caller";
import { handler, publish } from "./endpoints";

const MIB = 1024 * 1024;
const AT_ONCE = 4;
const ROW = '{"id":1234,"name":"Widget","price":19.5,"tags":["a","b"]}';

/** Sends one costly request, and checks its answer. */
type Costly = () => Promise<void>;

/** Just under 10 MiB of items. It is bytes, so that sending it does not hold up this process. */
function filled(before: string, item: (index: number) => string, after: string, separator = ",") {
  const items: string[] = [];
  for (let size = 1_000; size < 10 * MIB; size += items.at(-1)!.length + 1) {
    items.push(item(items.length));
  }
  return { body: Buffer.from(before + items.join(separator) + after), count: items.length };
}

/** Reads an answer without decoding all of it. */
async function check(answering: Promise<Response>, status: number, start = "") {
  const answer = await answering;
  const text = Buffer.from(await answer.arrayBuffer()).toString("utf8", 0, 300);
  assert.equal(answer.status, status, text);
  assert.ok(text.includes(start), text);
}

export async function prepareNeighbours(portico: ApiCaller) {
  const options = { language: "python", timeout_seconds: 60, max_memory_bytes: 256 * MIB };
  const tiny = await publish(
    portico,
    handler('return {"json": [platform.kv.get("a"), platform.kv.get("b")]}'),
  );

  const posting = async (type: string, read: string, { body, count }): Promise<Costly> => {
    const binding = { ...options, methods: ["POST"], max_body_bytes: 10 * MIB };
    const { call } = await publish(portico, handler(`return {"json": len(${read})}`), binding);
    const init = { method: "POST", headers: { "content-type": type }, body };
    return () => check(call("", init), 200, `${count}`);
  };

  const running = async (lines: string[], status = 200): Promise<Costly> => {
    const { call } = await publish(portico, handler(...lines), options);
    return () => check(call(), status);
  };

  const callingTool = (key: string, { body }, start: string): Costly => {
    const headers = { authorization: `Bearer ${key}`, "content-type": "application/json" };
    return () => check(portico.fetch("/mcp", { method: "POST", headers, body }), 200, start);
  };

  const toolCall = (name: string) =>
    `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"${name}","arguments":`;
  const rowsFor = (name: string) => filled(`${toolCall(name)}{"rows":[`, () => ROW, "]}}}");

  const declare = async (name: string, source: string) => {
    const { id } = await portico.ok("POST", "/portal/scripts", {
      name,
      source,
      language: "python",
    });
    const tool = { name, function: name, description: "A costly tool.", enable_provider: true };
    await portico.ok("POST", `/portal/scripts/${id}/tools`, tool);
  };

  const JSON_TYPE = "application/json";
  const kinds: Record<string, () => Promise<Costly>> = {
    "10 MiB json body of rows": () =>
      posting(
        JSON_TYPE,
        'req["json"]',
        filled("[", () => ROW, "]"),
      ),
    "10 MiB json body of numbers": () =>
      posting(
        JSON_TYPE,
        'req["json"]',
        filled("[", () => "0", "]"),
      ),
    "10 MiB json body of keys": () =>
      posting(
        JSON_TYPE,
        'req["json"]',
        filled("{", (index) => `"key${index}":1234`, "}"),
      ),
    "10 MiB form": () =>
      posting(
        "application/x-www-form-urlencoded",
        'req["form_all"]["name"]',
        filled("", () => "name=a+b%21", "", "&"),
      ),
    "10 MiB at /mcp, from a key with no tool": async () => {
      const { key } = await portico.ok("POST", "/admin/api-keys", { name: "none", tools: [] });
      return callingTool(key, rowsFor("mcp_status"), '"isError":true');
    },
    "10 MiB of arguments to a tool": async () => {
      await declare("count_rows", "def count_rows(rows: list):\n    return len(rows)\n");
      const sent = rowsFor("count_rows");
      return callingTool(portico.adminKey, sent, `"${sent.count}"`);
    },
    "9 MiB result of a tool": async () => {
      await declare("list_rows", `def list_rows():\n    return {"rows": [${ROW}] * 160000}\n`);
      return callingTool(portico.adminKey, { body: `${toolCall("list_rows")}{}}}` }, "Widget");
    },
    "9 MiB answer": () => running([`return {"json": [${ROW}] * 160000}`]),
    "[[row] * 2000] * 2000": () => running([`return {"json": [[${ROW}] * 2000] * 2000}`], 500),
    "pbkdf2_hmac of a million rounds": () =>
      running([
        "import hashlib",
        'return {"body": hashlib.pbkdf2_hmac("sha512", b"password", b"salt", 1000000)}',
      ]),
    "modular pow": () => running(["n = 2 ** 8192 - 1", 'return {"json": pow(3, n - 2, n) % 1000}']),
    "plain pow": () => running(['return {"json": [pow(7, 1400000 + i) % 1000 for i in range(8)]}']),
    "search of a text": () =>
      running([
        'text, needle = "a" * 40000, "a" * 5000 + "b" + "a" * 5000',
        'return {"json": [text.find(needle), text.rfind(needle), text.count(needle), needle in text]}',
      ]),
    "many searches of a text": () =>
      running([
        'text = "ab" * 2000000',
        'return {"json": sum(text.count("ba") for i in range(10))}',
      ]),
    "search of a list": () =>
      running([
        "names = [str(i) for i in range(500000)]",
        'return {"json": [str(-i) in names for i in range(40)]}',
      ]),
    "sort of numbers": () =>
      running(['return {"json": sorted([i * 7919 % 1000003 for i in range(2000000)])[0]}']),
    "sort of texts": () =>
      running(['return {"json": sorted([str(i * 7919 % 1000003) for i in range(500000)])[0]}']),
    "sort of rows": () =>
      running([
        "rows = [(i * 7919 % 1009, str(i * 31 % 60013), i) for i in range(60000)]",
        'return {"json": [sorted(rows)[0] for i in range(4)]}',
      ]),
  };

  /** Calls the tiny endpoint, one request after another, until four costly ones have ended. */
  async function beside(costly: Costly) {
    await check(tiny.call(), 200);
    const startedAt = performance.now();
    let isOver = false;
    const all = Promise.all(Array.from({ length: AT_ONCE }, costly)).finally(() => (isOver = true));
    all.catch(() => {});
    const waits: number[] = [];
    let failed = 0;
    while (!isOver) {
      const sentAt = performance.now();
      await check(tiny.call(), 200).catch(() => failed++);
      waits.push(performance.now() - sentAt);
      await delay(10);
    }
    await all;
    return { waits, failed, seconds: (performance.now() - startedAt) / 1000 };
  }

  return { kinds, beside };
}
