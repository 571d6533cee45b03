import type { Duplex } from "node:stream";
import type { Data } from "@/lib/kernel/data/data";
import { decodeData, encodeData } from "@/lib/kernel/data/encoding";
import type { JobOutcome } from "./job";

export const CHANNEL_FD = 3;

/** A program is named by its key once the child has it, and sent whole when it has no key. */
export type ToChild =
  | [kind: "load", key: string, content: object]
  | [kind: "forget", key: string]
  | [
      kind: "start",
      id: number,
      program: string | object,
      input: object,
      timeMs: number,
      memoryBytes: number,
    ]
  | [kind: "answer", id: number, value: Data]
  | [kind: "raise", id: number, message: string]
  | [kind: "stop", id: number, reason: string];

export type ToParent =
  | [kind: "ready"]
  | [kind: "call", id: number, name: string, args: Data]
  | [kind: "end", id: number, outcome: JobOutcome];

/** The cells that a child shares with its sentinel thread. */
export const SLICE_COUNT = 0;
export const RUNNING_JOB = 1;

/** Job ids start at 1 and fit one of those cells. */
export const NO_JOB = 0;
export const MAX_JOB_ID = 2 ** 31 - 1;

/** With no limit, each side would sit idle while the other works through a whole batch. */
const BATCH = 8;

/**
 * One message to a line. Those sent in one turn of the event loop leave in one write, which is what
 * makes a round trip cost microseconds.
 */
export class Channel<Sent extends unknown[], Received> {
  private outgoing = "";
  private waiting = 0;
  private partialLine = "";

  constructor(
    private readonly stream: Duplex,
    private readonly onMessage: (message: Received) => void,
  ) {
    stream.setEncoding("utf8");
    stream.on("data", (chunk: string) => this.receive(chunk));
    // The other side is gone, which its owner learns from `close`.
    stream.on("error", () => {});
  }

  send(...message: Sent): void {
    const line = encodeData(message);
    if (this.outgoing === "") setImmediate(this.flush);
    this.outgoing += line + "\n";
    if (++this.waiting >= BATCH) this.flush();
  }

  readonly flush = (): void => {
    if (this.outgoing === "") return;
    this.stream.write(this.outgoing);
    this.outgoing = "";
    this.waiting = 0;
  };

  private receive(chunk: string): void {
    let start = 0;
    for (let end = chunk.indexOf("\n"); end !== -1; end = chunk.indexOf("\n", start)) {
      const line = this.partialLine + chunk.slice(start, end);
      this.partialLine = "";
      start = end + 1;
      this.onMessage(decodeData<Received>(line));
    }
    this.partialLine += chunk.slice(start);
  }
}
