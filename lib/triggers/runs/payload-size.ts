import { MIB } from "@/lib/engine/executor/job";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { sizeOf } from "@/lib/kernel/data/size";

const LIMITS_IN_MIB = { args: 8, value: 1, details: 1 };

/** For what a script leaves in the database for a run or a person: `field` is the argument's name. */
export function requireSmall(field: keyof typeof LIMITS_IN_MIB, value: Data): void {
  const limit = LIMITS_IN_MIB[field];
  if (sizeOf(value, limit * MIB) <= limit * MIB) return;
  const message = `${field} may hold up to ${limit} MiB. Store the data, and pass its key.`;
  throw new PorticoError("too_large", message);
}
