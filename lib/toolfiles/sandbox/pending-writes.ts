import type { Data } from "@/lib/kernel/data/data";
import { MIB } from "@/lib/engine/executor/job";
import { askHost } from "@/lib/engine/executor/task-execution";
import { after, halt, type Outcome, type Value } from "@/lib/engine/language";
import type { HostAnswer, Unwritten } from "./contract";
import { readAnswer } from "./read-answer";

/** Large, since each flush is one of a script's limited calls to the server. */
const FLUSH_BYTES = MIB;

/** An exception here would come out of an unrelated call, whose handler might swallow it. */
function stopIfFailed(file: string, data: Data): Value {
  const answer = data as HostAnswer;
  if ("value" in answer) return null;
  throw halt(`'${file}' was left open, and could not be written: ${answer.message}`);
}

/**
 * What a script has written to open files, and the server has yet to get. It is kept outside the
 * script's own state, so that it outlasts an exception, an early answer or a stop.
 */
export class PendingWrites {
  private readonly files = new Map<string, { buffer: Buffer; length: number }>();
  private bytes = 0;

  append(file: string, data: Uint8Array): Outcome {
    const held = this.files.get(file) ?? { buffer: Buffer.alloc(0), length: 0 };
    const length = held.length + data.length;
    if (length > held.buffer.length) {
      held.buffer = Buffer.concat([held.buffer], Math.max(length, held.buffer.length * 2));
    }
    held.buffer.set(data, held.length);
    held.length = length;
    this.files.set(file, held);
    this.bytes += data.length;
    return this.bytes < FLUSH_BYTES ? null : this.flush(file);
  }

  /** Has the server write everything. A failure is an exception for the file `inUse` alone. */
  flush(inUse?: string): Outcome {
    const next = this.take();
    if (!next) return null;
    const [file, content] = next;
    const read = (answer: Data): Value =>
      file === inUse ? readAnswer(answer) : stopIfFailed(file, answer);
    return after(askHost("write", [file, content, "a"], { read }), () => this.flush(inUse));
  }

  /** What is left when the run has ended. */
  takeAll(): Unwritten[] {
    const all: Unwritten[] = [];
    for (let next = this.take(); next; next = this.take()) all.push(next);
    return all;
  }

  private take(): Unwritten | undefined {
    const [first] = this.files;
    if (!first) return undefined;
    const [file, { buffer, length }] = first;
    this.files.delete(file);
    this.bytes -= length;
    return [file, buffer.subarray(0, length)];
  }
}
