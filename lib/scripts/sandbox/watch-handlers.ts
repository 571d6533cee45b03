import {
  after,
  builtin,
  call,
  type Dict,
  type Outcome,
  type Task,
  type Value,
} from "@/lib/engine/language";
import type { Data } from "@/lib/kernel/data/data";
import { askWith } from "./arguments";

/**
 * A test calls a route's function itself, with no endpoint in between. So each of these functions is
 * replaced by one that also shows its answer to the server, which holds the route's schema.
 */
export function watchHandlers(task: Task, names: readonly string[]): void {
  for (const name of names) {
    const handler = task.global(name);
    if (handler === undefined) continue;
    const watched = (args: Value[], keywords: Dict): Outcome => {
      const values = [...args, ...keywords.values()];
      const named = [...keywords.keys()] as string[];
      const report = (answer: Value): Outcome =>
        askWith(
          "answered",
          [values[0] ?? null, answer],
          ([request, value]) => [name, request as Data, value as Data],
          { read: () => answer },
        );
      return after(call(handler, values, named.length > 0 ? named : undefined), report, values);
    };
    task.replaceGlobal(name, builtin("handler(*args, **kwargs)", "", watched));
  }
}
