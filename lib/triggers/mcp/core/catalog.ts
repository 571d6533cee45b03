import type { Prompt, Resource, ResourceTemplate, Source, Tool, ToolDefinition } from "./entries";

/** Sorted, so that a page's cursor can be the last key on it. The first entry with a key wins. */
function index<Entry>(entries: Entry[], keyOf: (entry: Entry) => string): Map<string, Entry> {
  const firsts = new Map(entries.toReversed().map((entry) => [keyOf(entry), entry]));
  return new Map([...firsts].sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** Everything on offer at one moment, indexed once and shared by all requests. */
export class Catalog<T extends ToolDefinition = Tool> {
  readonly tools: ReadonlyMap<string, T>;
  readonly resources: ReadonlyMap<string, Resource>;
  readonly resourceTemplates: ReadonlyMap<string, ResourceTemplate>;
  readonly prompts: ReadonlyMap<string, Prompt>;
  readonly discoverable: readonly T[];

  constructor(sources: readonly Source<T>[]) {
    this.tools = index(
      sources.flatMap((source) => source.tools ?? []),
      (tool) => tool.name,
    );
    this.resources = index(
      sources.flatMap((source) => source.resources ?? []),
      (resource) => resource.uri,
    );
    this.resourceTemplates = index(
      sources.flatMap((source) => source.resourceTemplates ?? []),
      (template) => template.uriTemplate,
    );
    this.prompts = index(
      sources.flatMap((source) => source.prompts ?? []),
      (prompt) => prompt.name,
    );
    this.discoverable = [...this.tools.values()].filter((tool) => tool.discoverable);
  }
}
