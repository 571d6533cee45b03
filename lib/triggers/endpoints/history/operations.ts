import { z } from "zod";
import { PorticoError } from "@/lib/kernel/base/errors";
import { operation, type OperationTable } from "@/lib/kernel/operations/operation";
import { paging } from "@/lib/kernel/operations/schemas";
import { byId, checkScript } from "@/lib/scripts/authoring/inputs";
import type { Scripts } from "@/lib/scripts/types";
import { compare } from "./compare";
import { expectedOf, toKeptCall } from "./entry";
import { ANSWER_IS_PRIVATE, type RequestReader } from "./request-reader";
import * as schemas from "./schemas";

const permission = "scripts";

const byRequest = byId.extend({
  request_id: z.string().regex(/^[\w-]{1,64}$/, "Give a request's id"),
});

export function historyOperations(parts: { scripts: Scripts; reader: RequestReader }) {
  const { scripts, reader } = parts;
  return {
    "GET /portal/scripts/{id}/requests": operation({
      summary: "Search the requests in an endpoint's history, newest first",
      permission,
      input: schemas.requestFilter.extend({ ...byId.shape, ...paging }),
      output: schemas.requestPage,
      run: async ({ id, ...filter }, actor) => reader.list(await reader.view(actor, id), filter),
    }),
    "GET /portal/scripts/{id}/requests/{request_id}": operation({
      summary: "Read a kept request, with its answer, log and platform calls",
      permission,
      input: byRequest,
      output: schemas.requestDetail,
      run: async ({ id, request_id }, actor) =>
        reader.detail(await reader.view(actor, id), request_id),
    }),
    "POST /portal/scripts/{id}/requests/{request_id}/test": operation({
      summary: "Write a test that replays a kept request and expects its answer. It is not saved",
      permission,
      input: byRequest.extend(checkScript.pick({ source: true, language: true }).shape),
      output: z.object({
        name: z.string(),
        test: z.string().describe("The test function alone"),
        source: z.string().describe("The source with the test at its end"),
        run_id: z.string().describe("The recording that the test replays"),
      }),
      run: async ({ id, request_id, ...fix }, actor) => {
        const view = await reader.view(actor, id);
        const entry = await reader.require(view, request_id);
        if (!(await view.mayReadResults(entry.version))) {
          throw new PorticoError("forbidden", ANSWER_IS_PRIVATE);
        }
        if (entry.incomplete) {
          throw new PorticoError("conflict", `It cannot be replayed. ${entry.incomplete}`);
        }
        const answer = expectedOf(entry);
        return scripts.makeTest(actor, { ...toKeptCall(id, entry), answer }, fix);
      },
    }),
    "POST /portal/scripts/{id}/compare": operation({
      summary:
        "Replay the latest kept requests against a source, never live, and show what differs",
      permission,
      mutates: false,
      input: checkScript.extend({
        limit: z.int().min(1).max(2_000).default(200),
      }),
      output: schemas.comparison,
      run: async ({ id, ...input }, actor) => compare(parts, await reader.view(actor, id), input),
    }),
  } satisfies OperationTable;
}
