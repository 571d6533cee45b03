import { executionAsyncResource } from "node:async_hooks";
import v8 from "node:v8";

const keptAlive: object[] = [];

/** For a process of Portico's own that serves many small requests. */
export function tuneV8(): void {
  // Little survives a request, so waking helper threads to collect it costs more than they save.
  v8.setFlagsFromString("--no-parallel-scavenge");
  // Node's streams call `nextTick` several times for each request. If a full collection finds no
  // tick object alive, V8 forgets their shape, and builds every later one the slow way.
  process.nextTick(() => keptAlive.push(executionAsyncResource()));
}
