import { z } from "zod";
import type { Database } from "@/lib/kernel/db/database";
import { operation, type OperationTable } from "@/lib/kernel/operations/operation";
import { pageOf, paging } from "@/lib/kernel/operations/schemas";
import { byId, checkScript } from "@/lib/scripts/authoring/inputs";
import { replayedRun } from "@/lib/scripts/schemas";
import type { Scripts } from "@/lib/scripts/types";
import type { Activity } from "./activity";
import * as schemas from "./schemas";
import { visibleScripts } from "./visible-scripts";

const permission = "scripts";

const byFailure = byId.extend({ failure_id: z.string().regex(/^[\w-]+$/, "Give a failure's id") });

const withSource = byFailure.extend({
  source: checkScript.shape.source.describe("Unsaved source. Default: the current version"),
  language: checkScript.shape.language,
});

const chart = z.strictObject({
  range: schemas.range.default("24h"),
  source: schemas.activitySource
    .optional()
    .describe("One source, or `all`. Default: all but `run`"),
});

export function activityOperations(activity: Activity, scripts: Scripts, db: Database) {
  const { failureReader: failures, refusals, traffic } = activity;
  return {
    "GET /portal/failures": operation({
      summary: "List the kept failures of all your scripts, newest first",
      permission,
      input: schemas.failureFilter.extend(paging),
      output: pageOf(schemas.failureSummary),
      run: async (input, actor) => failures.list(actor, await visibleScripts(db, actor), input),
    }),
    "GET /portal/failure-groups": operation({
      summary: "Group the failures of all your scripts by script and cause, the latest 100 groups",
      permission,
      input: schemas.failureFilter,
      output: pageOf(schemas.failureGroup),
      run: async (filter, actor) => ({
        items: await failures.groups(actor, await visibleScripts(db, actor), filter),
        next_cursor: null,
      }),
    }),
    "GET /portal/scripts/{id}/failures": operation({
      summary: "List a script's failed requests, tool calls and runs, newest first",
      permission,
      input: schemas.failureFilter.extend({ ...byId.shape, ...paging }),
      output: pageOf(schemas.failureSummary),
      run: async ({ id, ...filter }, actor) => {
        await scripts.requireVisible(actor, id);
        return failures.list(actor, [id], filter);
      },
    }),
    "GET /portal/scripts/{id}/failure-groups": operation({
      summary: "Group a script's failures by cause",
      permission,
      input: schemas.failureFilter.extend(byId.shape),
      output: pageOf(schemas.failureGroup).extend({
        sources: z
          .array(z.string())
          .describe("Those of all its kept failures, whatever the filter"),
        routes: z.array(z.string()).describe("The same for their routes"),
      }),
      run: async ({ id, ...filter }, actor) => {
        await scripts.requireVisible(actor, id);
        const items = await failures.groups(actor, [id], filter);
        const [sources, routes] = [await failures.sources(id), await failures.routes(id)];
        return { items, next_cursor: null, sources, routes };
      },
    }),
    "GET /portal/scripts/{id}/failures/{failure_id}": operation({
      summary: "Read a failure, with its traceback, log, request and platform calls",
      permission,
      input: byFailure,
      output: schemas.failureDetail,
      run: async ({ id, failure_id }, actor) => {
        await scripts.requireVisible(actor, id);
        return failures.detail(actor, id, failure_id);
      },
    }),
    "POST /portal/scripts/{id}/failures/{failure_id}/replay": operation({
      summary: "Repeat a failure against unsaved source, from its recorded calls. It never writes",
      permission,
      input: withSource.extend({
        live_reads: z
          .boolean()
          .optional()
          .describe("Where the recording has no answer, read live as you, and skip writes"),
      }),
      audited: ["live_reads"],
      output: replayedRun,
      run: async ({ id, failure_id, live_reads, ...fix }, actor, { requestId }) => {
        await scripts.requireVisible(actor, id);
        const call = await failures.keptCall(actor, id, failure_id);
        const liveReads = live_reads ? { sessionId: requestId } : undefined;
        return scripts.replay(actor, call, { ...fix, liveReads });
      },
    }),
    "POST /portal/scripts/{id}/failures/{failure_id}/test": operation({
      summary:
        "Write a test that replays a failure, if the given source passes it. It is not saved",
      permission,
      input: withSource.extend({
        run_id: z
          .string()
          .max(64)
          .optional()
          .describe("That of a replay with `live_reads`. Default: the failure's own recording"),
      }),
      output: z.object({
        name: z.string(),
        test: z.string().describe("The test function alone"),
        source: z.string().describe("The source with the test at its end"),
        run_id: z.string().describe("The recording that the test replays"),
      }),
      run: async ({ id, failure_id, run_id: runId, ...fix }, actor) => {
        await scripts.requireVisible(actor, id);
        return scripts.makeTest(actor, await failures.keptCall(actor, id, failure_id), {
          ...fix,
          runId,
        });
      },
    }),
    "GET /portal/scripts/{id}/endpoint/refusals": operation({
      summary: "Count the requests that reached no handler, and list the latest with their reasons",
      permission,
      input: byId,
      output: schemas.refusals,
      run: async ({ id }, actor) => {
        await scripts.requireVisible(actor, id);
        return refusals.read(id);
      },
    }),
    "GET /portal/statistics": operation({
      summary: "Chart the requests, errors and latency of all your scripts, over all replicas",
      permission,
      input: chart,
      output: schemas.statistics,
      run: async ({ range, source }, actor) =>
        traffic.statistics(await visibleScripts(db, actor), range, source),
    }),
    "GET /portal/scripts/{id}/statistics": operation({
      summary: "Chart one script's requests, errors and latency, over all replicas",
      permission,
      input: chart.extend({ ...byId.shape, route: schemas.routeName.optional() }),
      output: schemas.statistics,
      run: async ({ id, range, source, route }, actor) => {
        await scripts.requireVisible(actor, id);
        return traffic.ofScript(id, range, source, route);
      },
    }),
  } satisfies OperationTable;
}
