import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { readPage } from "@/lib/testing/manual";
import { runPortico } from "@/lib/testing/portico-process";

const topics = fs.readdirSync("docs").filter((name) => name.endsWith(".md"));
const pages = ["README.md", "bench/README.md", ...topics.map((name) => `docs/${name}`)];
const manual = pages.map(readPage).join("\n");

const prose = (page: string) => readPage(page).replaceAll(/^```.*?^```/gms, "");
const distinct = (text: string, pattern: RegExp) => [...new Set(text.match(pattern))];

/** As GitHub makes them from headings. */
function anchorsOf(page: string): string[] {
  return Array.from(prose(page).matchAll(/^#+ (.*)/gm), ([, heading]) =>
    heading!
      .toLowerCase()
      .replaceAll(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

test.each(pages)("every link in %s leads somewhere", (page) => {
  const links = Array.from(prose(page).matchAll(/\]\((?!https:)([^)]+)\)/g), ([, link]) => link!);
  const broken = links.filter((link) => {
    const [file, anchor] = link.split("#");
    const target = file ? path.join(path.dirname(page), file) : page;
    return !fs.existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken).toEqual([]);
});

test("the README lists every page", () => {
  expect(topics.filter((name) => !readPage("README.md").includes(`(docs/${name})`))).toEqual([]);
});

test("the manual names every variable that the code names, and no other", () => {
  const source = ["lib", "e2e", "bench/harness", "bench/suites", "bench/drills"]
    .flatMap((folder) =>
      fs.readdirSync(folder, { recursive: true }).map((file) => `${folder}/${file}`),
    )
    .filter((file) => /(?<!\.test)\.[jt]s$/.test(file))
    .map(readPage)
    .join("\n");
  const internal = ["PORTICO_PAGES_ONLY", "PORTICO_BIN"];
  const variable = /\bPORTICO_[A-Z_]*[A-Z]\b/g;
  expect([...distinct(manual, variable), ...internal].sort()).toEqual(
    distinct(source, variable).sort(),
  );
});

test.each(["serve", "mcp", "backup", "restore", "export", "import"])(
  "the manual names every flag of portico %s",
  async (command) => {
    const flag = /--[a-z][a-z-]+/g;
    const flags = distinct((await runPortico([command, "--help"])).stdout, flag);
    expect(flags.length).toBeGreaterThan(1);
    expect([...distinct(manual, flag), "--help"]).toEqual(expect.arrayContaining(flags));
  },
);
