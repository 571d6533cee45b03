import fc from "fast-check";
import { expect, test } from "vitest";
import { matchesPattern } from "./patterns";
import { BUILT_IN_PERSONAS, Policy } from "./policy";
import { reachesEndpoint, reachesTool } from "./reach";

const tool = (id: string) => ({ providerId: id.split(":")[0], name: id.split(":")[1] });
const TOOLS = ["platform:manage_script", "platform:kv_set", "platform:sql_query", "files:greet"];
TOOLS.push("heat:analysis", "kv_store:kv_wipe");

const callable = (policy: Policy, ...roles: string[]) =>
  TOOLS.filter((id) => policy.mayCallTool(roles, tool(id)));

test("the default personas", () => {
  const policy = new Policy(BUILT_IN_PERSONAS);
  expect(callable(policy, "admin")).toEqual(TOOLS);
  expect(callable(policy, "author")).toEqual(["platform:manage_script", "platform:kv_set"]);
  expect(callable(policy, "caller")).toEqual(["heat:analysis", "kv_store:kv_wipe"]);
  expect(callable(policy, "author", "caller")).toHaveLength(4);
  expect(callable(policy, "other")).toEqual([]);
  const roles = ["admin", "author", "caller"];
  expect(roles.filter((role) => policy.mayUseConnection([role], "local"))).toEqual(["admin"]);
});

test("a deny in one persona wins over an allow in another", () => {
  const policy = new Policy([
    ...BUILT_IN_PERSONAS,
    {
      name: "careful",
      description: "",
      roles: ["intern"],
      tools: { allow: [], deny: ["heat:*", "kv_*"] },
      connections: { allow: [], deny: ["prod-*"] },
    },
  ]);
  const roles = ["admin", "intern"];
  expect(policy.personasOf(roles)).toEqual(["admin", "careful"]);
  expect(callable(policy, ...roles)).toEqual([TOOLS[0], TOOLS[2], TOOLS[3]]);
  expect(policy.mayUseConnection(roles, "prod-db")).toBe(false);
  expect(policy.mayUseConnection(roles, "preprod-db")).toBe(true);
});

test("a pattern matches what its regular expression would", () => {
  const text = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 7 });
  const agrees = fc.property(text("a", "b", "*"), text("a", "b"), (pattern, name) => {
    const expression = new RegExp(`^${pattern.replaceAll("*", ".*")}$`);
    expect(matchesPattern(pattern, name)).toBe(expression.test(name));
  });
  fc.assert(agrees, { seed: 1, numRuns: 3000 });
});

test.each([
  [{ endpoints: ["orders"] }, true, false],
  [{ endpoints: [] }, false, false],
  [{ tools: ["analysis"] }, false, true],
  [{ tools: ["other"] }, false, false],
  [{ tools: [] }, false, false],
  [{ mutationAllowlist: [] }, false, true],
  [{ endpoints: ["orders"], mutationAllowlist: [] }, true, false],
])("a key with %j reaches the endpoint: %s, the tool: %s", (lists, endpoint, declared) => {
  const reach = { endpoints: null, tools: null, mutationAllowlist: null, ...lists };
  expect(reachesEndpoint({ reach }, "orders")).toBe(endpoint);
  expect(reachesTool({ reach }, tool("heat:analysis"))).toBe(declared);
});
