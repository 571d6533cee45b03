import type { Connections } from "@/lib/platform/connections/connections";
import type { DriverOf, Family } from "@/lib/platform/connections/driver";
import type { OpenConnection } from "@/lib/platform/connections/open-connection";
import type { ToolIdentity } from "@/lib/access/identity/patterns";
import type { Personas } from "@/lib/access/identity/personas";
import type { StopSignal } from "@/lib/kernel/base/stop-signal";
import { forbidIf, whyToolRefused } from "../rules";
import type { CallContext } from "../tool";

/** Opens connections for tools, as the caller: a secret may be limited to some personas. */
export class ConnectionAccess {
  constructor(
    private readonly connections: Connections,
    private readonly personas: Personas,
  ) {}

  defaultName(): Promise<string> {
    return this.connections.defaultName();
  }

  /** For a tool that gives the powers of another. */
  async requireTool(tool: ToolIdentity, { actor }: CallContext): Promise<void> {
    forbidIf(whyToolRefused(await this.personas.policy(), actor, tool));
  }

  async open<Wanted extends Family>(
    name: string,
    family: Wanted,
    context: CallContext,
  ): Promise<OpenConnection<DriverOf<Wanted>>> {
    const caller = (await this.personas.policy()).personasOf(context.actor.roles);
    return this.connections.open(name, family, caller);
  }

  async use<Wanted extends Family, Result>(
    name: string,
    family: Wanted,
    context: CallContext,
    work: (driver: DriverOf<Wanted>, signal: StopSignal) => Promise<Result>,
  ): Promise<Result> {
    return (await this.open(name, family, context)).use(context.signal, work);
  }
}
