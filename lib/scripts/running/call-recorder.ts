import { messageOf, PorticoError } from "@/lib/kernel/base/errors";
import type { StopSignal } from "@/lib/kernel/base/stop-signal";
import type { Data } from "@/lib/kernel/data/data";
import { MIB } from "@/lib/engine/executor/job";
import { Allowance } from "./allowance";
import type { PlatformCall } from "../schemas";

const MAX_RECORDED_BYTES = 8 * MIB;

function milliseconds(duration: number): number {
  return Math.round(duration * 100) / 100;
}

/** Notes each platform call of one run, with its timing and its answer. */
export class CallRecorder {
  readonly calls: PlatformCall[] = [];
  private readonly startedAt = performance.now();
  private readonly allowance = new Allowance(MAX_RECORDED_BYTES);
  /** A script waits for each call, so there is at most one. */
  private pending: PlatformCall | undefined;

  /** `signal` aborts when the script is ended early, and so never gets the call's error. */
  async record(
    tool: string,
    args: Data,
    signal: StopSignal,
    make: () => Data | Promise<Data>,
  ): Promise<Data> {
    const keepsArgs = this.allowance.take(args);
    const call: PlatformCall = {
      tool,
      args: keepsArgs ? args : null,
      started_ms: this.elapsed(),
      duration_ms: 0,
    };
    this.calls.push(call);
    this.pending = call;
    try {
      const result = await make();
      this.close(
        call,
        keepsArgs && this.allowance.take(result) ? { result } : { unanswered: true },
      );
      return result;
    } catch (error) {
      const answer =
        error instanceof PorticoError && !signal.aborted
          ? { code: error.code, sqlstate: error.sqlstate }
          : { unanswered: true };
      this.close(call, { error: messageOf(error), ...answer });
      throw error;
    }
  }

  /** Ends the recording, and gives the run's duration. */
  finish(): number {
    const unfinished = { error: "The script ended before this call did.", unanswered: true };
    if (this.pending) this.close(this.pending, unfinished);
    return this.elapsed();
  }

  private close(call: PlatformCall, ending: Partial<PlatformCall>): void {
    if (this.pending !== call) return;
    this.pending = undefined;
    call.duration_ms = milliseconds(this.elapsed() - call.started_ms);
    Object.assign(call, ending);
  }

  private elapsed(): number {
    return milliseconds(performance.now() - this.startedAt);
  }
}
