import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { examplesIn, shellExample } from "@/lib/testing/manual";
import { GENERATIONS, textOf, watchToolList } from "@/lib/testing/mcp-client";
import {
  EXAMPLE,
  EXAMPLE_FLAGS,
  launchHttp,
  launchStdio,
  makeFolder,
  pipeThrough,
  rpc,
  toolCall,
  toolFile,
  writeFiles,
} from "./testing/launch";

const MANUAL = "docs/tool-files.md";
const FOLDERS = [
  "--mcp-tools",
  "tools",
  "--mcp-resources",
  "resources",
  "--mcp-prompts",
  "prompts",
];

describe.each(GENERATIONS)("the official client, on %s", (generation) => {
  test("calls tools, reads resources, gets prompts and is told of a new tool", async () => {
    const cwd = makeFolder();
    fs.cpSync(EXAMPLE, cwd, { recursive: true });
    const { client, toolNames } = await launchStdio(FOLDERS, { cwd }, generation);
    expect(await toolNames()).toEqual([
      "common_words",
      "execute_tool",
      "split_bill",
      "tool_search",
    ]);

    const call = (name: string, args: any) => client.callTool({ name, arguments: args });
    expect((await call("split_bill", { total: 30, people: "3" })).structuredContent).toEqual({
      each: 11,
    });
    expect(textOf(await call("common_words", { text: "b a B", top: null }))).toBe('{"b":2,"a":1}');
    expect(await call("split_bill", { total: 1, people: 0 })).toMatchObject({
      isError: true,
      content: [{ text: "Someone has to pay." }],
    });

    expect((await client.listResources()).resources).toMatchObject([
      { uri: "handbook://expenses.md", name: "Expenses policy", mimeType: "text/markdown" },
    ]);
    const read = async (uri: string) =>
      ((await client.readResource({ uri })).contents[0] as any).text;
    expect(await read("handbook://expenses.md")).toContain("Keep every receipt");
    await expect(read("handbook://absent.md")).rejects.toThrow("Resource not found");
    expect(await read("units://10")).toBe("16.1 km");
    expect(await read("scriptling://script/split_bill")).toContain("TIP = 0.1");

    expect((await client.listPrompts()).prompts).toMatchObject([
      { name: "standup", description: "Write a stand-up update." },
      { name: "translate", arguments: [{ name: "text", required: true }, { required: false }] },
      { name: "write_script" },
    ]);
    expect(
      (await client.getPrompt({ name: "translate", arguments: { text: "Hi" } })).messages,
    ).toEqual([
      { role: "user", content: { type: "text", text: "Translate this into French:\n\nHi" } },
    ]);

    const heard = await watchToolList(client, generation);
    writeFiles(cwd, { "tools/late.py": toolFile("late", '"here"') });
    await expect.poll(() => heard.count).toBeGreaterThan(0);
    expect(await toolNames()).toContain("late");
    expect(textOf(await call("late", {}))).toBe("here");
  });
});

test("a pipe gets every answer and nothing else, and arguments after -- register tools", async () => {
  const cwd = makeFolder({
    "tools/noisy.py": `import time\nprint("loading")\n${toolFile("noisy", 'print("calling") or time.sleep(0.3) or "done"')}`,
  });
  fs.copyFileSync(path.join(EXAMPLE, "tools/text.py"), path.join(cwd, "tools/text.py"));
  const messages = [
    rpc(1, "initialize", {}),
    rpc(2, "tools/list"),
    toolCall(3, "noisy"),
    toolCall(4, "add_note", { line: "hi" }),
  ];
  const args = ["--mcp-tools", "tools", "--log-format", "null", "--", "--allow-notes"];
  const { code, stderr, answers, byId } = await pipeThrough(args, messages, { cwd });
  expect([code, stderr, answers.length]).toEqual([0, "", 4]);
  expect(byId(2).result.tools.map((tool: any) => tool.name)).toContain("add_note");
  expect(textOf(byId(3).result)).toBe("done");
  expect(fs.readFileSync(path.join(cwd, "notes.txt"), "utf8")).toBe("hi\n");
});

test("variables and a .env file, as Windows saves it, stand in for flags", async () => {
  const cwd = makeFolder({
    ".env":
      '\uFEFFSCRIPTLING_MCP_TOOLS=tools\r\nGREETING="from file"\r\nSET=file\r\nSCRIPTLING_MCP_EXEC_SCRIPT=false',
    "tools/env.py": `import os\n${toolFile("env", '[os.getenv("GREETING"), os.environ()["SET"], os.environ.get("SCRIPTLING_BEARER_TOKEN")]')}`,
  });
  const env = { SET: "shell", SCRIPTLING_BEARER_TOKEN: "hidden" };
  const { byId } = await pipeThrough([], [rpc(1, "tools/list"), toolCall(2, "env")], { cwd, env });
  expect(byId(1).result.tools.map((tool: any) => tool.name)).toEqual(["env"]);
  expect(textOf(byId(2).result)).toBe('["from file","shell",null]');
});

