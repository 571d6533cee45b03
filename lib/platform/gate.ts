import type { Audit, AuditIntent, AuditOutcome } from "@/lib/access/audit/audit-event";
import type { Policy } from "@/lib/access/identity/policy";
import type { Actor } from "@/lib/kernel/base/actor";
import { messageOf, PorticoError } from "@/lib/kernel/base/errors";
import { explainOutage } from "@/lib/kernel/base/outage";
import type { Connections } from "@/lib/platform/connections/connections";
import type { Data, DataRecord } from "@/lib/kernel/data/data";
import type { Personas } from "@/lib/access/identity/personas";
import type { ToolIdentity } from "@/lib/access/identity/patterns";
import { endsTransaction } from "./declarations/sql";
import type { ToolRateLimit } from "./rate-limit";
import {
  forbidIf,
  whyConnectionRefused,
  whyModeRefuses,
  whyNotForScripts,
  whyToolRefused,
} from "./rules";
import { RunParked } from "./step";
import {
  type CallContext,
  DraftWriteStop,
  type PreparedCall,
  type GatedTool,
  type BuiltInTool,
} from "./tool";

interface GateParts {
  personas: Personas;
  connections: Connections;
  audit: Audit;
  rateLimit: ToolRateLimit;
  standby: boolean;
  /** An error may quote the arguments of its call, and the audit log keeps it for long. */
  withoutCredentials(error: string, args: DataRecord): string;
}

/** The one way to call a tool: persona, mode, allowlist, rate limit, audit row. */
export class Gate {
  private readonly builtIns = new Map<string, BuiltInTool>();

  constructor(private readonly parts: GateParts) {}

  /** Adds a built-in tool. Tools that come and go are passed to `call` as objects. */
  register(tool: BuiltInTool): void {
    this.builtIns.set(tool.name, tool);
  }

  /** The built-in tools that are offered outside scripts. */
  tools(): BuiltInTool[] {
    return [...this.builtIns.values()].filter((tool) => !tool.scriptsOnly);
  }

  /** Those, and the ones that only scripts have. */
  allTools(): BuiltInTool[] {
    return [...this.builtIns.values()];
  }

  /** Await `revisions.fresh()` before a request's first call. Refusals are audited too. */
  async call(target: GatedTool | string, args: DataRecord, context: CallContext): Promise<Data> {
    const { audit } = this.parts;
    audit.requireRoom();
    const startedAt = performance.now();
    const intent = intentOf(typeof target === "string" ? target : target.name, context);
    let finish = (outcome: AuditOutcome): void => audit.record(Object.assign(intent, outcome));
    let error: string | undefined;
    let call: PreparedCall | undefined;
    try {
      const tool = typeof target === "string" ? this.find(target) : target;
      call = await this.admit(tool, args, context, intent);
      if (context.dryRun) return describeDryRun(tool, call, args);
      if (call.mutates) {
        if (context.draft?.allowWrites === false) throw new DraftWriteStop(tool.name);
        // A run's journal stores the row. Before a COMMIT, its statements' rows must be stored too.
        const joint =
          context.step && !endsTransaction(tool.name) ? audit.recordWith(intent) : undefined;
        finish = joint?.finish ?? (await audit.recordBefore(intent));
        await context.step?.intend(call.recovery, joint?.insert);
        // Storing the row took time, and a caller who has been told "too late" must find no write.
        if (context.signal?.aborted) throw new PorticoError("timeout", "The call was cancelled.");
      }
      return await call.run();
    } catch (thrown) {
      if (thrown instanceof RunParked) throw thrown;
      if (!call && !context.dryRun && typeof target !== "string") target.onRefused?.();
      error =
        context.auditOnly === undefined
          ? this.parts.withoutCredentials(messageOf(thrown), args)
          : kindOf(thrown);
      throw explainOutage(thrown);
    } finally {
      finish({ success: error === undefined, error, durationMs: performance.now() - startedAt });
    }
  }

  /** Tells which tools an actor may see and call, by persona and by the credential's reach. */
  async toolFilter(
    actor: Pick<Actor, "roles" | "reach">,
  ): Promise<(tool: ToolIdentity) => boolean> {
    const policy = await this.parts.personas.policy();
    return (tool) => whyToolRefused(policy, actor, tool) === undefined;
  }

