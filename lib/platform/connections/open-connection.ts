import { messageOf, PorticoError } from "@/lib/kernel/base/errors";
import type { StopSignal } from "@/lib/kernel/base/stop-signal";
import { withDeadline } from "./deadline";
import type { Driver } from "./driver";
import { SecretMask } from "./masking";

/** Node reports a refusal by each address of a host as one error with no message of its own. */
function causeOf(error: unknown): string {
  return error instanceof AggregateError
    ? error.errors.map(messageOf).join("; ")
    : messageOf(error);
}

/** A driver with its credential. Every failure goes through `use`, so none carries the secret. */
export class OpenConnection<Kind extends Driver = Driver> {
  private readonly mask: SecretMask;
  private calls = 0;
  private retired = false;

  constructor(
    readonly name: string,
    private readonly driver: Kind,
    readonly timeoutSeconds: number,
    secret?: string,
  ) {
    this.mask = new SecretMask(secret === undefined ? [] : [secret]);
  }

  get family(): Kind["family"] {
    return this.driver.family;
  }

  /** Resolves once a call can be made. Await it before starting the clock for one. */
  async ready(): Promise<void> {}

  async use<Result>(
    signal: StopSignal | undefined,
    work: (driver: Kind, signal: StopSignal) => Promise<Result>,
  ): Promise<Result> {
    this.calls++;
    try {
      return await withDeadline(signal, this.timeoutSeconds, async (own) => work(this.driver, own));
    } catch (error) {
      const { sqlstate } = Object(error) as { sqlstate?: string };
      // The original is not kept as the cause, which would be logged unmasked.
      if (error instanceof PorticoError)
        throw new PorticoError(error.code, this.mask.text(error.message), { sqlstate });
      const message = `The connection "${this.name}" failed: ${this.mask.text(causeOf(error))}`;
      throw new PorticoError("unavailable", message, { sqlstate });
    } finally {
      if (--this.calls === 0 && this.retired) this.driver.close();
    }
  }

  /** Closes the driver once the calls under way have ended. */
  retire(): void {
    this.retired = true;
    if (this.calls === 0) this.driver.close();
  }
}
