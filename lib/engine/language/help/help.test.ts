import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { builtin, defineModule, type DialectName } from "..";
import { languageReference } from "../reference";
import { runScript } from "../testing/run-script";

const python = (source: string) => runScript(source, { dialect: "python" });

describe.each<DialectName>(["starlark", "python"])("the %s reference", (dialect) => {
  const entries = languageReference(dialect);
  const modules = entries.filter(({ kind }) => kind === "module").map(({ name }) => name);

  test("lists each name once, and describes whatever can be called", () => {
    const names = entries.map(({ name }) => name);
    expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([]);
    expect(entries.filter(({ kind, doc }) => kind !== "constant" && !doc)).toEqual([]);
  });

  test("lists only what a script can reach", () => {
    // Starlark reaches a type's methods through a value, not through the type's name.
    const reachable = entries.filter(
      ({ kind, name }) => dialect === "python" || kind === "function" || modules.includes(name),
    );
    const imports = dialect === "python" ? `import ${modules.join(", ")}\n` : "";
    expect(
      runScript(imports + reachable.map(({ name }) => name).join("\n"), { dialect }).error
        ?.traceback,
    ).toBeUndefined();
  });

  test("has every module in the manual", () => {
    const manual = fs.readFileSync("docs/modules.md", "utf8");
    expect(modules.filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
  });
});

test("help takes a value or a name", () => {
  const page = "str.split(sep=None, maxsplit=-1)\n    The parts between each sep, or the words.\n";
  expect(runScript('help("str.split")').output).toBe(page);
  expect(python("help(str.split)").output).toBe(page.slice("str.".length));
  expect(runScript('help("".split)').output).toBe(page.slice("str.".length));
  expect(runScript("help(json)").output).toContain("\n  decode(x, /, default=...)\n");
  expect(runScript("help()").output).toContain(
    "Modules: base64, date, hashlib, hmac, json, math, re\n",
  );
});

test("help shows each dialect its own methods", () => {
  expect(runScript("help([])").output).not.toContain("sort(");
  expect(python("help(list)").output).toContain("  sort(*, key=None, reverse=False)");
});

test("help reads a Python module's own signatures", () => {
  expect(python("import random\nhelp(random)").output).toContain(
    "  randint(a, b)\n      An int from a to b",
  );
  expect(python("from collections import deque\nhelp(deque)").output).toMatch(
    /^collections.deque\(iterable=\(\), maxlen=None\)/,
  );
  expect(python('help("io.StringIO")').output).toContain("  getvalue()");
});

test("help describes a script's functions and the host's modules", () => {
  expect(python('def f(a, b=1, *, c):\n    "Adds."\nhelp(f)').output).toBe(
    "f(a, b=..., *, c)\n    Adds.\n",
  );
  const shop = defineModule({
    name: "shop",
    doc: "Sells.",
    functions: [builtin("buy(sku)", "Buys.", () => null)],
  });
  expect(runScript("help(shop)", { predeclared: { shop } }).output).toBe(
    "shop\n    Sells.\n\n  buy(sku)\n      Buys.\n",
  );
});

test("an unknown topic gets a suggestion", () => {
  expect(runScript('help("json.encod")').error?.message).toContain("did you mean json.encode?");
});

test("help lists a library's public names", () => {
  const libraries = { pyshop: '"Sells."\n_cost = 1\ndef buy(sku):\n    "Buys."' };
  const { output } = runScript("import pyshop\nhelp('pyshop')", { dialect: "python", libraries });
  expect(output).toBe("pyshop\n    Sells.\n\n  buy(sku)\n      Buys.\n");
});
