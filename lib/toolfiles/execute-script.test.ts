import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { text } from "node:stream/consumers";
import { afterAll, describe, expect, test } from "vitest";
import { textOf } from "@/lib/testing/mcp-client";
import { launchStdio, makeFolder, toolFile } from "./testing/launch";

const TOOL = "import scriptling.mcp.tool as tool\n";

const upstream = http.createServer(async (request, response) => {
  if (request.url === "/hang") return;
  const echo = { method: request.method, url: request.url, body: await text(request) };
  response.writeHead(request.url === "/missing" ? 404 : 200, { "X-Kind": "echo" });
  response.end(JSON.stringify(echo));
});
await once(upstream.listen(0, "127.0.0.1"), "listening");
afterAll(() => void upstream.close().closeAllConnections());
const url = `http://127.0.0.1:${(upstream.address() as any).port}`;

const cwd = makeFolder({
  "secret.txt": "the secret",
  "data/in.txt": "inside",
  "data-beside/x.txt": "beside",
  "tools/peek.py": `import os\n${toolFile("peek", "os.read_file(path)", "path")}`,
  "tools/shell.py": `import subprocess\n${toolFile("shell", "1")}`,
});
fs.symlinkSync("../secret.txt", path.join(cwd, "data/link"));
fs.symlinkSync("../made-outside", path.join(cwd, "data/dangling"));
fs.symlinkSync("..", path.join(cwd, "data/up"));

async function executor(...flags: string[]) {
  const launched = await launchStdio(["--mcp-exec-script", ...flags], {
    cwd,
    env: { PLANTED: "planted" },
  });
  const run = async (code: string) => {
    const result = await launched.client.callTool({ name: "execute_script", arguments: { code } });
    return result.isError ? `error: ${textOf(result)}` : textOf(result);
  };
  return { ...launched, run };
}

describe("by default", async () => {
  const { run } = await executor("--", "--private");

  test.each([
    [`${TOOL}print("p")\ntool.return_string("explicit")\n"last"`, "explicit"],
    [
      `${TOOL}try:\n    tool.return_object({"n": 2**70})\nexcept BaseException:\n    pass\n1`,
      '{"n":1180591620717411303424}',
    ],
    [`${TOOL}tool.return_toon([{"a": 1}, {"a": 2}])`, "[2]{a}:\n  1\n  2"],
    [`${TOOL}tool.return_error("no")`, "error: no"],
    ['print("p")\ndef f():\n    return "last"\nf()', "last"],
    ["[1, 1.0, None]", "[1,1.0,null]"],
    ["import datetime\ndatetime.date(2026, 1, 2)", "2026-01-02"],
    ["for i in range(3):\n    print(i)", "0\n1\n2"],
    ['import sys\nprint("so far")\nsys.exit()\nprint("never")', "so far"],
    ["x = 1", ""],
  ])(
    "the result is what it returns, else its last value, else its output (%#)",
    async (code, result) => {
      expect(await run(code)).toBe(result);
    },
  );

  test("help and errors tell the caller what they need", async () => {
    expect(await run("help('str')")).toContain("split");
    expect(await run("import json\nhelp('json')")).toContain("dumps");
    expect(await run("x = 1\nx / 0")).toMatch(/^error: .*script\.py:2:.*ZeroDivisionError/s);
    expect(await run("def f(:")).toMatch(/^error: .*script\.py:1:\d+: /s);
  });

  test.each([
    ['import os\nos.read_file("data/in.txt")', /PermissionError.*--allowed-paths/],
    ["import subprocess", /ImportError.*--enable-lib subprocess/],
    ["import requests", /ImportError.*--enable-lib requests/],
    ["import _host", /No module named '_host'/],
    ["import scriptling.runtime.mcp", /ImportError/],
    ['import os\nos._host.ask("spawn", ["true"], None, None, None, None)', /PermissionError/],
    [`import os\nos._host.ask("fetch", "GET", "${url}", {}, None, None, True)`, /PermissionError/],
    ['import os, sys\n[os.getenv("PLANTED"), len(os.environ), sys.argv]', /^\[null,0,\[\]\]$/],
    ['"x" * 10**10', /^error: .*memory/is],
  ])("it has no files, environment, programs or network (%#)", async (code, result) => {
    expect(await run(code)).toMatch(result);
  });
});

