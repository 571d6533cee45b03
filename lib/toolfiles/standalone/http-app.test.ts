import { execFile } from "node:child_process";
import path from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { connectClient, GENERATIONS, textOf, watchToolList } from "@/lib/testing/mcp-client";
import { canTestWith } from "@/lib/testing/programs";
import {
  EXAMPLE,
  EXAMPLE_FLAGS,
  launchHttp,
  makeFolder,
  pipeThrough,
  rpc,
  toolCall,
  toolFile,
  writeFiles,
} from "../testing/launch";
import { HttpApp } from "./http-app";

const bearer = (token: string) => ({ authorization: `Bearer ${token}` });

const post = (url: string, message: unknown, headers = {}) =>
  fetch(url, {
    method: "POST",
    headers: { "content-type": "application/json", ...headers },
    body: JSON.stringify(message),
  });

test.skipIf(!canTestWith("curl"))(
  "curl lists, calls, searches and executes, behind a token",
  async () => {
    const cwd = makeFolder({ "setup.py": "" });
    const limits = ["--allowed-paths", "/srv/sandbox,./data", "--disable-lib", "subprocess"];
    const args = [
      ...EXAMPLE_FLAGS,
      "--mcp-exec-script",
      "--bearer-token",
      "t0ken",
      ...limits,
      "setup.py",
    ];
    const { url, output } = await launchHttp(args, { cwd });
    async function curl(message: object) {
      const headers = ["-H", "Authorization: Bearer t0ken", "-H", "Content-Type: application/json"];
      const line = [
        "--noproxy",
        "*",
        "-X",
        "POST",
        `${url}/mcp`,
        ...headers,
        "-d",
        JSON.stringify(message),
      ];
      return JSON.parse((await promisify(execFile)("curl", line)).stdout).result;
    }

    expect((await curl(rpc(1, "tools/list"))).tools.map((tool: any) => tool.name)).toEqual([
      "common_words",
      "execute_script",
      "execute_tool",
      "split_bill",
      "tool_search",
    ]);
    expect(textOf(await curl(toolCall(2, "split_bill", { total: 20 })))).toBe('{"each":11.0}');
    expect(textOf(await curl(toolCall(3, "execute_script", { code: "print(2 + 2)" })))).toBe("4");
    const found = JSON.parse(
      textOf(await curl(toolCall(4, "tool_search", { query: "permalink" }))),
    );
    expect(found).toMatchObject([{ name: "slugify" }]);
    const hidden = { name: "slugify", arguments: { title: "A Title!" } };
    expect(textOf(await curl(toolCall(5, "execute_tool", hidden)))).toBe("a-title");

    expect((await post(`${url}/mcp`, rpc(1, "tools/list"), bearer("t0ke"))).status).toBe(401);
    expect((await fetch(`${url}/health`)).status).toBe(401);
    expect(await (await fetch(`${url}/health`, { headers: bearer("t0ken") })).text()).toBe("OK");
    expect(output.stdout + output.stderr).not.toContain("t0ken");
  },
);

test("on every interface, clients of both generations hear of a new tool", async () => {
  const cwd = makeFolder({ "tools/_none.py": "" });
  const { url } = await launchHttp(["--mcp-tools", "./tools"], { cwd }, ":0");
  const clients = await Promise.all(GENERATIONS.map((it) => connectClient(url, it)));
  const heard = await Promise.all(GENERATIONS.map((it, at) => watchToolList(clients[at]!, it)));
  writeFiles(cwd, { "tools/late.py": toolFile("late", "1") });
  await expect.poll(() => heard.every(({ count }) => count > 0)).toBe(true);
  for (const client of clients) {
    expect(textOf(await client.callTool({ name: "late" }))).toBe("1");
    await client.close();
  }
});

test("without a token or middleware, only this machine may reach execute_script", async () => {
  const setup = { routes: [], statics: [] };
  const app = new HttpApp({ app: { mcp: true }, setup, executesCode: true } as any);
  // A record of a request from elsewhere: nothing is sent to that address.
  const request = {
    method: "POST",
    path: "/mcp",
    headers: { host: "tools" },
    remoteAddress: "192.0.2.1",
  };
  expect(await app.handle(request as any)).toMatchObject({
    status: 403,
    body: expect.stringContaining("--bearer-token or middleware"),
  });
});

