import { describe, expect, test } from "vitest";
import { describeAt, signatureAt, suggestionsAt, type Vocabulary } from "./assistance";

const entry = (name, kind, signature?) => ({ name, kind, signature, doc: `About ${name}` });

const vocabulary: Vocabulary = {
  language: "starlark",
  reference: [
    entry("len", "function", "len(x)"),
    entry("str.split", "method", 'str.split(sep=",", maxsplit=-1)'),
    entry("platform.query", "function", "platform.query(sql, connection=None, params=None)"),
    entry("platform.http", "function", "platform.http(connection, path)"),
    entry("platform.kv.get", "function", "platform.kv.get(key)"),
    entry("req.params", "request_key"),
  ],
  connections: [
    { name: "local", kind: "postgres" },
    { name: "crm", kind: "http" },
  ],
  functions: [
    {
      name: "total",
      doc: "Adds.",
      line: 1,
      parameters: [{ name: "rows", kind: "args", required: false }],
    },
  ],
};

const labels = (before) => suggestionsAt(before, vocabulary).map(({ label }) => label);

describe("suggestions", () => {
  test.each([
    ["platform.", ["query", "http", "kv"]],
    ["x = platform.kv.g", ["get"]],
    ['req["', ["params"]],
    ["req.get('pa", ["params"]],
    ['platform.query("SELECT a, (b", connection = "', ["local"]],
    ['platform.query("""SELECT \'\n, 1""", "', ["local"]],
    ['platform.http("', ["crm"]],
    ['platform.query("', []],
    ['req["path"].', ["split"]],
    ["# platform.", []],
    ["x = 1.", []],
    ['x = "done"', []],
  ])("after %j", (before, expected) => {
    expect(labels(before)).toEqual(expected);
  });

  test("a bare name may be a builtin, a module, a keyword or one of the script's own", () => {
    const offered = labels("subtotal = 1 # it's one\nx = l");
    expect(offered).toEqual(
      expect.arrayContaining(["len", "platform", "load", "total", "subtotal"]),
    );
    expect(offered).not.toContain("import");
    expect(offered).not.toContain("req");
  });

  test("an argument may be a parameter's name", () => {
    expect(labels('platform.query("", pa')).toContain("params=");
  });
});

test.each([
  ["platform.query(", "sql"],
  ['platform.query("a, b", ', "connection=None"],
  ['platform.query("", params = {"a": len(x), "b": ', "params=None"],
  ["name.split(", 'sep=","'],
  ["total(", "*rows"],
])("the parameter being written in %j is %s", (before, expected) => {
  const { signature, parameters, active } = signatureAt(before, vocabulary)!;
  expect(signature.slice(parameters[active].start, parameters[active].end)).toBe(expected);
});

test.each([
  ["x = platform.query", "platform.query"],
  ['req["params', "req.params"],
  ['"len', undefined],
  ["split", undefined],
])("hovering the end of %j describes %s", (before, expected) => {
  expect(describeAt(before, vocabulary)?.name).toBe(expected);
});

test("a name is known by what a Python import calls it", () => {
  const reference = [
    entry("xml.etree.ElementTree.parse", "function", "parse(source)"),
    entry("decimal.Decimal", "type", "Decimal(value)"),
    entry("decimal.Decimal.from_float", "method", "from_float(f)"),
  ];
  const python: Vocabulary = { ...vocabulary, language: "python", reference };
  const imports =
    "import re, xml.etree.ElementTree as ET\nfrom decimal import (\n  Context,\n  Decimal as D)\n";
  const offered = (before) => suggestionsAt(before, python).map(({ label }) => label);
  expect(offered(`${imports}ET.pa`)).toEqual(["parse"]);
  expect(offered(`${imports}D.`)).toEqual(["from_float"]);
  expect(offered("from decimal import Context, De")).toEqual(["Decimal"]);
  expect(describeAt(`${imports}D`, python)?.name).toBe("decimal.Decimal");
  expect(describeAt("from decimal import Decimal", python)?.name).toBe("decimal.Decimal");
  expect(signatureAt(`${imports}ET.parse(`, python)?.signature).toBe("parse(source)");
});
