// A run's row repeats much of what its failure holds, for a year, so it is encrypted as well.
import type { Sealer } from "@/lib/access/secrets/sealer";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import type { DataDict } from "@/lib/kernel/data/dict";
import { decodeData, encodeData } from "@/lib/kernel/data/encoding";
import type { TraceFrame } from "@/lib/scripts/schemas";

/** What a run left behind, but for its error's message. Stored rows depend on these names. */
export interface RunReport {
  result?: Data;
  log: string;
  traceback?: string;
  frames?: TraceFrame[];
  /** The error is what the script said with `fail`, which the caller of a tool may read. */
  deliberate?: boolean;
}

export class SealedRuns {
  constructor(private readonly sealer: Sealer) {}

  /** They open in any run of the script, since a retry copies them within one statement. */
  sealArgs(scriptId: string, args: DataDict): Uint8Array {
    return this.sealer.seal("run_args", scriptId, encodeData(args));
  }

  openArgs(run: { scriptId: string; sealedArgs: Uint8Array | null }): DataDict {
    if (!run.sealedArgs) {
      throw new PorticoError("unavailable", "This run is being upgraded. Try again in a moment.");
    }
    return decodeData<DataDict>(this.sealer.open("run_args", run.scriptId, run.sealedArgs));
  }

  /** Apart from the report, since a list of runs shows only this. */
  sealError(runId: string, message: string): Uint8Array {
    return this.sealer.seal("run_errors", runId, message);
  }

  openError(run: { id: string; sealedError: Uint8Array | null }): string | undefined {
    return run.sealedError ? this.sealer.open("run_errors", run.id, run.sealedError) : undefined;
  }

  sealReport(runId: string, report: RunReport): Uint8Array {
    return this.sealer.seal("run_reports", runId, encodeData(report));
  }

  openReport(run: { id: string; sealedReport: Uint8Array | null }): RunReport {
    if (!run.sealedReport) return { log: "" };
    return decodeData<RunReport>(this.sealer.open("run_reports", run.id, run.sealedReport));
  }
}
