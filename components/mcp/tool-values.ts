import type { Output } from "@/components/api/client";
import { formatJson } from "@/components/api/exact-json";
import type { DeclarationStatus } from "@/lib/triggers/mcp/declared/status";

export type ScriptTools = Output<"GET /portal/scripts/{id}/tools">;
type Candidate = ScriptTools["functions"][number];

export interface Values {
  function: string;
  name: string;
  description: string;
  input_schema: string;
  title: string;
  read_only: boolean;
  destructive: boolean;
  approval: { roles: string[] };
  discoverable: boolean;
  keywords: string[];
  provider_id: string;
  timeout_seconds: number | null;
}

export function functionNameOf(tool: DeclarationStatus): string {
  return tool.function?.split(".").at(-1) ?? "";
}

export function readFrom({
  name,
  doc,
  input_schema,
}: Candidate): Pick<Values, "name" | "description" | "input_schema"> {
  // A docstring's later paragraphs describe the arguments, and are in the schema already.
  const description = doc?.split(/\n\s*(?:Args:|:param )/)[0]?.trim() ?? "";
  return { name, description, input_schema: formatJson(input_schema) };
}

export function valuesOf(tool: DeclarationStatus): Values {
  return {
    function: functionNameOf(tool),
    name: tool.name,
    description: tool.description ?? "",
    input_schema: tool.inputSchema ? formatJson(tool.inputSchema) : "",
    title: tool.title ?? "",
    read_only: tool.readOnly,
    destructive: tool.destructive ?? false,
    approval: tool.approval ?? { roles: [] },
    discoverable: tool.discoverable,
    keywords: tool.keywords,
    provider_id: tool.providerId === tool.project ? "" : (tool.providerId ?? ""),
    timeout_seconds: tool.timeoutSeconds,
  };
}

export function startingValues(candidate: Candidate): Values {
  const settings = {
    title: "",
    read_only: false,
    destructive: false,
    approval: { roles: [] },
    discoverable: false,
    keywords: [],
    provider_id: "",
    timeout_seconds: null,
  };
  return { function: candidate.name, ...readFrom(candidate), ...settings };
}
