import { z } from "zod";
import type { Actor } from "@/lib/kernel/base/actor";
import { operation, type OperationContext, type OperationTable } from "./operation";
import { pageOf } from "./schemas";

const severity = z.enum(["error", "warning", "info"]);

const concern = z.object({
  kind: z.string().describe("Such as `failing_schedule` or `expiring_key`"),
  severity,
  title: z.string(),
  detail: z.string(),
  script_id: z.string().nullable(),
  at: z.string().nullable().describe("When it happened, or when it will"),
  page: z.string().describe("The path of the portal's page on which it is put right"),
});

type Listed = z.infer<typeof concern>;

export type Concern = Omit<Listed, "script_id" | "at"> & Partial<Listed>;

/** Gives only what `reader` may see, who is an author or an administrator. */
export type ConcernSource = (
  reader: Actor,
  context: OperationContext,
) => Concern[] | Promise<Concern[]>;

/** The Overview's list of what is broken or soon will be. Any part of Portico can add to it. */
export class Attention {
  private readonly sources: ConcernSource[] = [];

  add(source: ConcernSource): void {
    this.sources.push(source);
  }

  async list(reader: Actor, context: OperationContext): Promise<Listed[]> {
    const lists = await Promise.all(this.sources.map(async (source) => source(reader, context)));
    // Within a severity, what is wrong now comes before what has a time.
    const rank = (each: Concern): number =>
      2 * severity.options.indexOf(each.severity) + (each.at ? 1 : 0);
    return lists
      .flat()
      .sort((one, other) => rank(one) - rank(other))
      .map((each) => ({ ...each, script_id: each.script_id ?? null, at: each.at ?? null }));
  }
}

export function attentionOperations(attention: Attention) {
  return {
    "GET /portal/attention": operation({
      summary: "List what is broken or soon will be, the most serious first",
      permission: "scripts",
      input: z.strictObject({}),
      output: pageOf(concern),
      run: async (_input, actor, context) => ({
        items: await attention.list(actor, context),
        next_cursor: null,
      }),
    }),
  } satisfies OperationTable;
}
