import { randomUUID } from "node:crypto";
import { expect } from "vitest";
import type { ApiCaller, CallOptions } from "./api-caller";

/** Saves a script whose `main()` has the given lines, and gives the calls that run it. */
export async function addRunnable(
  portico: ApiCaller,
  lines: string[],
  options?: CallOptions & { language?: string },
) {
  const name = `job-${randomUUID().slice(0, 8)}`;
  const source = ["def main():", ...lines.map((line) => `    ${line}`), ""].join("\n");
  const { id } = await portico.ok(
    "POST",
    "/portal/scripts",
    { name, source, language: options?.language },
    options,
  );
  const path = `/portal/scripts/${id}`;
  /** Oldest first. */
  const history = async (): Promise<any[]> =>
    (await portico.ok("GET", `${path}/runs?limit=1000`)).items.reverse();
  return {
    id,
    name,
    path,
    history,
    run: (body = {}) => portico.ok("POST", `${path}/runs`, { wait_seconds: 30, ...body }, options),
    reaches: (...statuses: string[]) =>
      expect.poll(async () => (await history()).map((run) => run.status)).toEqual(statuses),
  };
}

/** Lines that keep a run going for as long as its arguments or the test want. */
export const FOREVER = ["while True:", '    platform.kv.get("idle")'];
