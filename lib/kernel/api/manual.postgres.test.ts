// The manual's examples that need only a server. The others are with their subjects.
import fs from "node:fs";
import { expect, test } from "vitest";
import { publish } from "@/lib/testing/endpoints";
import { examplesIn, readPage, runShell, shellExample } from "@/lib/testing/manual";
import { startPortico } from "@/lib/testing/portico";
import { createScript } from "@/lib/testing/scripts";

const portico = await startPortico();
const orders = await portico.ok("POST", "/portal/templates/orders/install");

/** Sends a page's `http` examples, and counts them. */
async function sendRequests(page: string, scriptId = ""): Promise<number> {
  const requests = examplesIn(page, "http");
  for (const request of requests) {
    const [, method, path, body] = /^(\w+) \/api\/v1(\S+)\n(.*)/s.exec(request)!;
    await portico.ok(method!, path!.replace("{id}", scriptId), body || undefined);
  }
  return requests.length;
}

async function expectCurlToPrintItsComment(page: string): Promise<void> {
  const commands = shellExample(page, "curl");
  expect(await runShell(commands, { portico })).toBe(/ # (.*)\n$/.exec(commands)![1]);
}

test("the README's handler takes the example's place", async () => {
  const [source] = examplesIn("README.md", "python");
  await portico.ok("PUT", `/portal/scripts/${orders.script_id}/source`, { source });
  await expectCurlToPrintItsComment("README.md");
});

test("a script is published from a shell", () => expectCurlToPrintItsComment("docs/api.md"));

test("a handler is bound for keys, for a form and for a webhook", async () => {
  const { id } = await publish(portico, examplesIn("docs/endpoints.md", "python")[0]!);
  expect(await sendRequests("docs/endpoints.md", id)).toBe(1);
  await expectCurlToPrintItsComment("docs/endpoints.md");
  expect(await sendRequests("docs/bot-checks.md", id)).toBe(3);
  expect((await portico.ok("GET", "/admin/settings/bot-check")).problems).toEqual([]);
  expect(await sendRequests("docs/webhooks.md", id)).toBe(6);
  expect((await portico.fetch("/endpoints/whatsapp", { method: "POST" })).status).toBe(401);
});

test("routes are bound, and refuse a body in the words that are shown", async () => {
  const { id } = await createScript(portico, examplesIn("docs/routes.md", "python")[0]!);
  expect(await sendRequests("docs/routes.md", id)).toBe(1);
  const headers = { "x-api-key": portico.adminKey, "content-type": "application/json" };
  const put = (body: string) =>
    portico.fetch("/endpoints/notes/1", { method: "PUT", headers, body });
  const refusal = JSON.parse(examplesIn("docs/routes.md", "json")[0]!);
  expect(await (await put('{"text": 1}')).json()).toEqual(refusal);
  expect((await put('{"text": "a"}')).status).toBe(204);
  expect(await (await portico.fetch("/endpoints/notes/1", { headers })).json()).toEqual({
    text: "a",
  });
});

test("a user, a persona and a key are made", async () => {
  expect(await sendRequests("docs/access.md")).toBe(4);
});

test("a function is declared as a tool, and called", async () => {
  const [source] = examplesIn("docs/mcp.md", "python");
  await portico.ok("POST", "/portal/scripts", { name: "prices", source });
  await portico.ok("PUT", "/admin/settings/mcp", examplesIn("docs/mcp.md", "json")[0]);
  const answer = await runShell(shellExample("docs/mcp.md", "curl"), { portico });
  expect(JSON.parse(answer).result.structuredContent).toEqual({ sku: "A1", total: 42 });
});

test("scripts and libraries are saved, and their tests pass", async () => {
  const tests = [];
  for (const language of ["starlark", "python"] as const) {
    for (const source of examplesIn("docs/scripts.md", language)) {
      const name = /^# (\S+)\n/.exec(source)?.[1];
      tests.push(...(await createScript(portico, source, { name, language })).tests);
    }
  }
  expect(tests).toMatchObject([{ passed: true }, { passed: true }, { passed: true }]);
});

test("a handler is drafted with a request", async () => {
  const { id } = await createScript(
    portico,
    'def handle(req):\n    return {"json": [req["method"], req["params"], req["json"]]}\n',
  );
  const [body] = examplesIn("docs/scripts.md", "json");
  const { result } = await portico.ok("POST", `/portal/scripts/${id}/dry-run`, body);
  expect(result.json).toEqual(["POST", { id: "42" }, { note: "urgent" }]);
});

test("every REST route that the manual names exists", async () => {
  const anyName = (path: string) => path.replaceAll(/\{\w+\}/g, "{}");
  const { paths } = await portico.ok("GET", "/openapi.json");
  const exists = (method: string, tail: string) =>
    Object.keys(paths).some((path) => anyName(path).endsWith(tail) && paths[path][method]);
  const notOperations = /^\/(endpoints\/|botcheck|health|json-rpc|api\/v1\/openapi)/;
  const named = fs
    .readdirSync("docs")
    .filter((name) => name.endsWith(".md"))
    .flatMap((name) => [...readPage(`docs/${name}`).matchAll(/`([A-Z, ]+) …?(\/[^`?\s]+)/g)])
    .filter(([, , path]) => !notOperations.test(path!));
  expect(named.length).toBeGreaterThan(40);
  const missing = named.filter(([, methods, path]) =>
    methods!.split(", ").some((method) => !exists(method.toLowerCase(), anyName(path!))),
  );
  expect(missing.map(([mention]) => mention)).toEqual([]);
});