test("middleware gives each user a key, tells tools who is calling, and leaves /health open", async () => {
  const who = `import scriptling.mcp.tool as tool\n${toolFile("who", 'tool.request_context()["user"]')}`;
  const args = ["--mcp-tools", makeFolder({ "who.py": who }), path.join(EXAMPLE, "setup.py")];
  const { url } = await launchHttp(args, { env: { USER_KEYS: "sales:k1,support:k2" } });
  const ask = (headers = {}) => post(`${url}/mcp`, toolCall(1, "who"), headers);
  expect([(await ask()).status, (await ask(bearer("k3"))).status]).toEqual([401, 401]);
  expect(textOf((await (await ask(bearer("k2"))).json()).result)).toBe("support");
  expect((await fetch(`${url}/whoami`)).status).toBe(401);
  expect(await (await fetch(`${url}/whoami`, { headers: bearer("k1") })).json()).toEqual({
    user: "sales",
  });
  expect((await fetch(`${url}/health`)).status).toBe(200);
});

test("tools, resources, prompts and methods see the request, and a caller's code does not", async () => {
  const header = "import scriptling.mcp.tool as tool, scriptling.runtime as runtime\n";
  const seen = 'f"{tool.request_context()} {tool.get_request().path} {runtime.mcp.transport()}"';
  const cwd = makeFolder({
    "setup.py": `${header}
@runtime.http.middleware
def name_the_user(request):
    request.context["user"] = request.header("X-User")

@runtime.jsonrpc.method("who")
def who(params):
    return [runtime.jsonrpc.request_context(), runtime.jsonrpc.get_request().path]`,
    "tools/who.py": header + toolFile("who", seen),
    "resources/who/{any}.py": header + seen,
    "prompts/who.toml": "",
    "prompts/who.py": header + seen,
  });
  const folders = ["tools", "resources", "prompts"].flatMap((kind) => [`--mcp-${kind}`, kind]);
  const { url } = await launchHttp([...folders, "--mcp-exec-script", "--json-rpc", "setup.py"], {
    cwd,
  });
  const ask = async (message: unknown, address = "/mcp") =>
    (await (await post(url + address, message, { "x-user": "ops" })).json()).result;
  expect([
    textOf(await ask(toolCall(1, "who"))),
    (await ask(rpc(1, "resources/read", { uri: "who://x" }))).contents[0].text,
    (await ask(rpc(1, "prompts/get", { name: "who" }))).messages[0].content.text,
  ]).toEqual(Array(3).fill("{'user': 'ops'} /mcp http"));
  expect(await ask(rpc(1, "who"), "/json-rpc")).toEqual([{ user: "ops" }, "/json-rpc"]);
  const code = "import scriptling.mcp.tool as tool\n[tool.get_request(), tool.request_context()]";
  expect(textOf(await ask(toolCall(1, "execute_script", { code })))).toBe("[null,{}]");
});

test("middleware that fails or exits lets nobody in", async () => {
  const cwd = makeFolder({
    "setup.py": 'import scriptling.runtime as runtime\nruntime.http.middleware("guard.check")',
    "guard.py":
      'import sys\ndef check(request):\n    if request.headers["x-exit"]:\n        sys.exit()',
  });
  const { url } = await launchHttp(["--mcp-exec-script", "setup.py"], { cwd });
  for (const headers of [{}, { "x-exit": "yes" }]) {
    expect((await post(`${url}/mcp`, rpc(1, "tools/list"), headers)).status).toBe(500);
  }
});

