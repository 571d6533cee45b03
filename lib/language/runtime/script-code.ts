/** What the emitter makes of one function, and how a suspended call of it is kept. */
import type { TraceEntry } from "./machine";
import type { Entry, Signature } from "./functions";
import type { Value } from "./object";

/** A module's variables, by the slot that the resolver gave each. */
export type Globals = (Value | undefined)[];

export interface Code {
  readonly name: string;
  readonly qualifiedName: string;
  readonly doc: string | undefined;
  readonly signature: Signature;
  readonly direct: number;
  readonly source: TraceEntry["source"];
  entry: Entry;
}
