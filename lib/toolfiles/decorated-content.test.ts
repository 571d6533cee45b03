import { expect, test } from "vitest";
import { examplesIn } from "@/lib/testing/manual";
import { launchStdio, makeFolder } from "./testing/launch";

const MCP = "import scriptling.runtime.mcp as mcp\n";

const tools = makeFolder({
  "kitchen.py": `${MCP}
def dishes(name, typed, filled):
    return [dish for dish in ("soup", "stew", "tart") if dish.startswith(typed)]

@mcp.resource("kitchen://hours", name="Hours", description="When it is open")
def hours():
    return {"opens": 9}

@mcp.resource("ui://kitchen/board", mime_type="text/plain")
def board():
    return "<p>Busy</p>"

@mcp.resource("kitchen://dish/{dish}", template=True, mime_type="text/markdown", complete={"dish": dishes})
def recipe(dish, __uri):
    return f"# {dish} at {__uri}"

@mcp.prompt("Plan a meal", complete={"guests": "sizes", "diet": "_lists.diets"})
def plan(guests, diet="any"):
    return f"Feed {guests}, diet: {diet}"

@mcp.prompt(arguments=[{"name": "dish", "description": "What was eaten"}])
def review(dish):
    """Ask for a review"""
    return {"messages": [{"role": "assistant", "content": f"How was {dish or 'it'}?"}]}

@mcp.tool("Clear a table", title="Clear", destructive=True, idempotent=True, open_world=False)
def clear():
    pass

def sizes(name, typed, filled):
    return [name, typed, filled["diet"]]
`,
  "manual.py": examplesIn("docs/tool-files.md", "python")[1]!,
  "_lists.py": 'def diets(name, typed, filled):\n    return ["vegan"]',
  "misspelt.py": `${MCP}@mcp.resource("a://{dish}", template=True)\ndef a(dihs):\n    pass`,
  "schemeless.py": `${MCP}@mcp.resource("hours")\ndef a():\n    pass`,
  "twice.py": `${MCP}@mcp.prompt\ndef plan():\n    return "Another"`,
});
const { client, log } = await launchStdio(["--mcp-tools", tools]);
const read = async (uri: string) => (await client.readResource({ uri })).contents;

test("@mcp.tool passes its title and hints to the client", async () => {
  const { title, annotations } = (await client.listTools()).tools.find(
    ({ name }) => name === "clear",
  )!;
  expect([title, annotations]).toEqual([
    "Clear",
    { destructiveHint: true, idempotentHint: true, openWorldHint: false },
  ]);
});

test("@mcp.resource serves a resource or a template", async () => {
  expect((await client.listResources()).resources).toEqual([
    { uri: "kitchen://hours", name: "Hours", description: "When it is open" },
    {
      uri: "ui://kitchen/board",
      name: "ui://kitchen/board",
      mimeType: "text/html;profile=mcp-app",
    },
  ]);
  expect(await read("kitchen://hours")).toEqual([
    { uri: "kitchen://hours", mimeType: "application/json", text: '{"opens":9}' },
  ]);
  const uri = "kitchen://dish/pea%20soup";
  expect(await read(uri)).toEqual([
    { uri, mimeType: "text/markdown", text: `# pea soup at ${uri}` },
  ]);
  await expect(read("kitchen://dish/..%2Fsecret")).rejects.toThrow(/There is no|not found/);
});

test("@mcp.prompt takes its arguments from the function, unless it lists them", async () => {
  expect((await client.listPrompts()).prompts.slice(0, 2)).toEqual([
    {
      name: "plan",
      description: "Plan a meal",
      arguments: [
        { name: "guests", required: true },
        { name: "diet", required: false },
      ],
    },
    {
      name: "review",
      description: "Ask for a review",
      arguments: [{ name: "dish", description: "What was eaten", required: false }],
    },
  ]);
  const plan = await client.getPrompt({ name: "plan", arguments: { guests: "4", unknown: "x" } });
  expect(plan.messages).toEqual([
    { role: "user", content: { type: "text", text: "Feed 4, diet: any" } },
  ]);
  expect((await client.getPrompt({ name: "review" })).messages).toEqual([
    { role: "assistant", content: { type: "text", text: "How was it?" } },
  ]);
  await expect(client.getPrompt({ name: "plan" })).rejects.toThrow("needs the argument guests");
});

test.each([
  [{ type: "ref/resource", uri: "kitchen://dish/{dish}" }, "dish", ["soup", "stew"]],
  [{ type: "ref/prompt", name: "plan" }, "guests", ["guests", "s", "kosher"]],
  [{ type: "ref/prompt", name: "plan" }, "diet", ["vegan"]],
  [{ type: "ref/prompt", name: "review" }, "dish", []],
] as const)(
  "a completer is a function, its name or module.function (%#)",
  async (ref, name, values) => {
    const context = { arguments: { diet: "kosher" } };
    const { completion } = await client.complete({ ref, argument: { name, value: "s" }, context });
    expect(completion.values).toEqual(values);
  },
);

test("the manual's resource and prompt work", async () => {
  expect(await read("squares://12")).toMatchObject([{ text: '{"square":144}' }]);
  const { messages } = await client.getPrompt({ name: "rhyme", arguments: { word: "moon" } });
  expect(messages).toMatchObject([
    { content: { text: "Write a cheerful couplet that ends in moon." } },
  ]);
});

test.each([
  /misspelt\.py:2:\d+: .*a:\/\/\{dish\} has 'dish', which a\(\) does not take/,
  /schemeless\.py: resource hours: .*A URI has a scheme/,
  /twice\.py: the name plan is taken by .*kitchen\.py/,
])("a mistake is logged with its file (%#)", async (line) => {
  await expect.poll(() => log.text).toMatch(line);
});
