import type { Transaction } from "./database";

/**
 * Throws if what a write is about to change is no longer as its caller read it. Await it inside
 * the `revisions.write`, before the change: the topic's lock then makes the two one step.
 */
export type Precondition = (tx: Transaction) => Promise<void>;
