import { z } from "zod";
import type { Walls } from "@/lib/engine/executor/walls";
import { operation, type OperationTable } from "@/lib/kernel/operations/operation";
import type { Logger } from "@/lib/kernel/telemetry/logger";

const wall = z.object({
  name: z.enum(["compiler", "permissions", "namespaces"]),
  title: z.string(),
  up: z.boolean(),
  detail: z.string().describe("What it keeps from scripts, or why it is not up"),
});

function describe({ whyNoNamespaces }: Walls): z.infer<typeof wall>[] {
  return [
    {
      name: "compiler",
      title: "The compiler",
      up: true,
      detail: "A script can call only the language's functions and platform.",
    },
    {
      name: "permissions",
      title: "Node's permission model",
      up: true,
      detail: "Its process can read only Portico's code, and cannot write files or start programs.",
    },
    {
      name: "namespaces",
      title: "Linux namespaces",
      up: whyNoNamespaces === undefined,
      detail:
        whyNoNamespaces === undefined
          ? "Its process has no network, and cannot see the data directory or the database's socket."
          : `Only the compiler keeps a script from the network and the database's socket: ${whyNoNamespaces}.`,
    },
  ];
}

export function logWalls(log: Logger, walls: Walls): void {
  const all = describe(walls);
  const up = all.filter((each) => each.up).map(({ title }) => title.replace(/^The/, "the"));
  log.info(`Scripts run behind ${new Intl.ListFormat("en-GB").format(up)}`);
  for (const each of all) if (!each.up) log.warn(`${each.title} are not available. ${each.detail}`);
}

export function sandboxOperations(walls: Walls) {
  return {
    "GET /admin/sandbox": operation({
      summary: "Tell which walls are up around scripts on this replica",
      permission: "admin",
      input: z.strictObject({}),
      output: z.object({ walls: z.array(wall) }),
      run: async () => ({ walls: describe(walls) }),
    }),
  } satisfies OperationTable;
}
