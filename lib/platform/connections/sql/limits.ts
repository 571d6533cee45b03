/** How long a script's transaction may stay open. Others wait for the rows that it has locked. */
export const TRANSACTION_SECONDS = 15;

/** After this long in silence, the database takes a transaction's replica for dead, and ends it. */
export const ABANDONED_SECONDS = 2 * TRANSACTION_SECONDS;
