import { expect, test } from "vitest";
import { scriptReference } from "@/lib/scripts/sandbox/reference";
import { SCHEMA_KIT } from "../schema-kit";
import { CONNECTION_KINDS, CONNECTION_POSITIONS, PLATFORM_TOOLS, TOOL_PATTERNS } from ".";

test.each(PLATFORM_TOOLS)("the function of $name takes the tool's arguments", (tool) => {
  const parameters = tool.script!.header.match(/(?<=\(|, )\w+/g)!;
  const fields = Object.keys(tool.input(SCHEMA_KIT).shape);
  expect(parameters.toSorted()).toEqual(fields.toSorted());
  expect(parameters.includes("connection")).toBe(tool.connection !== undefined);
});

test("scripts have every declared function, so its group is in PLATFORM_GROUPS", () => {
  const known = scriptReference("python").map(({ name }) => name);
  const declared = PLATFORM_TOOLS.map(({ script }) => script!.header.split("(")[0]!);
  expect(declared.filter((path) => !known.includes(path))).toEqual([]);
});

test("the tables follow from the declarations", () => {
  expect(CONNECTION_POSITIONS.get("sql_query")).toBe(1);
  expect(CONNECTION_POSITIONS.get("http_request")).toBe(0);
  expect(CONNECTION_POSITIONS.has("kv_get")).toBe(false);
  expect(CONNECTION_KINDS.get("platform.email")).toEqual(["smtp"]);
  expect(TOOL_PATTERNS).toEqual(expect.arrayContaining(["sql_execute", "kv_*"]));
  expect(TOOL_PATTERNS).not.toContain("kv_get");
});
