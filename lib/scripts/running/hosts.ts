import { PorticoError } from "@/lib/kernel/base/errors";
import { isOutage } from "@/lib/kernel/base/outage";
import type { Data, DataRecord } from "@/lib/kernel/data/data";
import { type DataDict, dictEntries } from "@/lib/kernel/data/dict";
import { FatalCallError, type HostCallControl } from "@/lib/engine/executor/job";
import { TransactionSlot } from "@/lib/platform/connections/sql/transaction";
import { endsTransaction } from "@/lib/platform/declarations/sql";
import type { Gate } from "@/lib/platform/gate";
import type { Step } from "@/lib/platform/step";
import { type CallContext, DraftWriteStop } from "@/lib/platform/tool";
import type { HostCall } from "../sandbox/contract";
import type { Outputs } from "../types";

export type TestingCall = Extract<
  HostCall,
  { name: "replay" | "stub" | "outputs" | "response" | "answered" }
>;

/** What answers a running script. */
export interface ScriptHost {
  callTool(
    tool: string,
    args: DataDict,
    control: HostCallControl,
    step?: Step,
  ): Data | Promise<Data>;
  outputs?: Outputs;
  /** In a replay: what a run was given for this output, in place of what `outputs` gives. */
  storedOutput?(name: string): Data | undefined;
  /** The last error that a call got because Portico's own storage was away. */
  outage?: PorticoError;
  /** Called when the script has ended, however it did. */
  close?(): void;
  /** Only a test has one. */
  testing?(call: TestingCall, control: HostCallControl): Data | Promise<Data>;
}

/** The real platform, behind its gate. */
export class LiveHost implements ScriptHost {
  outage: PorticoError | undefined;
  private readonly transaction = new TransactionSlot();

  constructor(
    private readonly gate: Gate,
    private readonly context: Omit<CallContext, "origin" | "signal">,
    readonly outputs?: Outputs,
    private readonly beforeCall?: () => Promise<void> | undefined,
  ) {}

  async callTool(
    tool: string,
    args: DataDict,
    control: HostCallControl,
    step?: Step,
  ): Promise<Data> {
    if (args instanceof Map) {
      const keys = dictEntries(args).map(([key]) => String(key));
      throw new PorticoError(
        "invalid_input",
        `${tool} does not take the arguments ${keys.join(", ")}.`,
      );
    }
    const { transaction, outputs } = this;
    const context = {
      origin: "script",
      signal: control.signal,
      transaction,
      outputs,
      step,
      ...this.context,
    } as const;
    try {
      if (this.beforeCall) await this.beforeCall();
      return await this.gate.call(tool, args as DataRecord, context);
    } catch (error) {
      if (isOutage(error)) this.outage = error;
      throw error instanceof DraftWriteStop ? new FatalCallError(error.message) : error;
    } finally {
      // Also when the gate refused the step: the script's next statement must not join what is left.
      if (endsTransaction(tool)) await transaction.close();
    }
  }

  close(): void {
    void this.transaction.close();
  }
}
