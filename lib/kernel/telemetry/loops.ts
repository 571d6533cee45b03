import { Counter, Gauge, type Registry } from "prom-client";
import { messageOf } from "@/lib/kernel/base/errors";
import type { Logger } from "./logger";

const STUCK_AFTER_MS = 5_000;

/**
 * Watches the work that no request waits for, where a fault would otherwise be silent. A loop is
 * stuck once its rounds have hung or failed for some time, and until one of them succeeds.
 */
export class Loops {
  private readonly stuckByName = new Map<string, boolean>();
  private readonly gauge: Gauge<"loop">;
  private readonly stalls: Counter<"loop">;
  private stopped = false;

  constructor(
    registry: Registry,
    private readonly log: Logger,
  ) {
    const shared = { labelNames: ["loop"] as const, registers: [registry] };
    this.gauge = new Gauge({
      name: "background_loop_stuck",
      help: "1 while a background loop is stuck.",
      ...shared,
    });
    this.stalls = new Counter({
      name: "background_loop_stalls_total",
      help: "Times that a background loop got stuck.",
      ...shared,
    });
  }

  /** Whether each loop is stuck, by its name. */
  get stuck(): ReadonlyMap<string, boolean> {
    return this.stuckByName;
  }

  /** Gives `round` back, watched. The loop must call it again after a failure. */
  watch<Arguments extends unknown[], Result>(
    loop: string,
    round: (...args: Arguments) => Promise<Result>,
    stuckAfterMs = STUCK_AFTER_MS,
  ): (...args: Arguments) => Promise<Result> {
    let alarm: NodeJS.Timeout | undefined;
    let failure: unknown;
    const raise = (): void => {
      if (this.stopped) return;
      const cause = failure ? `: ${messageOf(failure)}` : "";
      const problem = `it has finished no round in ${stuckAfterMs / 1000} s${cause}`;
      this.log.error({ loop }, `The background loop "${loop}" is stuck: ${problem}`);
      this.stalls.inc({ loop });
      this.mark(loop, true);
    };
    this.stalls.inc({ loop }, 0);
    this.mark(loop, false);

    return async (...args) => {
      alarm ??= setTimeout(raise, stuckAfterMs).unref();
      const result = await round(...args).catch((error: unknown) => {
        throw (failure = error);
      });
      clearTimeout(alarm);
      alarm = failure = undefined;
      if (this.stuckByName.get(loop)) {
        this.log.info({ loop }, `The background loop "${loop}" is running again`);
        this.mark(loop, false);
      }
      return result;
    };
  }

  stop(): void {
    this.stopped = true;
  }

  private mark(loop: string, stuck: boolean): void {
    this.stuckByName.set(loop, stuck);
    this.gauge.set({ loop }, Number(stuck));
  }
}
