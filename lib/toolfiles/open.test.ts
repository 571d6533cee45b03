import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { cpythonOutputs, needCPython } from "@/lib/engine/language/conformance/testing/cpython";
import { textOf } from "@/lib/testing/mcp-client";
import { launchStdio, makeFolder, pipeThrough, toolCall, toolFile } from "./testing/launch";

const cwd = makeFolder({
  "secret.txt": "the secret",
  "data/in.txt": "inside",
  "tools/_reading.py": "def text(name):\n    with open(name) as file:\n        return file.read()",
  "tools/peek.py": `import _reading\n${toolFile("peek", "_reading.text(path)", "path")}`,
  "tools/endless.toml": 'description = "Never closes its file"',
  "tools/endless.py": `import scriptling.mcp.tool as tool
open("data/endless.txt", "w").write("kept")
tool.progress(1)
while True:
    pass`,
});
fs.symlinkSync("../secret.txt", path.join(cwd, "data/link"));
const saved = (name: string) => fs.readFileSync(path.join(cwd, "data", name), "utf8");

const SERVE = ["--mcp-exec-script", "--mcp-tools", "tools"];
const { client } = await launchStdio([...SERVE, "--allowed-paths", "data"], { cwd });

async function call(name: string, args: Record<string, string>) {
  const result = await client.callTool({ name, arguments: args });
  return result.isError ? `error: ${textOf(result)}` : textOf(result);
}
const run = (code: string) => call("execute_script", { code });

const HABITS = String.raw`
import csv, io, json
from pathlib import Path

def attempt(action):
    try:
        print(repr(action()))
    except OSError as error:
        named = error.filename and [error.errno, str(error).replace(folder, "")]
        print(type(error).__name__, named)
    except (ValueError, TypeError, LookupError) as error:
        print(type(error).__name__, error)

name = folder + "/notes.txt"
with open(name, "x", encoding="utf-8") as file:
    print(file.write("é😀\r\n"), file.writelines(["two\r", "three\n"]), file.tell())
    print("four", 4, file=file, end="")
    attempt(file.read)
    attempt(lambda: file.write(b"bytes"))
print(file.closed, file.mode, file.name == name)
attempt(lambda: file.write("late"))
with Path(name).open("ab") as file:
    print(file.write(b"!"), file.tell())
    attempt(lambda: file.write("text"))
for newline in (None, "", "\n", "\r", "\r\n"):
    print(list(open(name, encoding="utf-8", newline=newline)))
with open(Path(name), encoding="utf-8") as file:
    print([file.read(1), file.readline(), file.readline(2), file.readlines(), file.read()])
    print([file.seek(0), file.readlines(4)])
    print([file.seek(0), file.read(0), file.read(9), file.read(), file.readline(), file.read(1)])
    attempt(lambda: file.write("x"))
with open(name, mode="rb") as file:
    print(file.read(3), file.readline(), file.seek(-2, 2), file.read(), file.tell())
file = open(name, encoding="ascii")
attempt(file.read)
print([open(name, encoding="ascii", errors="replace").readline()])

with open(name, "w") as file:
    json.dump({"a": [1, None]}, file, indent=1)
print(json.load(open(name)), json.load(open(name, "rb")))
for mode in "wa":
    with open(name, mode, newline="", encoding="utf-8-sig") as file:
        csv.writer(file).writerows([["id", "note"], [1, "a,\nb"]])
print(open(name, "rb").read(), list(csv.DictReader(open(name, newline="", encoding="utf-8-sig"))))
open(name, "w", newline="\r\n").write("never\nclosed")
print(Path(name).read_bytes())

for target, mode in [("/no", "r"), ("/no/a", "w"), ("", "r"), ("", "w"), ("/notes.txt", "x"),
                     ("/notes.txt/a", "r"), ("/a\0", "r"), ("/a", "rw"), ("/a", "q"), ("/a", "rbt")]:
    attempt(lambda: open(folder + target, mode))
attempt(lambda: open(None))
attempt(lambda: open(name, "rb", encoding="utf-8"))
attempt(lambda: open(name, encoding="klingon"))
attempt(lambda: open(name, newline="x"))
`;

