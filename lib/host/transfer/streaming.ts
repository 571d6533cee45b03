/** A backup is written and read in pieces of about this size, whatever its tables hold. */
export const BATCH_BYTES = 1024 * 1024;

/** Where the process that reads `local` writes. Node may make stdout non-blocking, but not this. */
export const LOCAL_ENTRIES_FD = 3;
