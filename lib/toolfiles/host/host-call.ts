import type { z } from "zod";
import type { Data } from "@/lib/kernel/data/data";
import type { RequestContext } from "@/lib/triggers/mcp/core/entries";
import type { Access } from "./access";
import { systemError } from "./system-error";

/** Who waits for a script: an MCP client, or a JSON-RPC caller, which has only its HTTP request. */
export type Asker = Partial<RequestContext>;

export type TransportName = "http" | "stdio";

export interface CallContext {
  transport: TransportName;
  access: Access;
  /** Aborts when the script is stopped. */
  signal: AbortSignal;
  request: Asker | undefined;
}

export type HostCall = (args: unknown, context: CallContext) => Promise<Data | void>;

/** The arguments come from a script, so they are checked like any other input. */
export function hostCall<Schema extends z.ZodType>(
  schema: Schema,
  run: (args: z.output<Schema>, context: CallContext) => Data | void | Promise<Data | void>,
): HostCall {
  return async (args, context) => {
    const parsed = schema.safeParse(args);
    if (parsed.success) return run(parsed.data, context);
    throw systemError("EINVAL", parsed.error.issues[0]?.message ?? "Invalid argument");
  };
}
