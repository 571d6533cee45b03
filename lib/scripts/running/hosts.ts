import { PorticoError } from "@/lib/kernel/base/errors";
import { isOutage } from "@/lib/kernel/base/outage";
import type { Data, DataRecord } from "@/lib/kernel/data/data";
import { type DataDict, dictEntries } from "@/lib/kernel/data/dict";
import { FatalCallError, type HostCallControl } from "@/lib/engine/executor/job";
import type { Gate } from "@/lib/platform/gate";
import { type CallContext, DraftWriteStop } from "@/lib/platform/tool";
import type { HostCall } from "../sandbox/contract";
import type { Outputs } from "../types";

export type TestingCall = Extract<HostCall, { name: "replay" | "stub" | "outputs" | "response" }>;

/** What answers a running script. */
export interface ScriptHost {
  callTool(tool: string, args: DataDict, control: HostCallControl): Data | Promise<Data>;
  outputs?: Outputs;
  /** The last error that a call got because Portico's own storage was away. */
  outage?: PorticoError;
  /** Only a test has one. */
  testing?(call: TestingCall): Data | Promise<Data>;
}

/** The real platform, behind its gate. */
export class LiveHost implements ScriptHost {
  outage: PorticoError | undefined;

  constructor(
    private readonly gate: Gate,
    private readonly context: Omit<CallContext, "origin" | "signal">,
    readonly outputs?: Outputs,
    private readonly beforeCall?: () => Promise<void> | undefined,
  ) {}

  async callTool(tool: string, args: DataDict, control: HostCallControl): Promise<Data> {
    if (args instanceof Map) {
      const keys = dictEntries(args).map(([key]) => String(key));
      throw new PorticoError(
        "invalid_input",
        `${tool} does not take the arguments ${keys.join(", ")}.`,
      );
    }
    const context = { origin: "script", signal: control.signal, ...this.context } as const;
    if (this.beforeCall) await this.beforeCall();
    try {
      return await this.gate.call(tool, args as DataRecord, context);
    } catch (error) {
      if (isOutage(error)) this.outage = error;
      throw error instanceof DraftWriteStop ? new FatalCallError(error.message) : error;
    }
  }
}
