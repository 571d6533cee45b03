import type { Data } from "@/lib/kernel/data/data";
import { sizeOf } from "@/lib/kernel/data/size";

/** Bounds what the server holds on behalf of one run, which the run's own memory limit does not. */
export class Allowance {
  constructor(private bytes: number) {}

  /** Spends the value's size, if that much is left. */
  take(value: Data): boolean {
    const size = sizeOf(value, this.bytes);
    if (size > this.bytes) return false;
    this.bytes -= size;
    return true;
  }
}