test.each([
  [EXAMPLE_FLAGS.slice(2), /^portico: Nothing to serve/],
  [["--mcp-tools", "absent"], /^portico: --mcp-tools: there is no folder absent/],
  [["--mcp-exec-script", "absent.py"], /^portico: The set-up script failed: .*absent\.py/],
  [["--mcp-exec-script", "--enable-lib", "socket"], /^portico: --enable-lib: socket is not one/],
])("a command line that cannot work is refused in one line (%#)", async (args, message) => {
  const { code, stderr, answers } = await pipeThrough(args, []);
  expect([code, stderr, answers]).toEqual([1, expect.stringMatching(message), []]);
});

test("each broken file is reported with its place, and the others are served", async () => {
  const outside = makeFolder({ "secret.py": toolFile("secret", '"secret"') });
  const cwd = makeFolder({
    "tools/good.py": toolFile("good", "1"),
    "tools/saved.py": `\uFEFF${toolFile("saved", "2").trimEnd().replaceAll("\n", "\r\n").replace("    ", "\t")}`,
    "tools/pair.toml":
      '\uFEFFdescription = "A pair"\r\n[[parameters]]\r\n\tname = "n"\r\n\ttype = "array:int"',
    "tools/pair.py": "import scriptling.mcp.tool as tool\r\nsum(tool.get_int_list('n'))",
    "tools/half.py": "def f(:\n",
    "tools/raises.py": "x = 1\nx / 0\n",
    "tools/endless.py": "x = 0\nwhile True:\n    x += 1\n",
    "tools/twin.py": toolFile("good", "3"),
    "tools/typo.py":
      'import scriptling.runtime.mcp as mcp\n@mcp.tool("T", params={"b": "B"})\ndef t(a): pass\n',
    "tools/curly.toml": "\ndescription = “Pasted”\n",
    "tools/alone.toml": 'description = "No script"',
    "tools/kind.toml": 'description = "K"\n[[parameters]]\nname = "a"\ntype = "text"',
    "tools/_helper.py": "this is not Python",
  });
  fs.symlinkSync(path.join(outside, "secret.py"), path.join(cwd, "tools/link.py"));
  const { client, toolNames, log } = await launchStdio(["--mcp-tools", "tools"], { cwd });
  expect(await toolNames()).toEqual(["good", "pair", "saved"]);
  expect(textOf(await client.callTool({ name: "good" }))).toBe("1");
  expect(textOf(await client.callTool({ name: "pair", arguments: { n: [1, 2] } }))).toBe("3");
  await expect.poll(() => log.text, { timeout: 30_000 }).toMatch(/endless\.py:[23]:/);
  for (const report of [
    /half\.py:1:\d+: /,
    /raises\.py:2:\d+: ZeroDivisionError/,
    /twin\.py: the name good is taken by .*good\.py/,
    /typo\.py:2:\d+: .*params has 'b'/,
    /curly\.toml:2:\d+: .*curly quote “ \(U\+201C\)/,
    /alone\.py: not a file/,
    /kind\.toml: parameters\.0\.type: Use string/,
    /link\.py: not a file inside/,
  ]) {
    expect(log.text).toMatch(report);
  }
  expect(log.text).not.toContain("_helper");
});

