import type { Actor } from "@/lib/kernel/base/actor";
import { PorticoError } from "@/lib/kernel/base/errors";
import { labelled } from "@/lib/kernel/base/field-labels";
import type { Data, DataRecord } from "@/lib/kernel/data/data";
import type { TransactionSlot } from "@/lib/platform/connections/sql/transaction";
import type { KvOverlay } from "@/lib/platform/kv/kv-overlay";
import type { ToolIdentity } from "@/lib/access/identity/patterns";
import type { StopSignal } from "@/lib/kernel/base/stop-signal";
import type { Signature } from "./enqueueable";
import type { Recovery, Step } from "./step";

/** The provider of the built-in tools. */
export const PLATFORM_PROVIDER = "platform";

/** What the server as a whole lets MCP clients change. */
export interface MutationPolicy {
  readOnly: boolean;
  /** `null` is no limit; `[]` allows no mutation. */
  mutationAllowlist: readonly string[] | null;
}

export interface DraftMode {
  /** Without it, the first call that would write throws `DraftWriteStop`. */
  allowWrites: boolean;
  /** Takes the draft's key-value writes, whether or not it may write. One for each draft. */
  kv: KvOverlay;
  /** It stands for a run, and not for a request, so its waits are skipped and not refused. */
  ofRun?: boolean;
}

export interface OutputFile {
  filename: string;
  contentType: string;
  size: number;
  read(): Promise<Uint8Array>;
}

/** What the calling run has exported. */
export interface OutputFiles {
  /** Without a version, the last that it stored under that name. */
  file(name: string, version?: number): Promise<OutputFile>;
}

export function notExported(name: string): PorticoError {
  return new PorticoError("not_found", `This run has exported no output named "${name}".`);
}

export type Use = "tool" | "connection";

/** Who is calling, and under what limits. One context serves all the calls of a request or run. */
export interface CallContext {
  actor: Actor;
  origin: "mcp" | "script" | "console";
  /** The `session_id` of the audit rows. */
  sessionId: string;
  /** Aborts at the deadline, or when the caller goes away. Read only by calls that wait. */
  readonly signal?: StopSignal;
  /** The running script, which owns the key-value namespace. Without one, the user owns it. */
  scriptId?: string;
  /** Throws if the script's state may hold what this actor could not read for themselves. */
  checkState?: () => Promise<void>;
  /** Told what a saved version's call will use. If it rejects, the call is not made. */
  noteUse?: (kind: Use, name: string) => Promise<void> | undefined;
  /** The functions of the running source. A draft's source has no version. */
  program?: { version?: number; functions: readonly Signature[] };
  /** Refuses every write: set inside a tool that was declared read-only. */
  readOnly?: boolean;
  /** Given for a call from an MCP client, and not for the calls that its script then makes. */
  policy?: MutationPolicy;
  /** Passes every check, runs nothing, and answers with what would be called. */
  dryRun?: boolean;
  draft?: DraftMode;
  /** Given for a script, which may hold a transaction open from one call to the next. */
  transaction?: TransactionSlot;
  outputs?: OutputFiles;
  /** When given, an audit row holds no error's text, and only the values that this text spells out. */
  auditOnly?: string;
  /** Given in a run, and nowhere else. Each call has its own. */
  step?: Step;
}

/** A call whose arguments have been checked, and which has done nothing yet. */
export interface PreparedCall {
  mutates: boolean;
  recovery?: Recovery;
  /** The connection that it uses, which the caller's persona must allow. */
  connection?: string;
  /** The audit row's parameters. They hold no secret, and no more of the caller's data than needed. */
  audit?: Record<string, unknown>;
  /** A failure that the caller may read is a `PorticoError`. */
  run(): Promise<Data>;
}

/** What a caller is told of a tool. */
export interface ToolDescription {
  name: string;
  description: string;
  /** JSON Schema, advertised as it is. It is compiled once for each object, so keep the object. */
  inputSchema: Record<string, unknown>;
}

/** What the gate needs of a tool to decide a call, and to make it. */
export interface GatedTool extends ToolIdentity {
  /** What a mutation allowlist names, such as `platform/sql_execute`. */
  target: string;
  /** An older spelling, which the server's allowlist alone honours, and only as an exact match. */
  legacyTarget?: string;
  /** Which of its calls a script may make. Default: none. */
  scriptAccess?: "all" | "reads";
  /** It only leads to other tools, each checked on its own call, so no persona or key need name it. */
  implied?: boolean;
  /** A standby replica refuses even its reads. */
  activeOnly?: boolean;
  /** Told of a call that a check refused, unless it was a dry run. */
  onRefused?(): void;
  /** Checks the arguments, and throws `invalid_input`. It runs once the caller may use the tool. */
  prepare(args: DataRecord, context: CallContext): PreparedCall | Promise<PreparedCall>;
}

export interface BuiltInTool extends GatedTool, ToolDescription {
  /** It is not offered to MCP clients. */
  scriptOnly?: boolean;
  /** No call of it mutates. */
  readOnly: boolean;
  scriptsOnly?: boolean;
}

/** The name, provider and allowlist target of a built-in tool. */
export function builtIn(name: string): Pick<GatedTool, "name" | "providerId" | "target"> {
  return { name, providerId: PLATFORM_PROVIDER, target: `${PLATFORM_PROVIDER}/${name}` };
}

/** Ends a draft at its first write. A script must not be able to catch it. */
export class DraftWriteStop extends Error {
  override readonly name = "DraftWriteStop";

  constructor(readonly tool: string) {
    super(
      `The draft stopped before ${tool}, which would write. Turn on ${labelled("allow_writes")} to let it.`,
    );
  }
}