  /** Why a script with these roles could not call the tool, now or under `proposed` personas. */
  async whyToolUnreachable(
    roles: readonly string[],
    name: string,
    proposed?: Policy,
  ): Promise<string | undefined> {
    const tool = this.builtIns.get(name);
    if (!tool) return noSuchTool(name);
    const policy = proposed ?? (await this.parts.personas.policy());
    return whyNotForScripts(tool) ?? whyToolRefused(policy, { roles }, tool);
  }

  /** The same for a connection. `null` is the default SQL connection. */
  async whyConnectionUnreachable(
    roles: readonly string[],
    name: string | null,
    proposed?: Policy,
  ): Promise<string | undefined> {
    const { personas, connections } = this.parts;
    const policy = proposed ?? (await personas.policy());
    const resolved = name ?? (await connections.defaultName());
    return (
      whyConnectionRefused(policy, roles, resolved) ??
      (await connections.whyUnusable(resolved, policy.personasOf(roles)))
    );
  }

  /** By personas alone, whether or not the connection exists. */
  async personasAllowConnection(roles: readonly string[], name: string): Promise<boolean> {
    return (await this.parts.personas.policy()).mayUseConnection(roles, name);
  }

  private find(name: string): GatedTool {
    const tool = this.builtIns.get(name);
    if (!tool) throw new PorticoError("not_found", noSuchTool(name));
    return tool;
  }

  /** Runs every check, and adds to `intent` what the call turns out to be. */
  private async admit(
    tool: GatedTool,
    args: DataRecord,
    context: CallContext,
    intent: AuditIntent,
  ): Promise<PreparedCall> {
    const { personas, rateLimit, standby } = this.parts;
    const { actor } = context;
    const policy = await personas.policy();
    if (context.origin === "script") forbidIf(whyNotForScripts(tool));
    if (!tool.implied) forbidIf(whyToolRefused(policy, actor, tool));

    const call = await tool.prepare(args, context);
    intent.parameters = parametersOf(call, context);
    if (call.connection !== undefined) {
      forbidIf(whyConnectionRefused(policy, actor.roles, call.connection));
    }
    forbidIf(whyModeRefuses(tool, call, context, standby));
    // A run has a limit of its own, and must neither die of this one nor use up its endpoints' share.
    if (!context.step) rateLimit.spend(actor.principal);
    const toolNoted = tool.implied ? undefined : context.noteUse?.("tool", tool.name);
    if (toolNoted) await toolNoted;
    const connectionNoted = call.connection && context.noteUse?.("connection", call.connection);
    if (connectionNoted) await connectionNoted;
    return call;
  }
}

function noSuchTool(name: string): string {
  return `There is no tool named "${name}" that a script can call.`;
}

function intentOf(toolName: string, context: CallContext): AuditIntent {
  const { actor, origin, sessionId } = context;
  return {
    source: origin === "console" ? "api" : origin,
    eventKind: "tool_call",
    toolName,
    principal: actor.principal,
    userId: actor.userId,
    sessionId,
    parameters: actor.key && parametersOf({}, context),
  };
}

function kindOf(error: unknown): string {
  return error instanceof PorticoError ? error.code : "internal";
}

/** A path, a key or SQL that the script put together may hold anything that its caller sent. */
function spelledOutIn(source: string, values: PreparedCall["audit"] = {}): PreparedCall["audit"] {
  const isSpelledOut = (value: unknown): boolean =>
    typeof value === "string" && source.includes(value);
  return Object.fromEntries(
    Object.entries(values).filter(
      ([name, value]) => name === "method" || [value].flat().every(isSpelledOut),
    ),
  );
}

function parametersOf(
  call: Pick<PreparedCall, "connection" | "audit">,
  { actor, draft, dryRun, auditOnly }: CallContext,
): Record<string, unknown> {
  return {
    connection: call.connection,
    ...(auditOnly === undefined ? call.audit : spelledOutIn(auditOnly, call.audit)),
    key_id: actor.key?.id,
    key_name: actor.key?.name,
    draft: draft && true,
    dry_run: dryRun || undefined,
  };
}

function describeDryRun(tool: GatedTool, { mutates }: PreparedCall, args: DataRecord): Data {
  return { dryRun: true, tool: tool.name, target: tool.target, mutates, arguments: args };
}