test("no URI, variable or link reads outside the folders", async () => {
  const cwd = makeFolder({
    "secret.py": "the secret",
    "tools/a.py": "",
    "resources/top.txt": "at the top",
    "resources/f/bytes.bin": new Uint8Array([255, 0]),
    "resources/f/_hidden.txt": "metadata",
    "resources/f/{unused}.txt": "no template",
    "resources/f/code.py": "x = 1",
    "resources/page/{name}.py":
      'import os, scriptling.mcp.tool as t\nos.read_file(os.path.dirname(__file__) + "/" + t.get_string("name"))',
    "resources/page/_body.txt": "a page",
    "resources/x/café au lait/{id}.py": 'import scriptling.mcp.tool as t\nt.get_string("id")',
    "prompts/_.md": "",
  });
  fs.symlinkSync(path.join(cwd, "secret.py"), path.join(cwd, "resources/f/link.txt"));
  fs.symlinkSync(cwd, path.join(cwd, "resources/f/up"));
  const { client } = await launchStdio(FOLDERS, { cwd });
  const read = async (uri: string) => (await client.readResource({ uri })).contents[0];
  expect((await client.listResources()).resources.map((it) => it.uri)).toEqual([
    "f://bytes.bin",
    "f://code.py",
  ]);
  expect(await read("f://bytes.bin")).toMatchObject({ blob: "/wA=" });
  expect(await read("page://_body.txt")).toMatchObject({ text: "a page" });
  expect((await client.listResourceTemplates()).resourceTemplates).toContainEqual(
    expect.objectContaining({ uriTemplate: "x://caf%C3%A9%20au%20lait/{id}" }),
  );
  expect(await read("x://caf%C3%A9%20au%20lait/é")).toMatchObject({ text: "é" });
  expect(await read("x://café au lait/1")).toMatchObject({ text: "1" });
  expect(await read("f://%63ode.py")).toMatchObject({ text: "x = 1" });
  for (const uri of [
    "f://link.txt",
    "f://up/secret.py",
    "f://../../secret.py",
    "page://../../secret.py",
    "page://..%2F..%2Fsecret.py",
    `page://${cwd}/secret.py`,
    "scriptling://script/../secret",
    "scriptling://script/..%2Fsecret",
  ]) {
    await expect(read(uri), uri).rejects.toThrow(/not found/i);
  }
});

test("a reload follows nested folders, imports, deletions and every signal", async () => {
  const cwd = makeFolder({
    "tools/uses.py": `from lib.words import WORD\n${toolFile("uses", "WORD")}`,
    "tools/lib/words.py": 'WORD = "old"',
    "resources/a/one.txt": "1",
    "prompts/p.md": "old",
  });
  const { client, toolNames, pid } = await launchStdio(FOLDERS, { cwd });
  const heard: string[] = [];
  for (const list of ["tools", "resources", "prompts"] as const) {
    client.setNotificationHandler(
      `notifications/${list}/list_changed`,
      () => void heard.push(list),
    );
  }
  const word = async () => textOf(await client.callTool({ name: "uses" }));
  expect(await word()).toBe("old");
  for (const signal of ["SIGHUP", "SIGUSR1", "SIGHUP"]) {
    process.kill(pid, signal);
    await expect.poll(() => heard).toEqual(["tools", "resources", "prompts"]);
    heard.length = 0;
  }
  writeFiles(cwd, { "tools/lib/words.py": 'WORD = "new"' });
  await expect.poll(word).toBe("new");
  writeFiles(cwd, { "resources/a/b/c/two.txt": "2", "prompts/p.md": "new" });
  const uris = async () => (await client.listResources()).resources.map((it) => it.uri);
  await expect.poll(uris).toEqual(["a://b/c/two.txt", "a://one.txt"]);
  await expect
    .poll(() => client.getPrompt({ name: "p" }))
    .toMatchObject({ messages: [{ content: { text: "new" } }] });
  fs.rmSync(path.join(cwd, "tools/uses.py"));
  await expect.poll(toolNames).toEqual([]);
});

test("a decorated function's schema comes from its signature", async () => {
  const cwd = makeFolder({
    "tools/t.py": `import scriptling.runtime.mcp as mcp
@mcp.tool("T", params={"a": "About a", "z": {"type": "array:float", "required": False}})
def t(a, z, n=1, x=1.0, on=False, ids: list[int] | None = None):
    return [a, z, n, x, on, ids]

@mcp.tool
def bare():
    """From the docstring."""
`,
  });
  const messages = [
    rpc(1, "tools/list"),
    toolCall(2, "t", { a: "123", n: "5" }),
    toolCall(3, "bare"),
    toolCall(4, "t", { b: 1 }),
    toolCall(5, "t", { a: 10115, n: 12.5 }),
    toolCall(6, "t", { a: "a", n: "5.0" }),
  ];
  const { byId } = await pipeThrough(["--mcp-tools", "tools"], messages, { cwd });
  const [bare, t] = byId(1).result.tools;
  expect(bare).toMatchObject({
    description: "From the docstring.",
    inputSchema: { properties: {} },
  });
  expect(t.inputSchema).toEqual({
    type: "object",
    properties: {
      a: { type: "string", description: "About a" },
      z: { type: "array", items: { type: "number" } },
      n: { type: "number" },
      x: { type: "number" },
      on: { type: "boolean" },
      ids: { type: "array", items: { type: "integer" } },
    },
    required: ["a"],
    additionalProperties: false,
  });
  expect(textOf(byId(2).result)).toBe('["123",null,5,1.0,false,null]');
  expect(byId(3).result.content).toEqual([{ type: "text", text: "" }]);
  expect(byId(4).result.isError).toBe(true);
  expect(textOf(byId(5).result)).toBe('["10115",null,12.5,1.0,false,null]');
  expect(textOf(byId(6).result)).toBe('["a",null,5,1.0,false,null]');
});

