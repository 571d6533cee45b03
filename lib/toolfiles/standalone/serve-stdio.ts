import type { Catalog } from "@/lib/triggers/mcp/core/catalog";
import { openPolicy } from "@/lib/triggers/mcp/core/policy";
import { serveMcpStdio } from "@/lib/triggers/mcp/core/stdio";
import { View } from "@/lib/triggers/mcp/core/view";
import type { Transport } from "./serve";

/** Whoever launched the process is its one caller, and may use everything. */
export function serveStdio(catalog: () => Catalog, onError: (error: unknown) => void): Transport {
  const { stdin: input, stdout: output } = process;
  return serveMcpStdio({ input, output, onError, view: () => new View(catalog(), openPolicy) });
}
