import type { Actor } from "@/lib/base/actor";
import type { Data, DataRecord } from "@/lib/data/data";
import type { CallContext, Tool, ToolIdentity } from "./tool";

/** The one way to call a tool: persona, mode, allowlist, rate limit, audit row. */
export interface Gate {
  /** Adds a built-in tool. Tools that come and go are passed to `call` as objects. */
  register(tool: Tool): void;
  /** The built-in tools. */
  tools(): Tool[];
  /** The caller has awaited `revisions.fresh()` for the first call of a request. */
  call(tool: Tool | string, args: DataRecord, context: CallContext): Promise<Data>;
  /** Tells which tools an actor may see and call, by persona and by the credential's reach. */
  toolFilter(actor: Pick<Actor, "roles" | "reach">): Promise<(tool: ToolIdentity) => boolean>;
  /** Why a script with these roles could not call the tool, or undefined when it could. */
  whyToolUnreachable(roles: readonly string[], name: string): Promise<string | undefined>;
  /** The same for a connection. `null` is the default SQL connection. */
  whyConnectionUnreachable(
    roles: readonly string[],
    name: string | null,
  ): Promise<string | undefined>;
}
