import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { runPortico } from "@/lib/testing/portico-process";

const folder = mkdtempSync(join(tmpdir(), "portico-run-"));
afterAll(() => rmSync(folder, { recursive: true }));

function run(name: string, content?: string | Buffer) {
  if (content) writeFileSync(join(folder, name), content);
  return runPortico(["run", join(folder, name)]);
}

test("the file's extension picks the dialect", async () => {
  expect(await run("a.star", `print(["é"])`)).toEqual({ code: 0, stdout: `["é"]\n`, stderr: "" });
  expect(await run("a.py", `print(["é"])`)).toEqual({ code: 0, stdout: `['é']\n`, stderr: "" });
});

test("an error is a traceback on stderr, after what was printed", async () => {
  expect(await run("b.py", `print(1)\n1 / 0`)).toEqual({
    code: 1,
    stdout: "1\n",
    stderr: expect.stringMatching(
      /b\.py:2:3: in <module>\n.*\nZeroDivisionError: division by zero\n$/,
    ),
  });
});

test.each([
  ["c.star", `print(1)\nprint(x)`, /c\.star:2:7: undefined: x/],
  ["d.py", Buffer.from("\ufeffprint(1)", "utf16le"), /not UTF-8/],
  ["e.txt", "print(1)", /must end in \.star/],
  ["absent.py", undefined, /no such file/],
])("%s is refused before anything runs", async (name, content, message) => {
  expect(await run(name, content)).toEqual({
    code: 1,
    stdout: "",
    stderr: expect.stringMatching(message),
  });
});
