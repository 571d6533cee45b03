import { LRUCache } from "lru-cache";
import type { Reply } from "./exchange";

/** A statement counts as quick for as long as it takes no more than this. */
const QUICK_MS = 3;
const MAX_BATCH = 16;
const REMEMBERED_CHARACTERS = 1_000_000;

export interface Read {
  text: string;
  /** The whole of it: its own transaction, and the reset of the session. */
  messages: Buffer[];
}

interface Waiting extends Read {
  settle(reply: Reply | undefined): void;
}

/**
 * Sends the quick reads of one turn of the event loop down one connection together. For such a read,
 * waking the server costs more than the statement does.
 *
 * If a batch fails or is slow, its reads are run again one by one, which is
 * safe because they are read-only, and their statements have to prove quick anew.
 */
export class ReadBatcher {
  private readonly quick = new LRUCache<string, true>({
    maxSize: REMEMBERED_CHARACTERS,
    sizeCalculation: (_, text) => text.length,
  });
  private waiting: Waiting[] = [];

  /** `send` gives one reply for each read, and gives up on a batch that takes long. */
  constructor(private readonly send: (reads: readonly Read[]) => Promise<Reply[]>) {}

  isQuick(text: string): boolean {
    return this.quick.has(text);
  }

  noteDuration(text: string, durationMs: number): void {
    if (durationMs <= QUICK_MS) this.quick.set(text, true);
    else this.quick.delete(text);
  }

  /** Undefined means that the read is to be run on its own. */
  add({ text, messages }: Read): Promise<Reply | undefined> {
    return new Promise((settle) => {
      if (this.waiting.push({ text, messages, settle }) === 1) setImmediate(() => this.flush());
    });
  }

  private flush(): void {
    const { waiting } = this;
    this.waiting = [];
    if (waiting.length === 1) return waiting[0]?.settle(undefined);
    while (waiting.length > 0) void this.run(waiting.splice(0, MAX_BATCH));
  }

  private async run(batch: readonly Waiting[]): Promise<void> {
    const startedAt = performance.now();
    const replies = await this.send(batch).catch(() => []);
    const answered = replies.length === batch.length;
    const quick = answered && performance.now() - startedAt <= QUICK_MS * batch.length;
    batch.forEach(({ text, settle }, index) => {
      if (!quick) this.quick.delete(text);
      settle(answered ? replies[index] : undefined);
    });
  }
}