describe("with --allowed-paths and --disable-lib", async () => {
  const flags = ["--allowed-paths", "/no/such/folder, ./data", "--disable-lib", "subprocess"];
  const { run, client, toolNames, log } = await executor(
    "--mcp-tools",
    "tools",
    "--enable-lib",
    "subprocess",
    ...flags,
  );

  test("files inside can be used", async () => {
    const code = `import os
from pathlib import Path
folder = Path("data") / "a" / "b"
folder.mkdir(parents=True)
(folder / "n.txt").write_text("é")
os.append_file(folder / "n.txt", "!")
os.rename("data/a/b/n.txt", "data/a/m.txt")
found = [str(p) for p in Path("data/a").rglob("*.txt")]
[found, Path(found[0]).read_text(), os.path.getsize(found[0]), os.path.exists("data/no"), os.listdir("data/a")]`;
    expect(await run(code)).toBe('[["data/a/m.txt"],"é!",3,false,["b","m.txt"]]');
    expect(await run('import os\nos.read_file("data/no")')).toMatch(/FileNotFoundError/);
  });

  test.each([
    ...[
      "secret.txt",
      "data/../secret.txt",
      "data/link",
      "data/up/secret.txt",
      "data-beside/x.txt",
    ].map((file) => `os.read_file("${file}")`),
    'os.write_file("data/dangling", "x")',
    'os.makedirs("data/up/made-outside")',
    'os.rename("data/in.txt", "made-outside")',
    'os.remove("data/up/secret.txt")',
    'os.listdir("data/up")',
  ])("%s is refused", async (code) => {
    expect(await run(`import os\n${code}`)).toMatch(/PermissionError.*--allowed-paths/);
    expect(fs.readdirSync(cwd).sort()).toEqual(["data", "data-beside", "secret.txt", "tools"]);
  });

  test("they hold for tool files too, and disabling wins over enabling", async () => {
    const peek = (file: string) => client.callTool({ name: "peek", arguments: { path: file } });
    expect(textOf(await peek("data/in.txt"))).toBe("inside");
    expect((await peek("data/link")).isError).toBe(true);
    expect(await toolNames()).toEqual(["execute_script", "peek"]);
    expect(log.text).toMatch(/shell\.py:1:.*--disable-lib/);
    expect(await run("import subprocess")).toMatch(/--disable-lib/);
  });
});

test("with os and pathlib disabled, no other module leads to a file", async () => {
  const { run } = await executor("--allowed-paths", "data", "--disable-lib", "os,pathlib");
  expect(await run('import sys\nsys._host.ask("read", "data/in.txt")')).toMatch(
    /PermissionError.*--disable-lib/,
  );
});

describe("with --enable-lib", async () => {
  const { run } = await executor("--enable-lib", "os,subprocess", "--enable-lib", "requests");

  test.each([
    ['import os\nos.getenv("PLANTED")', "planted"],
    [
      'import os\n[os.path.splitext("a/b.tar.gz"), os.path.relpath("/a/b", "/a/c"), os.path.normpath("a//b/../c/")]',
      '[["a/b.tar",".gz"],"../b","a/c"]',
    ],
    [
      'import subprocess\nsubprocess.run(["cat"], input="a; b", capture_output=True).stdout',
      "a; b",
    ],
    ['import subprocess\nsubprocess.run("exit 3", {"shell": True}).returncode', "3"],
    ['import subprocess\nr = subprocess.run("echo printed")', "printed"],
    [
      'import subprocess as s\ntry:\n    s.run("sleep 30", timeout=0.1)\nexcept s.TimeoutExpired:\n    print("late")',
      "late",
    ],
    [
      'import subprocess as s\ntry:\n    s.run("false", check=True)\nexcept s.CalledProcessError as e:\n    print(e.returncode)',
      "1",
    ],
    [
      'import subprocess as s\ntry:\n    s.run("no-such-program")\nexcept FileNotFoundError:\n    print("absent")',
      "absent",
    ],
    [
      `import requests\nr = requests.post("${url}/p", json={"a": 1}, params={"q": "é"})\n[r.json(), r.headers["X-Kind"], r["status_code"]]`,
      '[{"method":"POST","url":"/p?q=%C3%A9","body":"{\\"a\\": 1}"},"echo",200]',
    ],
    [
      `import requests\ntry:\n    requests.get("${url}/missing").raise_for_status()\nexcept requests.HTTPError as e:\n    print(e.response.status_code)`,
      "404",
    ],
    [
      `import requests\ntry:\n    requests.get("${url}/hang", timeout=0.1)\nexcept requests.exceptions.Timeout:\n    print("late")`,
      "late",
    ],
  ])("the operator's modules work as in Python (%#)", async (code, result) => {
    expect(await run(code)).toBe(result);
  });
});
