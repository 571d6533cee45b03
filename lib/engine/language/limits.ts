export const MAX_SOURCE_BYTES = 256 * 1024;
/** Of brackets and blocks in source, and of values that are printed, compared or converted. */
export const MAX_NESTING = 200;
export const MAX_CALL_DEPTH = 1000;
/** One multiplication cannot be interrupted, so ints stop where it would take a whole time slice. */
export const MAX_INT_BITS = 1 << 22;
