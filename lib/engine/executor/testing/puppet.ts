// A child whose jobs misbehave in ways that the language itself does not allow.
import { serveJobs, type Step } from "../child-loop";

const hoard: unknown[] = [];

/** Keeps the thread without using the CPU, which the server cannot tell apart. */
function hold(ms: number) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

serveJobs({
  prepare: () => ({}),
  start(_program, { does, text = "" }: { does: string; text?: string }, { log }) {
    log.write(text);
    let slices = 0;
    const advance = (answer): Step => {
      if (does === "hang") for (;;);
      if (does === "hoard") for (;;) hoard.push(new Array(100_000).fill(0.5));
      if (does === "stall") hold(500);
      if (does === "compute" && (hold(3), ++slices < 100)) return { kind: "paused" };
      if (does === "spin") return { kind: "paused" };
      if (does === "ask forever" || (does === "ask" && !answer)) {
        return { kind: "call", name: "question", args: text };
      }
      return { kind: "succeeded", value: answer ?? { pid: process.pid, env: { ...process.env } } };
    };
    return {
      advance,
      stop: (message) => ({ message, deliberate: false, frames: [], traceback: "from the child" }),
    };
  },
});