test("what Scriptling's own tools and folders expect holds", async () => {
  const cwd = makeFolder({
    "tools/encode.toml": 'description = "E"\n[[parameters]]\nname = "text"\nrequired = true',
    "tools/encode.py":
      'import base64, scriptling.mcp.tool as t\nt.return_string(base64.b64encode(t.get_string("text")))',
    "tools/join.py": toolFile("join", "a + b", 'a, b="-"'),
    "tools/asks.py": `import scriptling.mcp.tool as t\nt.remember("n", 1)\n${toolFile(
      "asks",
      't.return_structured({"all": [mcp.transport(), t.get_request(), t.can_ask(), t.confirm("?"), t.ask("?", {}), t.recall("n")]})',
    )}`,
    "resources/docs/my café.md": "notes",
    "prompts/_.md": "",
  });
  const read = (id: number, uri: string) => rpc(id, "resources/read", { uri });
  const messages = [
    toolCall(1, "encode", { text: "hi" }),
    toolCall(2, "encode", { text: "" }),
    toolCall(3, "join", { a: "" }),
    toolCall(4, "join", { a: "x", b: "" }),
    rpc(5, "resources/list"),
    read(6, "docs://my%20caf%C3%A9.md"),
    read(7, "docs://my café.md"),
    read(8, "docs://absent.md"),
    toolCall(9, "asks"),
  ];
  const { byId } = await pipeThrough(FOLDERS, messages, { cwd });
  expect([1, 2, 3, 4].map((id) => textOf(byId(id).result))).toEqual([
    "aGk=",
    "Invalid arguments for encode: text is required, and may not be empty.",
    "Invalid arguments for join: a is required, and may not be empty.",
    "x",
  ]);
  expect(byId(5).result.resources).toMatchObject([
    { uri: "docs://my%20caf%C3%A9.md", name: "docs://my café.md" },
  ]);
  expect([6, 7].map((id) => byId(id).result.contents[0].text)).toEqual(["notes", "notes"]);
  expect(byId(8).error.code).toBe(-32002);
  expect(byId(9).result.structuredContent.all).toEqual(["stdio", null, false, false, null, 1]);
});

test("the manual's tool works", async () => {
  const folder = makeFolder({ "repeat.py": examplesIn(MANUAL, "python")[0]! });
  const { args } = JSON.parse(examplesIn(MANUAL, "json")[0]!).mcpServers["my-tools"];
  expect(args.splice(0, 2)).toEqual(["/path/to/portico/bin/portico.js", "mcp"]);
  const { byId } = await pipeThrough(
    args.map((arg: string) => arg.replace("/path/to/tools", folder)),
    [toolCall(1, "repeat", { word: "hi" })],
  );
  expect(textOf(byId(1).result)).toBe("hi hi");
});

test("the manual's command lines serve the example", async () => {
  const [cd, stdio, http] = shellExample(MANUAL, "portico mcp").split("\n");
  const cwd = path.resolve(cd!.replace("cd ", ""));
  const flagsOf = (line: string) => /^portico mcp (.*?) +#/.exec(line)![1]!.split(" ");
  const call = toolCall(1, "split_bill", { total: 30, people: 3 });

  const { byId } = await pipeThrough(flagsOf(stdio!), [call], { cwd });
  expect(byId(1).result.structuredContent).toEqual({ each: 11 });

  const { url } = await launchHttp(flagsOf(http!.replace(":8000", ":0")), { cwd });
  const headers = { "content-type": "application/json" };
  const answer = await fetch(`${url}/mcp`, { method: "POST", headers, body: JSON.stringify(call) });
  expect(await answer.json()).toEqual(byId(1));
});

test("http is the standard module, unless a file beside the tools has that name", async () => {
  const tools = {
    "tools/status.py": `import http\nimport scriptling.runtime.http\n${toolFile("status", "[http.HTTPStatus.CREATED]")}`,
  };
  const own = { "tools/http.py": "class HTTPStatus:\n    CREATED = 'mine'\n" };
  const messages = [toolCall(1, "status")];
  const answer = async (files: Record<string, string>) => {
    const cwd = makeFolder(files);
    return textOf((await pipeThrough(["--mcp-tools", "tools"], messages, { cwd })).byId(1).result);
  };
  expect([await answer(tools), await answer({ ...tools, ...own })]).toEqual(["[201]", '["mine"]']);
});
