export const DEFAULT_TIMEOUT_SECONDS = 120;

/** The flags that `portico mcp` and `portico serve` share. */
export interface FolderFlags {
  mcpTools?: string;
  mcpResources?: string;
  mcpPrompts?: string;
  allowedPaths?: string;
  disableLib?: string[];
  libpath?: string[];
}

/** The command line, with each `SCRIPTLING_*` variable already in the place of its flag. */
export interface McpFlags extends FolderFlags {
  mcpExecScript?: boolean;
  jsonRpc?: boolean;
  server?: string;
  bearerToken?: string;
  enableLib?: string[];
  package?: string[];
  webRoot?: string;
  tlsCert?: string;
  tlsKey?: string;
  tlsGenerate?: boolean;
  timeout: number;
  logLevel: "trace" | "debug" | "info" | "warn" | "error";
  logFormat: "console" | "json" | "null";
}

export function splitList(text: string): string[] {
  return text
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);
}