test("open() does what CPython's does", async (context) => {
  needCPython(context);
  const inFolder = (folder: string) => `folder = ${JSON.stringify(folder)}${HABITS}`;
  const [expected] = cpythonOutputs([inFolder(makeFolder())]);
  expect(expected).toContain("illegal newline value");
  expect(`${await run(inFolder("data"))}\n`).toBe(expected);
});

test("a + mode is refused, and leaves the file as it was", async () => {
  expect(await run('open("data/in.txt", "w+")')).toMatch(/mode 'w\+' is not supported/);
  expect(saved("in.txt")).toBe("inside");
});

test("a file of many lines is written within the limit on calls, and read back", async () => {
  const code = `with open("data/long.txt", "w") as file:
    for n in range(20_000):
        file.write(f"😀{n:>59}\\n")
sum(int(line[1:]) for line in open("data/long.txt"))`;
  expect(await run(code)).toBe("199990000");
});

test.each([
  ["its end", '"done"', /^done$/],
  ["an exception", "1 / 0", /ZeroDivisionError/],
  ["an early answer", 'tool.return_string("early")', /^early$/],
  ["its memory limit", '"x" * 10**10', /memory/i],
])("a file that is never closed is written when a script meets %s", async (name, last, answer) => {
  const code = `import scriptling.mcp.tool as tool
files = [open("data/${name}" + ending, "w") for ending in (".a", ".b")]
for file in files * 2:
    file.write(file.name[-1])
${last}`;
  expect(await run(code)).toMatch(answer);
  expect([saved(`${name}.a`), saved(`${name}.b`)]).toEqual(["aa", "bb"]);
});

test("a file that is never closed is written when its tool is stopped", async () => {
  const stop = new AbortController();
  const options = { signal: stop.signal, onprogress: () => stop.abort() };
  await expect(client.callTool({ name: "endless" }, options)).rejects.toThrow();
  await expect.poll(() => saved("endless.txt")).toBe("kept");
});

test.each([
  ['"done"', /^error: 'data\/gone\/a' was left open.*ENOENT/],
  ['os.path.exists("data/in.txt")', /^error: .*'data\/gone\/a' was left open.*ENOENT/s],
  ["try:\n    file.close()\nexcept FileNotFoundError as e:\n    print(e.errno)", /^2$/],
])("a write that fails later is never silent (%#)", async (last, answer) => {
  const code = `import os
os.mkdir("data/gone")
file = open("data/gone/a", "w")
os.remove("data/gone/a")
os.rmdir("data/gone")
file.write("lost")
${last}`;
  expect(await run(code)).toMatch(answer);
});

test("--allowed-paths holds for tool files, their imports and execute_script", async () => {
  const REFUSED = /^error: .*PermissionError.*--allowed-paths/s;
  expect(await call("peek", { path: "data/in.txt" })).toBe("inside");
  for (const file of ["secret.txt", "data/link"]) {
    expect(await call("peek", { path: file })).toMatch(REFUSED);
    for (const mode of "rwax") expect(await run(`open("${file}", "${mode}")`)).toMatch(REFUSED);
  }
  const renamed = 'f = open("data/a", "w")\nf.name = "secret.txt"\nf.write("x")';
  expect(await run(renamed)).toMatch(/^error: .*--allowed-paths/);
  expect(saved("link")).toBe("the secret");
});

test.each([
  [[], /^the secret$/, /outside the server's --allowed-paths/],
  [["--disable-lib", "pathlib"], /PermissionError.*--disable-lib/, /--disable-lib/],
])("with the flags %j, open() reaches what pathlib does", async (flags, byTool, byCaller) => {
  const { byId } = await pipeThrough(
    [...SERVE, ...flags],
    [
      toolCall(1, "peek", { path: "secret.txt" }),
      toolCall(2, "execute_script", { code: 'open("secret.txt").read()' }),
    ],
    { cwd },
  );
  expect(textOf(byId(1).result)).toMatch(byTool);
  expect(textOf(byId(2).result)).toMatch(byCaller);
});
