// A run's limits hold for a replay of it too.
import { MIB } from "@/lib/engine/executor/job";

/** A report holds more than a request does: an output alone may be 100 MiB. */
export const RUN_MEMORY_BYTES = 256 * MIB;
export const MAX_RUN_CALLS = 100_000;
/** The most that a recording of a run may hold, for a replay or a test. */
export const MAX_REPLAYED_BYTES = 128 * MIB;