const bundle = makeFolder({
  "manifest.toml":
    'name = "shop"\nversion = "1.0.0"\nmain = "setup.py"\nserve = ["http", "mcp", "json-rpc"]',
  "setup.py": `import scriptling.runtime as runtime
runtime.http.post("/items/{id}", "shop.store")
runtime.http.get("/health", "shop.health")
runtime.http.not_found("shop.missing")
runtime.jsonrpc.method("divide", "shop.divide")
runtime.jsonrpc.notification("seen", "shop.seen")`,
  "lib/shop.py": `import scriptling.runtime as runtime
def store(request):
    return runtime.http.json(201, [request.path_params["id"], request["query"]["q"], request.json()])
def health(request):
    return runtime.http.text(200, "mine")
def missing(request):
    return runtime.http.html(404, "<p>Gone</p>")
def divide(params):
    if params["by"] == 0:
        return runtime.jsonrpc.error(-32602, "Not by zero", {"field": "by"})
    return params["n"] / params["by"]
def seen(params):
    print("saw", params)`,
  "tools/flags.py": `import sys\n${toolFile("flags", "sys.argv")}`,
  "webroot/index.html": "<h1>Shop</h1>",
  "webroot/.env": "hidden",
});

test("an app bundle serves its routes, files, methods and tools", async () => {
  const { url } = await launchHttp(["--package", ".", "--", "--allow-write"], { cwd: bundle });
  const stored = await post(`${url}/items/a%2Fb?q=1&q=2`, { n: 1 });
  expect([stored.status, await stored.json()]).toEqual([201, ["a/b", "1", { n: 1 }]]);
  const get = async (address: string) => (await fetch(url + address)).text();
  expect([await get("/"), await get("/health")]).toEqual(["<h1>Shop</h1>", "mine"]);
  for (const address of ["/nothing", "/.env", "/..%2Fsetup.py"])
    expect(await get(address)).toBe("<p>Gone</p>");
  const answer = async (address: string, message: unknown) =>
    (await post(url + address, message)).json();
  expect((await answer("/json-rpc", rpc(1, "divide", { n: 1, by: 4 }))).result).toBe(0.25);
  expect(textOf((await answer("/mcp", toolCall(1, "flags"))).result)).toBe('["--allow-write"]');
});

test("a route reads and sends header values as UTF-8", async () => {
  const cwd = makeFolder({
    "setup.py": 'import scriptling.runtime as runtime\nruntime.http.get("/echo", "app.echo")',
    "app.py": `def echo(request):
    name = request.headers["x-name"]
    return {"headers": {"x-name": name}, "body": name}`,
  });
  const { url } = await launchHttp(["setup.py"], { cwd });
  const bytes = Buffer.from("Zoë 東京").toString("latin1");
  const answer = await fetch(`${url}/echo`, { headers: { "x-name": bytes } });
  expect([await answer.text(), answer.headers.get("x-name")]).toEqual(["Zoë 東京", bytes]);
});

test("a bundle cannot go with folder flags", async () => {
  const { code, stderr } = await pipeThrough(["--package", bundle, ...EXAMPLE_FLAGS], []);
  expect([code, stderr]).toEqual([1, expect.stringContaining("cannot go with --mcp-tools")]);
});

test("--json-rpc answers requests, batches and notifications on stdio", async () => {
  const seen = { jsonrpc: "2.0", method: "seen", params: [1] };
  const batch = [rpc(2, "divide", { n: 1, by: 0 }), seen, rpc(3, "absent")];
  const typed = `[${batch.map((message) => JSON.stringify(message)).join(",\r\n  ")}]`;
  const messages = [rpc(1, "divide", { n: 6, by: 3 }), typed, seen, "{", rpc(4, "divide", {})];
  const { answers, byId, stderr } = await pipeThrough(
    ["--json-rpc", "-L", "lib", "setup.py"],
    messages,
    { cwd: bundle },
  );
  expect(answers).toHaveLength(4);
  expect([byId(1).result, byId(null).error.code, byId(4).error.code]).toEqual([2, -32700, -32000]);
  expect(answers.find(Array.isArray)).toMatchObject([
    { id: 2, error: { code: -32602, message: "Not by zero", data: { field: "by" } } },
    { id: 3, error: { code: -32601 } },
  ]);
  expect(stderr).toContain("saw [1]");
});
