import type { ExactDecimal } from "./decimal";

/** A float whose value is whole, such as `1.0`, which a JavaScript number cannot tell from `1`. */
export class WholeFloat {
  constructor(readonly value: number) {}
}

/**
 * A value as it passes between a script and the host, with nothing lost.
 *
 * A `number` is an int when it is a safe integer and a float otherwise; larger ints are `bigint`.
 * A dict is a record, or a `Map` when a record would change it: keys that are not strings, keys
 * that look like integers (JavaScript reorders those) and `__proto__`. A dict of very many keys is
 * a `Map` too, because nothing can read a record's keys a few at a time.
 */
export type Data =
  | null
  | boolean
  | string
  | number
  | bigint
  | WholeFloat
  | ExactDecimal
  | Uint8Array
  | readonly Data[]
  | DataRecord
  | ReadonlyMap<Data, Data>;

export interface DataRecord {
  readonly [key: string]: Data;
}
