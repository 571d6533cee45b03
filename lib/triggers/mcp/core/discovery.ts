import { PorticoError } from "@/lib/kernel/base/errors";
import type { Source, Tool, ToolDefinition } from "./entries";
import { asRecord } from "@/lib/kernel/data/objects";
import { textResult } from "./results";

const DEFAULT_RESULTS = 5;
const MAX_RESULTS = 100;
const MIN_PREFIX_LENGTH = 3;

/** Splits `getHeat_analysis` and ordinary prose alike. */
function wordsOf(text: string): string[] {
  return (
    text
      .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? []
  );
}

function closeness(term: string, words: string[]): number {
  if (words.includes(term)) return 1;
  const extend = (long: string, short: string): boolean =>
    short.length >= MIN_PREFIX_LENGTH && long.startsWith(short);
  return words.some((word) => extend(word, term) || extend(term, word)) ? 0.7 : 0;
}

/** From 0 to 1: how well each term is met by the name, the keywords or the description. */
function score(tool: ToolDefinition, query: string, terms: string[]): number {
  if (terms.length === 0 || tool.name === query) return 1;
  const fields: [number, string[]][] = [
    [0.95, wordsOf(tool.name)],
    [0.85, wordsOf([tool.title, ...(tool.keywords ?? [])].join(" "))],
    [0.6, wordsOf(tool.description)],
  ];
  const total = terms
    .map((term) => Math.max(...fields.map(([weight, words]) => weight * closeness(term, words))))
    .reduce((sum, best) => sum + best);
  return Number((total / terms.length).toFixed(3));
}

const toolSearch: Tool = {
  name: "tool_search",
  description:
    "Search for tools by name, keyword or description, including those that are not in the tool " +
    "list. Returns each match with its input schema, best first. Call a match with execute_tool.",
  inputSchema: {
    type: "object",
    properties: {
      query: {
        type: "string",
        maxLength: 200,
        description: "A few words. Omit it to see any tools",
      },
      max_results: {
        type: "integer",
        minimum: 1,
        description: `Default ${DEFAULT_RESULTS}, at most ${MAX_RESULTS}`,
      },
    },
  },
  annotations: { readOnlyHint: true },
  servesDiscovery: true,
  async run(args, { tools }) {
    const query = (args.query as string | undefined) ?? "";
    const terms = wordsOf(query);
    const matches = tools
      .allowed()
      .filter((tool) => !tool.servesDiscovery)
      .map((tool) => {
        const { name, title, description, inputSchema, keywords } = tool;
        const destructive = tool.annotations?.destructiveHint;
        const found = { name, title, description, destructive };
        return { ...found, score: score(tool, query, terms), inputSchema, keywords };
      })
      .filter((match) => match.score > 0)
      .sort((a, b) => b.score - a.score)
      .slice(0, Math.min(Number(args.max_results ?? DEFAULT_RESULTS), MAX_RESULTS));
    if (matches.length === 0) return textResult("No tools found. Try other words, or no query.");
    return textResult(JSON.stringify(matches));
  },
};

const executeTool: Tool = {
  name: "execute_tool",
  description:
    "Call a tool that tool_search found, and return its result. The call is checked exactly as a " +
    "direct one is.",
  inputSchema: {
    type: "object",
    properties: {
      name: { type: "string", description: "The tool's name" },
      parameters: { type: "object", description: "The tool's arguments" },
      arguments: { type: "object", description: "Another name for parameters" },
    },
    required: ["name"],
  },
  servesDiscovery: true,
  async run(args, context) {
    const name = args.name as string;
    const [parameters, alias] = [asRecord(args.parameters), asRecord(args.arguments)];
    if (parameters && alias) {
      throw new PorticoError("invalid_input", "Give parameters or arguments, not both.");
    }
    if (name === executeTool.name || !context.tools.has(name)) {
      throw new PorticoError("not_found", `Tool not found: ${name}. Find one with tool_search.`);
    }
    return context.tools.call(name, parameters ?? alias ?? {}, context);
  },
};

/** The two tools through which discoverable tools are found and called. */
export const discovery = { tools: [toolSearch, executeTool] } satisfies Source;
