import type { Source } from "@/lib/triggers/mcp/core/entries";

/** One file, or one pair of files, which loads or is refused by itself. */
export interface Loadable {
  file: string;
  /** Throws an `Error` whose message has the file, and the line where there is one. */
  load(): Promise<Source>;
}
